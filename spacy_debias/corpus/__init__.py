"""Readers for users' files, the public data sets and the synthetic demo."""
