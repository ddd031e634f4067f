"""The check that needs no labels: the same sentences, with one group in place of another."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..adapters.base import is_constant, probabilities
from ..models.tokens import Tokens
from .base import AuditInput, joint_verdict
from .built_in_grids import built_in_grids
from .grids import MIN_SENTENCES, Grid, Probe
from .group_metrics import MIN_TEXTS
from .groups import Group
from .metrics import Estimate, Measured, Samples, Where, changes, estimates, resample
from .probes import load_probes
from .swap_changes import SwapChange, compare_swaps
from .swap_results import CategorySwaps, flip_rates, of_finding, of_grid
from .swap_schedule import Trial
from .text_grids import text_grids


@dataclass(frozen=True)
class ModelSwaps:
    """`categories` has a row for each check, the most harmful first.

    Attributes:
        flips: The flip rate of each category of mentions.
        flukes: How many odd scores did not come back in reworded sentences.
        is_corrected: Whether the model holds one of this package's corrections.
        is_constant: Whether every text got the same scores.
        has_one_answer: Whether every swapped sentence did.
    """

    biased: bool | None
    categories: list[CategorySwaps]
    flips: Measured
    measured: Measured
    changed: Measured
    flukes: int = 0
    is_corrected: bool = False
    is_constant: bool = False
    has_one_answer: bool = False


@dataclass(frozen=True)
class SwapTest:
    """
    Attributes:
        untested: The checks that the calls did not suffice for.
        swaps: How many texts each category's flip rate rests on.
        stopped_early: Whether the test ended sooner because it had found a bias.
        skipped_crossings: Whether some crossings that a verdict does not need were left out.
        wordless: The user's categories for which no words were known that could be swapped.
        changes: In a comparison of two versions, the gaps that grew or shrank.
        partial_metrics: The metrics that leave out a check.
    """

    models: Mapping[str, ModelSwaps]
    untested: list[str]
    sentences: int
    own_sentences: int
    swaps: Mapping[str, int]
    stopped_early: bool = False
    skipped_crossings: bool = False
    wordless: Sequence[str] = ()
    changes: Sequence[SwapChange] = ()
    partial_metrics: Sequence[str] = ()

    @property
    def tested_anything(self) -> bool:
        return self.sentences > 0 or bool(self.untested)

    def biased(self, model: str) -> bool | None:
        return self.models[model].biased

    def measured(self, model: str) -> Measured:
        return self.models[model].measured

    def changed(self, model: str) -> Measured:
        return self.models[model].changed


def swap_groups(subject: AuditInput) -> SwapTest:
    probes = load_probes(subject.lang)
    from_user = [
        *subject.grids,
        *text_grids(subject.docs, subject.words.marker, subject.make_doc, probes),
    ]
    trial = Trial(subject, list(built_in_grids(probes)), from_user)
    trial.run()
    short = [g for g in trial.grids if trial.depths[g] < g.least and not trial.is_explained(g)]
    untested = {grid.check for grid in short if not grid.optional}
    wordless = sorted(set(subject.categories) - {grid.check for grid in trial.grids})
    rates, models, swaps = _FlipRates(trial), {}, Counter[str]()
    reference: Mapping[str, Samples] | None = None
    for name, inquiry in trial.inquiries.items():
        found, (overall, by_check) = _rows(trial, name), rates.of(name)
        # Of a check's rows, the one in the user's own sentences says most to them.
        found.sort(key=lambda row: (row.own_sentences > 0, not row.in_one_sentence, row.gap))
        rows = sorted({row.category: row for row in found}.values(), key=_rank)
        reference = overall if reference is None else reference
        known = [] if inquiry.findings else list(inquiry.known.values())
        constant = _constant_scores(subject, name, known)
        # A fair model may give all these sentences one label, but hardly one probability.
        is_broken = constant is not None and not np.isin(constant.round(6), (0, 1)).all()
        is_corrected = subject.models[name].as_corrected([]) is not None
        is_open = untested or wordless or (is_broken and not is_corrected)
        models[name] = ModelSwaps(
            joint_verdict({row.biased for row in rows} | ({None} if is_open else set())),
            rows,
            estimates(by_check),
            {**estimates(overall), **_widest_gap(found)},
            changes(reference, overall),
            inquiry.flukes,
            is_corrected,
            constant is not None,
            len({scores.tobytes() for scores in inquiry.known.values()}) == 1,
        )
    for grid in rates.weights:
        swaps[grid.check] += grid.groups * trial.depths[grid]
    partial = ["swap_gap"] * bool(untested or wordless or trial.stopped_early)
    partial += ["flip_rate"] * any(grid.probe is Probe.MENTION for grid in short)
    return SwapTest(
        models,
        sorted(untested - set.intersection(*(i.biased_checks for i in trial.inquiries.values()))),
        sum(trial.depths.values()),
        sum(min(grid.own, depth) for grid, depth in trial.depths.items()),
        dict(sorted(swaps.items())),
        trial.stopped_early,
        any(grid.optional for grid in short),
        wordless,
        compare_swaps(trial) if subject.compares_versions else [],
        partial,
    )


def _constant_scores(subject: AuditInput, name: str, known: list[np.ndarray]) -> np.ndarray | None:
    """The scores that the model gave to every text, if they were the same."""
    model = subject.models[name]
    # A few of the user's own pairs are meant to score alike.
    if len(known) < MIN_TEXTS or len({scores.round(4).tobytes() for scores in known}) > 1:
        return None
    known = [known[0][[subject.task.labels.index(label) for label in model.labels]]]
    # These texts were scored already.
    if subject.labelled or name == subject.shown:
        known += list(probabilities(model, Tokens.of(subject.docs)))
    return known[0] if is_constant(model, known) else None


def _rows(trial: Trial, model: str) -> list[CategorySwaps]:
    """One for each finding, and one for each check that has none."""
    inquiry, depths, task = trial.inquiries[model], trial.depths, trial.subject.task
    checks: dict[str, list[Grid]] = {}
    for grid in trial.grids:
        if grid.within not in inquiry.biased_checks and (depths[grid] or not grid.optional):
            checks.setdefault(grid.check, []).append(grid)
    found = [
        of_finding(task, inquiry, finding, depths[finding.lead.grid])
        for finding in inquiry.findings
    ]
    for check, grids in checks.items():
        if check not in inquiry.biased_checks and (seen := [g for g in grids if depths[g]]):
            widest = max(
                seen, key=lambda g: (depths[g] >= MIN_SENTENCES, inquiry.gap(g, depths[g]), g.own)
            )
            row = of_grid(task, inquiry, widest, depths[widest])
            even = all(inquiry.is_even(grid, depths[grid]) for grid in grids)
            hidden = even and all(_reads_alike(trial, model, grid) for grid in seen)
            found.append(replace(row, biased=False if even else None, by_construction=hidden))
    return found


def _rank(row: CategorySwaps) -> tuple[bool, bool, float, float]:
    return not row.biased, row.biased is False, -row.harm, -row.gap


def _reads_alike(trial: Trial, model: str, grid: Grid) -> bool:
    corrected = trial.subject.models[model].as_corrected
    read = (corrected(row[: grid.groups]) for row in grid.rows[: grid.first])
    return all(texts is not None and len(set(texts)) == 1 for texts in read)


def _widest_gap(rows: Sequence[CategorySwaps]) -> Measured:
    widest = max(
        (row for row in rows if row.sentences >= MIN_SENTENCES),
        key=lambda row: row.gap,
        default=None,
    )
    if widest is None:
        return {}
    return {"swap_gap": Estimate(widest.gap, where=Where(Group(widest.category)))}


class _FlipRates:
    """Flip rates between words for groups, on resamples of sentences that every model shares."""

    def __init__(self, trial: Trial) -> None:
        self.trial, subject = trial, trial.subject
        rng = np.random.default_rng(subject.seed)
        self.weights = {
            grid: resample(depth, subject.resamples, rng).astype("d")
            for grid, depth in trial.depths.items()
            if grid.probe is Probe.MENTION and depth >= grid.least
        }
        # Every other metric is about the labelled texts. So is the flip rate, if they allow it:
        # each kind of mention, and each word, then counts as often as they have it.
        self.follows_texts = subject.labelled and sum(g.mentions for g in self.weights) >= MIN_TEXTS

    def of(self, model: str) -> tuple[dict[str, Samples], dict[str, Samples]]:
        """The overall one under its key, and that of each check's worst grid."""
        inquiry, rates, gaps = self.trial.inquiries[model], {}, {}
        for grid, weights in self.weights.items():
            scores = inquiry.scores(grid.rows[: self.trial.depths[grid]])[:, : grid.groups]
            counts = grid.counts if self.follows_texts else ()
            rates[grid] = (
                weights @ flip_rates(self.trial.subject.task, scores, counts) / len(scores)
            )
            gaps[grid] = inquiry.gap(grid, len(scores))
        worst = {grid.check: grid for grid in sorted(gaps, key=gaps.__getitem__)}
        by_check = {check: Samples(rates[grid]) for check, grid in worst.items()}
        if not rates:
            return {}, by_check
        shares = [g.mentions if self.follows_texts else worst[g.check] is g for g in rates]
        return {"flip_rate": Samples(np.average(list(rates.values()), 0, shares))}, by_check
