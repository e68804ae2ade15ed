"""Typed columns, and the validation and preprocessing of tables."""
