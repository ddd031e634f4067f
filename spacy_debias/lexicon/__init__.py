"""Word statistics, ranking, categories and the reviewed word table."""
