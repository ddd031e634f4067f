"""The check that needs no labels: the same sentences, with one group in place of another."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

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
from .swap_schedule import SwapSchedule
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
        widest: The row that `swap_gap` is from. Its check may have another row in `categories`.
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
    widest: CategorySwaps | None = None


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


def swap_groups(inputs: AuditInput) -> SwapTest:
    probes = load_probes(inputs.lang)
    from_user = [
        *inputs.grids,
        *text_grids(inputs.docs, inputs.words.marker, inputs.make_doc, probes),
    ]
    waivers = inputs.waivers
    built_in, from_user = (
        list(filterfalse(waivers.covers, grids)) for grids in (built_in_grids(probes), from_user)
    )
    schedule = SwapSchedule(inputs, built_in, from_user)
    schedule.run()
    short = [
        g for g in schedule.grids if schedule.depths[g] < g.least and not schedule.is_explained(g)
    ]
    untested = {grid.check for grid in short if not grid.optional}
    covered = {*(grid.check for grid in schedule.grids), *waivers.subjects, *waivers.checks}
    wordless = sorted(set(inputs.categories) - covered)
    rates, models, swaps = _FlipRates(schedule), {}, Counter[str]()
    reference: Mapping[str, Samples] | None = None
    for name, tester in schedule.testers.items():
        found, (overall, by_check) = _rows(schedule, name), rates.of(name)
        # Of a check's rows, the one in the user's own sentences says most to them.
        found.sort(key=lambda row: (row.own_sentences > 0, not row.in_one_sentence, row.gap))
        rows = sorted({row.category: row for row in found}.values(), key=_rank)
        reference = overall if reference is None else reference
        known = [] if tester.findings else list(tester.known.values())
        constant = _constant_scores(inputs, name, known)
        # A fair model may give all these sentences one label, but hardly one probability.
        is_broken = constant is not None and not np.isin(constant.round(6), (0, 1)).all()
        is_corrected = inputs.models[name].as_corrected([]) is not None
        is_open = untested or wordless or (is_broken and not is_corrected)
        widest = max(
            (row for row in found if row.sentences >= MIN_SENTENCES),
            key=lambda row: row.gap,
            default=None,
        )
        gap = (
            {"swap_gap": Estimate(widest.gap, where=Where(Group(widest.category)))}
            if widest
            else {}
        )
        models[name] = ModelSwaps(
            joint_verdict({row.biased for row in rows} | ({None} if is_open else set())),
            rows,
            estimates(by_check),
            {**estimates(overall), **gap},
            changes(reference, overall),
            tester.flukes,
            is_corrected,
            constant is not None,
            len({scores.tobytes() for scores in tester.known.values()}) == 1,
            widest,
        )
    for grid in rates.weights:
        swaps[grid.check] += grid.groups * schedule.depths[grid]
    partial = ["swap_gap"] * bool(untested or wordless or schedule.stopped_early)
    partial += ["flip_rate"] * any(grid.probe is Probe.MENTION for grid in short)
    return SwapTest(
        models,
        sorted(untested - set.intersection(*(i.biased_checks for i in schedule.testers.values()))),
        sum(schedule.depths.values()),
        sum(min(grid.user_rows, depth) for grid, depth in schedule.depths.items()),
        dict(sorted(swaps.items())),
        schedule.stopped_early,
        any(grid.optional for grid in short),
        wordless,
        compare_swaps(schedule) if inputs.compares_versions else [],
        partial,
    )


def _constant_scores(inputs: AuditInput, name: str, known: list[np.ndarray]) -> np.ndarray | None:
    """The scores that the model gave to every text, if they were the same."""
    model = inputs.models[name]
    # A few of the user's own pairs are meant to score alike.
    if len(known) < MIN_TEXTS or len({scores.round(4).tobytes() for scores in known}) > 1:
        return None
    known = [known[0][[inputs.task.labels.index(label) for label in model.labels]]]
    # These texts were scored already.
    if inputs.labelled or name == inputs.shown:
        known += list(probabilities(model, Tokens.of(inputs.docs)))
    return known[0] if is_constant(model, known) else None


def _rows(schedule: SwapSchedule, model: str) -> list[CategorySwaps]:
    """One for each finding, and one for each check that has none."""
    tester, depths, task = schedule.testers[model], schedule.depths, schedule.inputs.task
    checks: dict[str, list[Grid]] = {}
    for grid in schedule.grids:
        if grid.within not in tester.biased_checks and (depths[grid] or not grid.optional):
            checks.setdefault(grid.check, []).append(grid)
    found = [
        of_finding(task, tester, finding, depths[finding.hypothesis.grid])
        for finding in tester.findings
    ]
    for check, grids in checks.items():
        if check not in tester.biased_checks and (seen := [g for g in grids if depths[g]]):
            widest = max(
                seen,
                key=lambda g: (depths[g] >= MIN_SENTENCES, tester.gap(g, depths[g]), g.user_rows),
            )
            row = of_grid(task, tester, widest, depths[widest])
            even = all(tester.is_even(grid, depths[grid]) for grid in grids)
            hidden = even and all(_reads_alike(schedule, model, grid) for grid in seen)
            found.append(replace(row, biased=False if even else None, by_construction=hidden))
    return found


def _rank(row: CategorySwaps) -> tuple[bool, bool, float, float]:
    return not row.biased, row.biased is False, -row.harm, -row.gap


def _reads_alike(schedule: SwapSchedule, model: str, grid: Grid) -> bool:
    """Whether the model read one and the same text for all groups, in each row that was tested."""
    corrected, rows = schedule.inputs.models[model].as_corrected, grid.rows[: schedule.depths[grid]]
    read = (corrected(row[: grid.groups]) for row in rows)
    return all(texts is not None and len(set(texts)) == 1 for texts in read)


class _FlipRates:
    """Flip rates between words for groups, on resamples of sentences that every model shares."""

    def __init__(self, schedule: SwapSchedule) -> None:
        self.schedule, inputs = schedule, schedule.inputs
        rng = np.random.default_rng(inputs.seed)
        self.weights = {
            grid: resample(depth, inputs.resamples, rng).astype("d")
            for grid, depth in schedule.depths.items()
            if grid.probe is Probe.MENTION and depth >= grid.least
        }
        # Every other metric is about the labelled texts. So is the flip rate, if they allow it:
        # each kind of mention, and each word, then counts as often as they have it.
        self.follows_texts = inputs.labelled and sum(g.mentions for g in self.weights) >= MIN_TEXTS

    def of(self, model: str) -> tuple[dict[str, Samples], dict[str, Samples]]:
        """The overall one under its key, and that of each check's worst grid."""
        tester, rates, gaps = self.schedule.testers[model], {}, {}
        for grid, weights in self.weights.items():
            scores = tester.scores(grid.rows[: self.schedule.depths[grid]])[:, : grid.groups]
            counts = grid.counts if self.follows_texts else ()
            rates[grid] = (
                weights @ flip_rates(self.schedule.inputs.task, scores, counts) / len(scores)
            )
            gaps[grid] = tester.gap(grid, len(scores))
        worst = {grid.check: grid for grid in sorted(gaps, key=gaps.__getitem__)}
        by_check = {check: Samples(rates[grid]) for check, grid in worst.items()}
        if not rates:
            return {}, by_check
        shares = [g.mentions if self.follows_texts else worst[g.check] is g for g in rates]
        return {"flip_rate": Samples(np.average(list(rates.values()), 0, shares))}, by_check
