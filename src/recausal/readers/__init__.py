"""Readers of tables and graphs from files."""
