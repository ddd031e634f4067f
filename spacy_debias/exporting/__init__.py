"""A corrected model in the form of another library's, so that it can stand where one stood."""
