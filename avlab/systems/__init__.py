"""Whole systems, by name."""
