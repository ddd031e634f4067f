"""Shapley values of tokens, the word table that sums them up, and the marker that applies it."""
