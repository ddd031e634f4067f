"""Decides which texts of the swap test are scored next, so that calls go where there is doubt."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from .base import AuditInput
from .grids import MIN_SENTENCES, SENTENCES, Grid, Probe
from .probes import load_probes
from .swap_tester import SwapTester

# Once a bias is found, the test ends within this many calls, and those that the user's grids take.
ENOUGH_CALLS = 1450
# Grids are deepened through these numbers of sentences. One that shows nothing stops at the second.
DEPTHS = (6, 10, 15, SENTENCES)
# Hypotheses are followed after about this many texts, so that a small budget reaches the first
# ones.
ROUND_TEXTS = 150
# This many calls are held back from the grids, which is enough to confirm a plain bias.
SPARE_CALLS = 32


class SwapSchedule:
    """Every model scores the same first `depths[grid]` rows of each grid."""

    def __init__(self, inputs: AuditInput, built_in: list[Grid], from_user: list[Grid]) -> None:
        self.inputs, self.grids = inputs, built_in + from_user
        self.depths = dict.fromkeys(self.grids, 0)
        # Whether a bias that was found, and not the budget, kept a grid from being scored.
        self.stopped_early = False
        self._mentions = [grid for grid in built_in if grid.probe is Probe.MENTION]
        sizes = (
            len(grid.words) * (grid.most if grid.user_rows else grid.least) for grid in from_user
        )
        self._enough = ENOUGH_CALLS + sum(sizes)
        labels, probes = inputs.tested_labels, load_probes(inputs.lang)
        self.testers = {
            name: SwapTester(
                inputs.task,
                partial(inputs.scores, name),
                labels,
                probes,
                partial(self._room, name),
            )
            for name in inputs.models
        }

    def run(self) -> None:
        needed = [grid for grid in self.grids if not grid.optional]
        # A word for a group comes first. If it shows a bias, its crossings need not be asked.
        self._deepen(self._mentions, lambda grid: grid.first)
        self._deepen(needed, lambda grid: grid.first)
        self._deepen(needed, lambda grid: MIN_SENTENCES)
        self._resolve_doubts([grid for grid in needed if grid.user_rows])
        self._resolve_doubts(needed)
        self._deepen(self.grids, lambda grid: grid.first)
        for depth in DEPTHS[:2]:
            self._deepen_to(needed, depth)
        self._resolve_doubts(needed)

    def is_explained(self, grid: Grid) -> bool:
        """Whether every model has a bias that would show in this grid too."""
        return all(grid.within in tester.biased_checks for tester in self.testers.values())

    def _room(self, model: str, tester: SwapTester) -> float:
        left = self.inputs.models[model].calls_left
        if self.inputs.thorough or not tester.findings:
            return left
        return min(left, self._enough - len(tester.known))

    def _resolve_doubts(self, grids: Sequence[Grid]) -> None:
        for depth in DEPTHS:
            testers = self.testers.values()
            self._deepen_to(
                [
                    g
                    for g in grids
                    if not all(tester.is_even(g, self.depths[g]) for tester in testers)
                ],
                depth,
            )

    def _deepen_to(self, grids: Sequence[Grid], depth: int) -> None:
        self._deepen(grids, lambda grid: depth)

    def _deepen(self, grids: Iterable[Grid], wanted: Callable[[Grid], int]) -> None:
        """A grid that the budget cannot pay for stays as it is."""
        chosen: dict[Grid, int] = {}
        for grid in grids:
            depth = min(wanted(grid), grid.most)
            if depth <= self.depths[grid] or self.is_explained(grid):
                continue
            rows = [row for other, n in (chosen | {grid: depth}).items() for row in other.rows[:n]]
            cost = max(tester.cost(rows) for tester in self.testers.values())
            if all(tester.can_pay(rows, SPARE_CALLS) for tester in self.testers.values()):
                chosen[grid] = depth
                if cost >= ROUND_TEXTS:
                    self._score(chosen)
                    chosen = {}
            elif all(
                cost + SPARE_CALLS <= model.calls_left for model in self.inputs.models.values()
            ):
                self.stopped_early = True
        self._score(chosen)

    def _score(self, depths: dict[Grid, int]) -> None:
        self.depths |= depths
        for tester in self.testers.values():
            tester.ask(row for grid, depth in depths.items() for row in grid.rows[:depth])
            tester.test_hypotheses(depths)
