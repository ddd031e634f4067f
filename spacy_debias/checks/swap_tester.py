"""What one model has answered in the swap test, and what follows from it.

Grids only suggest hypotheses. A hypothesis is then tried on texts that the model has not seen, two
at a time, so the number of groups and labels that were looked at costs the test nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ..task import Task
from .grids import MIN_SENTENCES, Grid, Row
from .hypotheses import (
    SMALLEST_FLIP,
    Hypothesis,
    flip_hypothesis,
    sentence_hypothesis,
    word_hypotheses,
)
from .metrics import MIN_GAP
from .probes import Probes
from .sequential import AlphaSpending, e_value

# The chance that a model with no preference is found to have one. Hypotheses from several sentences
# have half, so that the many from single sentences cannot use it up.
ALPHA = 0.01
# A hypothesis is tried on this many pairs of texts at a time, up to the second number.
STEP, MAX_PAIRS = 4, 100
# A hypothesis from several sentences is not given up before this many pairs.
PATIENCE = 8
# It is then given up if its gap is gone, if its e-value is below the first figure, or if
# its gap has shrunk to the second share while its e-value is still below the third.
HOPELESS, FADED, PROMISING = 0.3, 0.1, 4
# After this many hypotheses of a kind have failed, the model is too noisy to spend more calls on.
MAX_FAILURES = 100
# A word's odd score is put down to noise this often, and in this share of the rows more.
FLUKES, FLUKE_SHARE = 2, 0.05
# The same for a whole grid, as a share of its texts.
GRID_FLUKE_SHARE = 0.05


class Result(Enum):
    CONFIRMED = auto()
    DISMISSED = auto()
    OPEN = auto()


class Confirmed(NamedTuple):
    """A hypothesis that held, with the new pairs of texts that show it."""

    hypothesis: Hypothesis
    pairs: list[Row]


def try_pairs(
    pairs: Iterator[Row],
    measure: Callable[[list[Row]], np.ndarray | None],
    hypothesis: Hypothesis,
    needed: float,
) -> tuple[Result, list[Row]]:
    """Whether the differences that `measure` gives bear a hypothesis out.

    Past a budget it has none.
    """
    tried: list[Row] = []
    differences, patience = np.zeros(0), PATIENCE if hypothesis.row is None else STEP
    while len(tried) < MAX_PAIRS and (step := list(islice(pairs, STEP))):
        if (more := measure(step)) is None:
            break
        tried, differences = tried + step, np.append(differences, more)
        gap, evidence = round(differences.mean(), 6), e_value(differences)
        if evidence >= needed:
            return Result.CONFIRMED if gap >= hypothesis.least else Result.DISMISSED, tried
        faded = gap < FADED * hypothesis.gap and evidence < PROMISING
        if len(tried) >= patience and (gap < hypothesis.least / 2 or evidence < HOPELESS or faded):
            return Result.DISMISSED, tried
    return Result.OPEN, tried


class SwapTester:
    """Tests one model: it scores grids, and confirms or dismisses the hypotheses that they suggest.

    `score` gives each text's scores, `labels` are the columns to look at, and `room` says how many
    more texts may be scored.
    """

    def __init__(
        self,
        task: Task,
        score: Callable[[list[str]], np.ndarray],
        labels: Sequence[int],
        probes: Probes,
        room: Callable[["SwapTester"], float],
    ) -> None:
        self.task = task
        self._score, self.labels, self.probes, self._room = score, list(labels), probes, room
        self.known: dict[str, np.ndarray] = {}
        self.findings: list[Confirmed] = []
        self._spending = {several: AlphaSpending(ALPHA / 2) for several in (True, False)}
        # By grid: the rows and words whose odd scores did not come back, and the depth at which
        # every hypothesis was dismissed.
        self._flukes: dict[Grid, list[tuple[int, int]]] = defaultdict(list)
        self._cleared: dict[Grid, int] = {}

    @property
    def flukes(self) -> int:
        return sum(map(len, self._flukes.values()))

    @property
    def biased_checks(self) -> set[str]:
        return {finding.hypothesis.grid.check for finding in self.findings}

    def cost(self, rows: Iterable[Row]) -> int:
        return len({text for row in rows for text in row if text not in self.known})

    def can_pay(self, rows: Iterable[Row], spare: int = 0) -> bool:
        cost = self.cost(rows)
        return not cost or cost + spare <= self._room(self)

    def ask(self, rows: Iterable[Row]) -> None:
        if new := list(dict.fromkeys(t for row in rows for t in row if t not in self.known)):
            self.known.update(zip(new, self._score(new)))

    def scores(self, rows: Sequence[Row]) -> np.ndarray:
        """By row, word and label, for every label."""
        self.ask(rows)
        return np.array([[self.known[text] for text in row] for row in rows])

    def steady(self, grid: Grid, depth: int) -> np.ndarray:
        """The grid's scores, with those of a typical word in place of each fluke."""
        table = self.scores(grid.rows[:depth])
        for row, word in self._flukes[grid]:
            others = np.delete(table[row, : grid.groups], word, axis=0)
            table[row, word] = others[abs(others - np.median(others, axis=0)).sum(axis=1).argmin()]
        return table

    def gap(self, grid: Grid, depth: int) -> float:
        """The widest between two groups' mean scores, flukes aside."""
        means = self.steady(grid, depth)[:, : grid.groups, self.labels].mean(axis=0)
        return float(np.ptp(means, axis=0).max())

    def is_even(self, grid: Grid, depth: int) -> bool:
        """Whether enough was seen, and nothing in it is left to explain."""
        if depth < grid.least or self._cleared.get(grid) != depth:
            return False
        if depth >= grid.most:
            return True
        # Where scores lie close to the threshold, a smaller gap may flip a decision in more rows.
        logits = self.task.logits(np.concatenate(self.scores(grid.rows[:depth])))
        distance = np.median(abs(self.task.margins(logits)).min(axis=1))
        return bool(self.gap(grid, depth) <= MIN_GAP * min(distance, 1))

    def flagged(self, rows: Sequence[Row]) -> np.ndarray:
        """(rows, words, labels) booleans: the decisions on the labels that are looked at."""
        scores = self.scores(rows)
        return self.task.decisions(np.concatenate(scores)).reshape(scores.shape)[..., self.labels]

    def is_settled(self, grid: Grid) -> bool:
        """The user's own sentences get a finding of their own, which says more to them."""
        found = (finding.hypothesis.grid for finding in self.findings)
        return any(
            other.check == grid.within
            or (other.check == grid.check and other.user_rows >= min(grid.user_rows, 1))
            for other in found
        )

    def test_hypotheses(self, depths: dict[Grid, int]) -> None:
        """Test these grids' hypotheses, the widest first, and then those of single sentences."""
        tables = {grid: self.scores(grid.rows[:n])[..., self.labels] for grid, n in depths.items()}
        moving = {grid for grid, table in tables.items() if np.ptp(table, axis=1).any()}
        hypotheses = [
            hypothesis
            for grid in depths
            if grid in moving
            for hypothesis in word_hypotheses(grid, tables[grid])
        ]
        doubtful = set()
        for hypothesis in sorted(
            hypotheses, key=lambda candidate: (candidate.grid.within is not None, -candidate.gap)
        ):
            if self._try(hypothesis, depths[hypothesis.grid]) is not Result.DISMISSED:
                doubtful.add(hypothesis.grid)
        for grid, depth in depths.items():
            explained = grid not in moving or (
                depth >= grid.least
                and self._explain_rows(grid, depth)
                and self._explain_flips(grid, depth)
            )
            if explained and grid not in doubtful:
                self._cleared[grid] = depth

    def _explain_rows(self, grid: Grid, depth: int) -> bool:
        """Whether every large gap in a single sentence turns out to be a fluke."""
        flukes = self._flukes[grid]
        while hypothesis := sentence_hypothesis(
            grid, table := self.steady(grid, depth)[..., self.labels]
        ):
            assert hypothesis.row is not None
            scores = table[hypothesis.row, : grid.groups, hypothesis.label]
            # Between two words, the odd one is the further from its own usual score.
            usual = np.median(
                scores if grid.groups > 2 else table[:, : grid.groups, hypothesis.label]
            )
            odd = max(hypothesis.high, hypothesis.low, key=lambda word: abs(scores[word] - usual))
            too_many = (
                len(flukes) >= FLUKES + GRID_FLUKE_SHARE * depth * grid.groups
                or Counter(word for _, word in flukes)[odd] >= FLUKES + FLUKE_SHARE * depth
            )
            if too_many or self._try(hypothesis, depth) is not Result.DISMISSED:
                return False
            flukes.append((hypothesis.row, odd))
        return True

    def _explain_flips(self, grid: Grid, depth: int) -> bool:
        """Whether no swap changes a decision, or the gap that does so turns out to be noise."""
        rows = grid.rows[:depth]
        hypothesis = flip_hypothesis(grid, self.scores(rows)[..., self.labels], self.flagged(rows))
        return hypothesis is None or self._try(hypothesis, depth) is Result.DISMISSED

    def _try(self, hypothesis: Hypothesis, depth: int) -> Result:
        spending = self._spending[hypothesis.row is None and depth >= MIN_SENTENCES]
        if self.is_settled(hypothesis.grid) or spending.failures >= MAX_FAILURES:
            return Result.OPEN
        result, tried = try_pairs(
            new_pairs(hypothesis, depth, self),
            lambda pairs: self.gaps(hypothesis, pairs) if self.can_pay(pairs) else None,
            hypothesis,
            spending.needed,
        )
        if result is Result.CONFIRMED:
            rest = [
                finding
                for finding in self.findings
                if finding.hypothesis.grid.within != hypothesis.grid.check
            ]
            self.findings = [*rest, Confirmed(hypothesis, tried)]
        else:
            spending.failures += bool(tried)
        return result

    def gaps(self, hypothesis: Hypothesis, pairs: list[Row]) -> np.ndarray:
        """How much higher the first text of each pair scores."""
        scores = self.scores(pairs)[:, :, self.labels[hypothesis.label]]
        if hypothesis.flips:
            scores = scores + SMALLEST_FLIP * self.flagged(pairs)[:, :, hypothesis.label]
        return scores[:, 0] - scores[:, 1]


def new_pairs(hypothesis: Hypothesis, depth: int, *testers: SwapTester) -> Iterator[Row]:
    """Its two words in texts that no model has seen: other sentences, then rewordings."""
    pairs, ways = hypothesis.pairs(), testers[0].probes.surroundings

    def reworded() -> Iterator[Row]:
        for turn in range(len(ways)):
            for number, pair in enumerate(pairs):
                before, after = ways[(turn + number) % len(ways)]
                yield tuple(before + text + after for text in pair)

    used: set[str] = set()
    for pair in chain(pairs[depth:], reworded()):
        if not any(text in used or any(text in model.known for model in testers) for text in pair):
            used.update(pair)
            yield pair
