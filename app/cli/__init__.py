"""The `skimcoat` command."""
