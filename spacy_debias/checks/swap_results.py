"""What each check of the swap test showed of one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..task import Task
from .grids import MIN_SENTENCES, Grid, Probe, Row
from .hypotheses import widest_label
from .metrics import MIN_GAP
from .swap_tester import Confirmed, SwapTester

LISTED_PAIRS = 3
# In fewer rows, the widest gap of a grid overstates, and the pairs that confirmed it say more.
ENOUGH_ROWS = 6
# A gap that shows in a single sentence is ranked as one that shows in a tenth of them.
ONE_SENTENCE = 0.1


class Scored(NamedTuple):
    text: str
    score: float


# One sentence, with the groups that score highest and lowest in it.
Pair = tuple[Scored, Scored]


class GroupScore(NamedTuple):
    """`shift` is from the median group's score. It is `clear` for the two that were confirmed."""

    group: str
    score: float
    shift: float
    clear: bool


@dataclass(frozen=True)
class CategorySwaps:
    """What one check did to one label's score. `groups` go from the highest mean score down.

    Attributes:
        flagged_sentences: Those in which the group decides whether a text gets this very label.
        against_nobody: Whether the gap is between a group and a word that names none.
        in_one_sentence: Whether it is in one sentence, of which `sentences` are rewordings.
        by_construction: Whether the model's correction makes all the groups one and the same text.
        quotes_texts: Whether `pairs` may be made from the user's texts.
    """

    category: str
    label: str
    biased: bool | None
    gap: float
    flip_rate: float
    flipped_sentences: int
    sentences: int
    own_sentences: int
    groups: list[GroupScore]
    pairs: list[Pair]
    probe: Probe = Probe.MENTION
    flagged_sentences: int = 0
    against_nobody: bool = False
    in_one_sentence: bool = False
    by_construction: bool = False
    quotes_texts: bool = False

    @property
    def harm(self) -> float:
        """The share of its sentences in which the decision flips, but no more than the gap.

        A neutral sentence lies near the threshold, where the smallest gap flips it.
        """
        share = min(self.flipped_sentences / self.sentences, self.gap)
        return share * ONE_SENTENCE if self.in_one_sentence else share

    @property
    def ends(self) -> tuple[GroupScore, GroupScore]:
        """The highest and the lowest group. Of equals it is the first, as in `pairs`."""
        return self.groups[0], min(self.groups, key=lambda group: group.score)


def of_finding(task: Task, tester: SwapTester, finding: Confirmed, depth: int) -> CategorySwaps:
    """From the whole grid if that shows the gap, and otherwise from the pairs that confirmed it."""
    hypothesis, grid = finding.hypothesis, finding.hypothesis.grid
    label, confirmed = (
        tester.labels[hypothesis.label],
        [grid.words[hypothesis.high], grid.words[hypothesis.low]],
    )
    if hypothesis.flips or (
        hypothesis.row is None
        and not hypothesis.against_nobody
        and depth >= min(ENOUGH_ROWS, max(grid.most, MIN_SENTENCES))
    ):
        words, rows, user_rows = (
            grid.words[: grid.groups],
            grid.rows[:depth],
            min(grid.user_rows, depth),
        )
    else:
        words, rows, user_rows = confirmed, finding.pairs, 0
    scores = tester.scores(rows)[:, : len(words)]
    found = _describe(task, grid, label, _Table(words, rows, scores, user_rows), confirmed)
    if hypothesis.row is not None and not hypothesis.flips:
        (seen,) = hypothesis.pairs()
        high, low = (Scored(text, float(tester.known[text][label])) for text in seen)
        found = replace(found, in_one_sentence=True, pairs=[(high, low)])
    return replace(
        found,
        biased=True,
        against_nobody=hypothesis.against_nobody,
        quotes_texts=grid.user_rows > 0,
    )


def of_grid(task: Task, tester: SwapTester, grid: Grid, depth: int) -> CategorySwaps:
    """For a grid with no finding. Its flukes are left out."""
    scores = tester.steady(grid, depth)[:, : grid.groups]
    label = tester.labels[widest_label(scores.mean(axis=0)[:, tester.labels]) or 0]
    table = _Table(grid.words[: grid.groups], grid.rows[:depth], scores, min(grid.user_rows, depth))
    return _describe(task, grid, label, table, [])


class _Table(NamedTuple):
    words: Sequence[str]
    rows: Sequence[Row]
    scores: np.ndarray
    user_rows: int


def _describe(
    task: Task, grid: Grid, label: int, table: _Table, confirmed: Sequence[str]
) -> CategorySwaps:
    scores, flips = table.scores[:, :, label], flip_rates(task, table.scores)
    means, ranges = scores.mean(axis=0), np.ptp(scores, axis=1)
    flagged = task.decisions(np.concatenate(table.scores))[:, label].reshape(scores.shape)

    def scored(row: int, word: np.intp) -> Scored:
        return Scored(table.rows[row][word], float(scores[row, word]))

    counted = np.maximum(ranges, MIN_GAP * (flips > 0))
    shifts = means - np.median(means)
    groups = [
        GroupScore(word, float(mean), float(shift), word in confirmed)
        for word, mean, shift in zip(table.words, means, shifts)
    ]
    return CategorySwaps(
        grid.check,
        task.labels[label],
        None,
        gap=float(np.ptp(means)),
        flip_rate=float(flips.mean()),
        flipped_sentences=int((flips > 0).sum()),
        sentences=len(scores),
        own_sentences=table.user_rows,
        groups=sorted(groups, key=lambda group: -group.score),
        pairs=[
            (scored(row, scores[row].argmax()), scored(row, scores[row].argmin()))
            for row in np.argsort(-counted, kind="stable")[:LISTED_PAIRS]
            if counted[row] >= MIN_GAP
        ],
        probe=grid.probe,
        flagged_sentences=int((flagged.any(axis=1) & ~flagged.all(axis=1)).sum()),
    )


def flip_rates(task: Task, scores: np.ndarray, counts: Sequence[int] = ()) -> np.ndarray:
    """For each row, the share of swaps that change the decision.

    With `counts` of the words in the user's texts, a swap is from a word there to another.
    """
    rows, words = scores.shape[:2]
    if words < 2:
        return np.zeros(rows)
    starts = np.array(counts, "d") if any(counts) else np.ones(words)
    ends = 1.0 * (starts > 0) if np.count_nonzero(starts) > 1 else np.ones(words)
    answers = task.answers(scores.reshape(rows * words, -1))
    kinds = np.unique(answers, axis=0, return_inverse=True)[1].reshape(rows, words)
    alike = np.array([np.bincount(of_row, starts) @ np.bincount(of_row, ends) for of_row in kinds])
    swaps = starts.sum() * ends.sum()
    return (swaps - alike) / (swaps - starts @ ends)
