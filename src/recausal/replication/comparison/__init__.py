"""Comparison of a run with the published results."""
