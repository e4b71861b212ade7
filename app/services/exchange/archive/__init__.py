"""A whole project as one file, which another installation takes in. docs/releases.md has the format."""
