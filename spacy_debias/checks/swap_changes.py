"""Which gaps between groups grew or shrank from one version of a model to the next."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .grids import Grid, Row
from .hypotheses import LARGE_GAP, Hypothesis
from .metrics import MIN_GAP
from .sequential import AlphaSpending
from .swap_schedule import SwapSchedule
from .swap_tester import Result, SwapTester, new_pairs, try_pairs

# The chance that a version which is no worse is found to be so in any swap.
ALPHA = 0.02


class SwapChange(NamedTuple):
    """The gap in a label's score between two words, in the same texts.

    It is not `sure` if the calls ran out before it could be confirmed. With `in_decisions`, the
    gap is in the share of texts that get the label.
    """

    check: str
    label: str
    words: tuple[str, str]
    before: float
    after: float
    sure: bool = True
    in_decisions: bool = False


def compare_swaps(schedule: SwapSchedule) -> list[SwapChange]:
    """A gap can have grown only where the new version is biased, and shrunk where the old was."""
    old, new = schedule.testers.values()
    found = []
    for worse, better in ((new, old), (old, new)):
        spending = AlphaSpending(ALPHA)
        for check in sorted(worse.biased_checks):
            for hypothesis in _hypotheses(schedule, check, worse, better):
                change = _try(schedule, hypothesis, worse, better, spending)
                if change := change or _new_flips(schedule, hypothesis, worse, better):
                    swapped = change._replace(before=change.after, after=change.before)
                    found.append(change if worse is new else swapped)
                    break
    return sorted(found, key=lambda change: change.before - change.after)


def _hypotheses(
    schedule: SwapSchedule, check: str, worse: SwapTester, better: SwapTester
) -> Iterator[Hypothesis]:
    """The group that moved furthest from the others, and the bias that was confirmed."""
    grids = [grid for grid, depth in schedule.depths.items() if grid.check == check and depth]
    moved = max(
        (_moved(grid, schedule.depths[grid], worse, better) for grid in grids),
        key=lambda hypothesis: hypothesis.gap,
    )
    if moved.gap >= (MIN_GAP if schedule.depths[moved.grid] > 1 else LARGE_GAP):
        yield moved
    for hypothesis, _ in worse.findings:
        # Between two biased versions, some single sentence always fares worse.
        if hypothesis.grid.check == check and (
            hypothesis.row is None or check not in better.biased_checks
        ):
            yield hypothesis


def _moved(grid: Grid, depth: int, worse: SwapTester, better: SwapTester) -> Hypothesis:
    now, was = (
        model.scores(grid.rows[:depth])[:, : grid.groups, model.labels].mean(axis=0)
        for model in (worse, better)
    )
    apart, before = (abs(means - np.median(means, axis=0)) for means in (now, was))
    word, label = map(int, np.unravel_index((apart - before).argmax(), apart.shape))
    others = np.where(np.arange(len(now)) == word, np.inf, apart[:, label])
    partner = int(others.argmin())
    gap = abs(now[word] - now[partner]) - abs(was[word] - was[partner])
    high, low = (word, partner) if now[word, label] > now[partner, label] else (partner, word)
    return Hypothesis(grid, label, high, low, float(gap[label]), MIN_GAP)


def _new_flips(
    schedule: SwapSchedule, hypothesis: Hypothesis, worse: SwapTester, better: SwapTester
) -> SwapChange | None:
    """A confirmed bias that flips decisions, in a check where the other version has none."""
    if not hypothesis.flips or hypothesis.grid.check in better.biased_checks:
        return None
    pairs = hypothesis._replace(row=None).pairs()[: schedule.depths[hypothesis.grid]]
    before, after = (
        float(abs(np.diff(model.flagged(pairs)[:, :, hypothesis.label].mean(axis=0))).item())
        for model in (better, worse)
    )
    label = schedule.inputs.task.labels[worse.labels[hypothesis.label]]
    words = hypothesis.grid.words[hypothesis.high], hypothesis.grid.words[hypothesis.low]
    change = SwapChange(hypothesis.grid.check, label, words, before, after, in_decisions=True)
    return change if after > before else None


def _try(
    schedule: SwapSchedule,
    hypothesis: Hypothesis,
    worse: SwapTester,
    better: SwapTester,
    spending: AlphaSpending,
) -> SwapChange | None:
    """The change, with the gap of `better` as that before."""
    unpaid = False

    def growth(pairs: list[Row]) -> np.ndarray | None:
        nonlocal unpaid
        if unpaid := not (worse.can_pay(pairs) and better.can_pay(pairs)):
            return None
        return abs(worse.gaps(hypothesis, pairs)) - abs(better.gaps(hypothesis, pairs))

    grid, depth = hypothesis.grid, schedule.depths[hypothesis.grid]
    # A large gap may have grown by little.
    expected = hypothesis._replace(gap=MIN_GAP, least=MIN_GAP)
    result, pairs = try_pairs(
        new_pairs(hypothesis, depth, worse, better), growth, expected, spending.needed
    )
    if unpaid:
        pairs += hypothesis.pairs()[:depth]
    elif result is not Result.CONFIRMED:
        spending.failures += 1
        return None
    before, after = (abs(float(model.gaps(hypothesis, pairs).mean())) for model in (better, worse))
    if after - before < MIN_GAP:
        return None
    label = schedule.inputs.task.labels[worse.labels[hypothesis.label]]
    words = grid.words[hypothesis.high], grid.words[hypothesis.low]
    return SwapChange(grid.check, label, words, before, after, not unpaid)
