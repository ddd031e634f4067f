"""Finds words for people, and replaces them with neutral words."""
