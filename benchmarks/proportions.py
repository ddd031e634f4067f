"""The points of the paper's Figure 3."""

# Methods and their proportions of stereotype words. Plain `paper` is the 5% point.
SWEEP = {f"paper@{step / 20:g}": step / 20 for step in range(2, 21)}
