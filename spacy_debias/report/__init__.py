"""HTML and terminal views."""
