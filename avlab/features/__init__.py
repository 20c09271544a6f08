"""Transformers from corpus rows to arrays."""
