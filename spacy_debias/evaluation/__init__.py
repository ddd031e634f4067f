"""Checks and metrics. They return facts, which `report` puts into words."""
