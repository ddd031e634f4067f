"""The three jobs, in memory: audit a model, correct it, and fit a fair one."""
