"""Text and numbers: structures, tasks, learners and file formats. No database, no web."""
