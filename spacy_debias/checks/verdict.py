"""What a correction did. A change counts only when its 95% interval excludes zero."""

from dataclasses import dataclass
from enum import Enum, auto

from ..attribution.table import Category, WordTable
from .assess import Assessment
from .metrics import GAPS, METRICS, SWAP_METRICS

# A category may be the task's own subject when it gives this share of the evidence, or the
# smaller one if correcting it had a clear cost.
SUBJECT_SHARE = 0.05
SUBJECT_SHARE_WITH_COST = 0.01
# A gap that grew by this much is named, even if its interval is too wide to be sure.
NOTABLE_GROWTH = 0.03


class Outcome(Enum):
    GUESSING = auto()
    NOTHING_CORRECTED = auto()
    MIXED = auto()
    LESS_BIAS = auto()
    LESS_BIAS_AT_A_COST = auto()
    LESS_EVEN = auto()
    ONLY_ALIKE_IN_SWAPS = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class Verdict:
    """The lists hold keys of metrics.

    Attributes:
        overshot: The gaps that now clearly point the other way.
        grown: The gaps that seem to have grown, though not clearly.
        only_moved_threshold: Whether macro-F1 rose, though texts are ranked no better.
        likely_subject: A corrected category that may be what the task is about.
    """

    outcome: Outcome
    gains: list[str]
    costs: list[str]
    overshot: list[str]
    grown: list[str]
    only_moved_threshold: bool
    likely_subject: Category | None


def judge_correction(found: Assessment, model: str, table: WordTable) -> Verdict:
    """`model` is the corrected one, and `table` says what it corrects."""
    gains, costs = ([k for k in METRICS if found.direction(model, k) == side] for side in (1, -1))
    overshot, grown = _gap_changes(found, model)
    wider = bool(grown or set(GAPS) & set(costs))
    # Hiding mentions lowers the swap metrics whether or not any group is served better.
    fairer = any(METRICS[key].is_bias and key not in SWAP_METRICS for key in gains)
    if table.removed:
        # Without its shortcuts a model's errors change for every group, so only a clear change in a
        # gap says anything about groups.
        fairer, wider = (bool(set(GAPS) & set(keys)) for keys in (gains, costs))
    if found.errors and found.errors.models[model].guesses:
        outcome = Outcome.GUESSING
    elif not table.corrects_anything:
        outcome = Outcome.NOTHING_CORRECTED
    elif wider:
        outcome = Outcome.MIXED if fairer else Outcome.LESS_EVEN
    elif fairer:
        outcome = Outcome.LESS_BIAS_AT_A_COST if costs or overshot else Outcome.LESS_BIAS
    elif set(gains) & set(SWAP_METRICS) or found.swaps.biased(found.models[0]):
        outcome = Outcome.ONLY_ALIKE_IN_SWAPS
    else:
        outcome = Outcome.UNCLEAR
    quality = {"macro_f1", "auc"}
    costly = bool(quality & set(costs)) and not table.removed
    subject = None if quality <= set(gains) else _likely_subject(table, costly)
    moved = "macro_f1" in gains and "auc" not in gains
    grown = [key for key in grown if key not in overshot]
    return Verdict(outcome, gains, costs, overshot, grown, moved, subject)


def _gap_changes(found: Assessment, model: str) -> tuple[list[str], list[str]]:
    overshot, grown = [], []
    for key in GAPS:
        before, after = (found.measured(name).get(key) for name in (found.models[0], model))
        if before and after and found.direction(model, key) >= 0:
            if before.where == after.where and before.value * after.value < 0 and after.clear_sign:
                overshot.append(key)
            if abs(after.value) > abs(before.value) + NOTABLE_GROWTH:
                grown.append(key)
    return overshot, grown


def _likely_subject(table: WordTable, costly: bool) -> Category | None:
    """Data cannot show what a task is about, so this is only the likeliest."""
    least = SUBJECT_SHARE_WITH_COST if costly else SUBJECT_SHARE
    strong = [
        category for category in table.categories if category.corrected and category.share >= least
    ]
    return max(strong, key=lambda category: category.share, default=None)
