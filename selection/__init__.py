"""Choosing what to label next. Usable as a library, without the service."""
