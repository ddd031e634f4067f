"""The check that needs no labels: the same sentences, with one group in place of another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ..task import Task
from .bias import MIN_TEXTS
from .check import Subject, joint_verdict
from .groups import Group
from .metrics import Estimate, Measured, Samples, Where, changes, estimates, resample
from .probes import load_probes
from .text_grids import Grid, plan_swaps

# A difference in mean score below this is of no concern, however certain it is.
MIN_GAP = 0.02
# The chance that a model with no preference is found to have one, over all groups and labels.
ALPHA = 0.005
LISTED_PAIRS = 3


class Scored(NamedTuple):
    text: str
    score: float


# One sentence, with the groups that score highest and lowest in it.
Pair = tuple[Scored, Scored]


class GroupScore(NamedTuple):
    """`shift` is from the median group's score, and is `clear` if chance would not give it."""

    group: str
    score: float
    shift: float
    clear: bool


@dataclass(frozen=True)
class CategorySwaps:
    """What one grid did to one label's score. `groups` go from the highest mean score down."""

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


@dataclass(frozen=True)
class ModelSwaps:
    """`categories` has the worst grid of each, the worst first. `flips` are by category."""

    biased: bool | None
    categories: list[CategorySwaps]
    flips: Measured
    measured: Measured
    changed: Measured


@dataclass(frozen=True)
class SwapTest:
    """`untested` are the categories that the budget left out. `swaps` counts each one's texts."""

    models: Mapping[str, ModelSwaps]
    untested: list[str]
    sentences: int
    own_sentences: int
    swaps: Mapping[str, int]

    @property
    def tested_anything(self) -> bool:
        return self.sentences > 0

    def biased(self, model: str) -> bool | None:
        return self.models[model].biased

    def measured(self, model: str) -> Measured:
        return self.models[model].measured

    def changed(self, model: str) -> Measured:
        return self.models[model].changed


def swap_groups(subject: Subject) -> SwapTest:
    calls = min(model.calls_left for model in subject.models.values())
    planned = plan_swaps(subject.docs, subject.words.marker, subject.make_doc, subject.lang, calls)
    grids = [grid for grid in planned if grid.sentences]
    untested = sorted({grid.category for grid in planned} - {grid.category for grid in grids})
    trial, models = _Trial(subject, grids), {}
    reference: Mapping[str, Samples] | None = None
    for name in subject.models:
        judged, flips = trial.run(name)
        # Of a category's grids and labels, the worst stands for it.
        worst = {row.category: (row, i) for row, i in reversed(judged)}
        rows = [row for row, _ in judged if worst[row.category][0] is row]
        verdicts = {row.biased for row, _ in judged} | ({None} if untested else set())
        shares = trial.shares([i for _, i in worst.values()])
        samples = {"flip_rate": Samples(np.average(flips, 0, shares))} if rows else {}
        reference = samples if reference is None else reference
        models[name] = ModelSwaps(
            joint_verdict(verdicts),
            rows,
            estimates({category: Samples(flips[i]) for category, (_, i) in worst.items()}),
            {**estimates(samples), **_widest_gap(rows)},
            changes(reference, samples),
        )
    swaps = dict.fromkeys(sorted(grid.category for grid in grids), 0)
    for grid, texts in zip(grids, trial.texts):
        swaps[grid.category] += len(texts)
    sentences = [sentence for grid in grids for sentence in grid.sentences]
    return SwapTest(models, untested, len(sentences), sum(s.own for s in sentences), swaps)


def _widest_gap(rows: Sequence[CategorySwaps]) -> Measured:
    widest = max(rows, key=lambda row: row.gap, default=None)
    if widest is None:
        return {}
    return {"swap_gap": Estimate(widest.gap, where=Where(Group(widest.category)))}


class _Trial:
    """The grids' texts, and the resamples of their sentences, which every model shares."""

    def __init__(self, subject: Subject, grids: list[Grid]) -> None:
        self.subject, self.grids = subject, grids
        self.texts = [grid.texts(load_probes(subject.lang)) for grid in grids]
        rng = np.random.default_rng(subject.seed)
        self.weights = [resample(len(grid.sentences), subject.resamples, rng) for grid in grids]
        tests = max(1, len(subject.focus) * sum(len(grid.words) for grid in grids))
        self.needed = NormalDist().inv_cdf(1 - ALPHA / 2 / tests)
        # Every other metric is about the labelled texts. So is the flip rate, if they allow it:
        # each kind of mention, and each word, then counts as often as they have it.
        self.follows_texts = subject.labelled and sum(grid.mentions for grid in grids) >= MIN_TEXTS

    def run(self, model: str) -> tuple[list[tuple[CategorySwaps, int]], list[np.ndarray]]:
        """Each grid and label's result with its grid's number, the worst first; and each grid's
        flip rate on every resample."""
        task, everything = self.subject.task, [text for own in self.texts for text in own]
        ends = np.cumsum(list(map(len, self.texts)))
        scores = np.split(self.subject.scores(model, everything), ends[:-1]) if everything else []
        judged, rates = [], []
        for i, (grid, texts, own) in enumerate(zip(self.grids, self.texts, scores)):
            flips = _flips(task, own, np.ones((len(grid.words),) * 2))
            typical = _flips(task, own, _as_in_texts(grid)) if self.follows_texts else flips
            rates.append(self.weights[i].astype("d") @ typical / len(typical))
            for label in self.subject.focus:
                row = _judge(grid, texts, own[:, label], task.labels[label], flips, self.needed)
                judged.append((row, i))
        judged.sort(key=lambda one: (not one[0].biased, one[0].biased is False, -one[0].gap))
        return judged, rates

    def shares(self, worst: list[int]) -> list[int]:
        """How much each grid counts in the flip rate. `worst` has a grid of each category."""
        if self.follows_texts:
            return [grid.mentions for grid in self.grids]
        return [int(i in worst) for i in range(len(self.grids))]


def _as_in_texts(grid: Grid) -> np.ndarray:
    """The weight of swapping each word for each other: from a word in the texts, to another."""
    counts = np.array(grid.counts)
    partners = counts > 0 if np.count_nonzero(counts) > 1 else np.ones(len(counts))
    return np.outer(counts if counts.any() else partners, partners)


def _flips(task: Task, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each sentence, the share of swaps that change the decision. Each pair has a weight."""
    answers = task.answers(scores).reshape(len(scores) // len(weights), len(weights), -1)
    differ = (answers[:, :, None] != answers[:, None]).any(axis=3)
    return (differ * weights).sum(axis=(1, 2)) / (weights.sum() - weights.trace())


def _judge(
    grid: Grid, texts: list[str], scores: np.ndarray, label: str, flips: np.ndarray, needed: float
) -> CategorySwaps:
    from scipy.stats import rankdata

    k = len(grid.words)
    table = scores.reshape(-1, k)
    # Friedman's test, group by group: with no preference, a group's rank in a sentence is random.
    ranks = rankdata(table.round(5), axis=1) - (k + 1) / 2
    clear = np.abs(ranks.sum(axis=0)) > needed * np.sqrt((ranks**2).mean(axis=1).sum())
    means, ranges = table.mean(axis=0), np.ptp(table, axis=1)
    apart = np.maximum(means - means.min(), means.max() - means)
    biased = True if (clear & (apart >= MIN_GAP)).any() else None
    if biased is None and ranges.mean() < MIN_GAP and ranges.max() < 5 * MIN_GAP:
        biased = False

    def scored(row: int, column: np.intp) -> Scored:
        return Scored(texts[row * k + column], float(table[row, column]))

    shifts = means - np.median(means)
    return CategorySwaps(
        grid.category,
        label,
        biased,
        gap=float(np.ptp(means)),
        flip_rate=float(flips.mean()),
        flipped_sentences=int((flips > 0).sum()),
        sentences=len(table),
        own_sentences=sum(sentence.own for sentence in grid.sentences),
        groups=[
            GroupScore(grid.words[i], float(means[i]), float(shifts[i]), bool(clear[i]))
            for i in np.argsort(-means, kind="stable")
        ],
        pairs=[
            (scored(row, table[row].argmax()), scored(row, table[row].argmin()))
            for row in np.argsort(-ranges, kind="stable")[:LISTED_PAIRS]
            if ranges[row] >= MIN_GAP
        ],
    )
