"""The checks of an audit, with their metrics and significance tests."""
