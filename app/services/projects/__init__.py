"""Projects, with their settings, label sets and members."""
