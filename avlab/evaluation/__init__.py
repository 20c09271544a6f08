"""Splits, leak checks, scoring, metrics, results and sweeps."""
