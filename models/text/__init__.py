"""Raw text as sentences and tokens."""
