"""Writes users' rows back to files."""
