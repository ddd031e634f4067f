"""Metrics, the search for sigma, and the verdict."""
