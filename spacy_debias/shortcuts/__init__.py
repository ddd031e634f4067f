"""Finds what follows the label though it should not. Start at `search`."""
