"""Data in and out: imports, exports, releases, archives and backups."""
