"""Generators of simulated problems."""
