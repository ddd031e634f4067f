"""The two spaCy components and their extensions."""
