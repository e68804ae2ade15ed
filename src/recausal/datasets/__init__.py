"""Generators of synthetic problems and loaders of real data."""
