"""A whole project as one file, for another installation. docs/reference/exports.md has the format."""
