"""Judges whether a word that follows a label should do so, by what it means."""
