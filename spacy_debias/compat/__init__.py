"""All that only earlier releases need: their stored formats, and their names for things."""
