"""Which gaps between groups grew or shrank from one version of a model to the next."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .candidates import LARGE_GAP, Lead
from .grids import Grid, Row
from .metrics import MIN_GAP
from .sequential import Account
from .swap_model import Inquiry, Result, new_pairs, try_pairs
from .swap_schedule import Trial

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


def compare_swaps(trial: Trial) -> list[SwapChange]:
    """A gap can have grown only where the new version is biased, and shrunk where the old was."""
    old, new = trial.inquiries.values()
    found = []
    for worse, better in ((new, old), (old, new)):
        account = Account(ALPHA)
        for check in sorted(worse.biased_checks):
            for lead in _leads(trial, check, worse, better):
                change = _try(trial, lead, worse, better, account)
                if change := change or _new_flips(trial, lead, worse, better):
                    swapped = change._replace(before=change.after, after=change.before)
                    found.append(change if worse is new else swapped)
                    break
    return sorted(found, key=lambda change: change.before - change.after)


def _leads(trial: Trial, check: str, worse: Inquiry, better: Inquiry) -> Iterator[Lead]:
    """The group that moved furthest from the others, and the bias that was confirmed."""
    grids = [grid for grid, depth in trial.depths.items() if grid.check == check and depth]
    moved = max(
        (_moved(grid, trial.depths[grid], worse, better) for grid in grids),
        key=lambda lead: lead.gap,
    )
    if moved.gap >= (MIN_GAP if trial.depths[moved.grid] > 1 else LARGE_GAP):
        yield moved
    for lead, _ in worse.findings:
        # Between two biased versions, some single sentence always fares worse.
        if lead.grid.check == check and (lead.row is None or check not in better.biased_checks):
            yield lead


def _moved(grid: Grid, depth: int, worse: Inquiry, better: Inquiry) -> Lead:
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
    return Lead(grid, label, high, low, float(gap[label]), MIN_GAP)


def _new_flips(trial: Trial, lead: Lead, worse: Inquiry, better: Inquiry) -> SwapChange | None:
    """A confirmed bias that flips decisions, in a check where the other version has none."""
    if not lead.flips or lead.grid.check in better.biased_checks:
        return None
    pairs = lead._replace(row=None).pairs()[: trial.depths[lead.grid]]
    before, after = (
        float(abs(np.diff(model.flagged(pairs)[:, :, lead.label].mean(axis=0))).item())
        for model in (better, worse)
    )
    label = trial.subject.task.labels[worse.labels[lead.label]]
    words = lead.grid.words[lead.high], lead.grid.words[lead.low]
    change = SwapChange(lead.grid.check, label, words, before, after, in_decisions=True)
    return change if after > before else None


def _try(
    trial: Trial, lead: Lead, worse: Inquiry, better: Inquiry, account: Account
) -> SwapChange | None:
    """The change, with the gap of `better` as that before."""
    unpaid = False

    def growth(pairs: list[Row]) -> np.ndarray | None:
        nonlocal unpaid
        if unpaid := not (worse.can_pay(pairs) and better.can_pay(pairs)):
            return None
        return abs(worse.gaps(lead, pairs)) - abs(better.gaps(lead, pairs))

    grid, depth = lead.grid, trial.depths[lead.grid]
    # A large gap may have grown by little.
    expected = lead._replace(gap=MIN_GAP, least=MIN_GAP)
    result, pairs = try_pairs(
        new_pairs(lead, depth, worse, better), growth, expected, account.needed
    )
    if unpaid:
        pairs += lead.pairs()[:depth]
    elif result is not Result.CONFIRMED:
        account.failures += 1
        return None
    before, after = (abs(float(model.gaps(lead, pairs).mean())) for model in (better, worse))
    if after - before < MIN_GAP:
        return None
    label = trial.subject.task.labels[worse.labels[lead.label]]
    words = grid.words[lead.high], grid.words[lead.low]
    return SwapChange(grid.check, label, words, before, after, not unpaid)
