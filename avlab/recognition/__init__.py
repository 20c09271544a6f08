"""Enrol people, and say who speaks in new recordings."""
