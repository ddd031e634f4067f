"""The MentionFinder interface, and the finder that ships with the package."""
