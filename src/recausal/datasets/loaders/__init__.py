"""Loaders of stored data sets."""
