"""Checking and correcting labels: disputes, agreement, search, fixes, likely mistakes, repairs and undo."""
