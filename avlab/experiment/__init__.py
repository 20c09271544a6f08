"""Evaluation, metrics, sweeps, named systems and the claims of the two papers."""
