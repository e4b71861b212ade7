"""A release: the labelled corpus in one zip, with its splits, checksums, model and data card."""
