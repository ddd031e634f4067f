"""The facts in words: for a terminal, a page and JSON."""
