"""Rounds, and what their models are used for: predictions, parses, coverage and studies."""
