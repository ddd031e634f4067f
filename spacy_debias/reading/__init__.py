"""Rewrites a text with neutral words for its mentions, so that it stays a sentence."""
