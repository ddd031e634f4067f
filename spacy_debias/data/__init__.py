"""Users' files and frames, read as records."""
