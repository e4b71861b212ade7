"""People, signing in, and tokens."""
