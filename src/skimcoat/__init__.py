"""Skimcoat: an annotation service that asks people to label only what a model most needs."""

__version__ = "0.1.0"
