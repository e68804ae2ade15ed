"""Basis functions, design matrices and score tests."""
