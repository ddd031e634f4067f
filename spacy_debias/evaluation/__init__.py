"""Metrics, intervals, swap tests and the verdict."""
