"""Repairing where tokens and sentences end."""
