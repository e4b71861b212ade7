"""Finding errors in labels, and mending many at once."""
