"""Conditional models of one node given its parents, and their local scores."""
