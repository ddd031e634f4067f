"""The sentences that say how a model is biased, for whom, and what could not be tested."""

from ..evaluation.assess import Assessment
from ..evaluation.bias import MIN_TEXTS
from ..evaluation.error_rates import ENOUGH_TEXTS
from ..evaluation.gate import Failure
from ..evaluation.groups import Group, GroupSource
from ..evaluation.metrics import (
    FALSE_ALARMS,
    METRICS,
    MISSES,
    SHORTCUT_COUNT,
    SHORTCUT_METRICS,
    SWAP_METRICS,
)
from ..evaluation.swap_test import Pair
from .names import DISPLAYS

# About what it takes to find a gap of 0.15 nine times in ten.
ADVISED_TEXTS = 200
# Categories that get a sentence each, and those that are only named.
LISTED, NAMED = 3, 20
# A pair of sentences up to this long is read at a glance.
GLANCE_CHARACTERS = 60
GROUP_SOURCES = {
    GroupSource.COLUMN: "Groups come from your group column.",
    GroupSource.TERMS: "Groups come from your term list.",
    GroupSource.CATEGORIES: "Groups come from the mentions in the texts.",
}


def bias_sentences(found: Assessment, model: str) -> list[str]:
    """What each check holds against the model."""
    return _gap_sentences(found, model) + _swap_sentences(found, model)


def listing(items: list[str]) -> str:
    items = items[:NAMED] + [f"{len(items) - NAMED} more"] * (len(items) > NAMED)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _texts_of(group: Group, source: GroupSource) -> str:
    source = group.source or source
    if not group.name:
        return "Texts that mention a group"
    if source is not GroupSource.CATEGORIES:
        verb = "in the group" if source is GroupSource.COLUMN else "that mention"
        return f"Texts {verb} “{group.name}”"
    kind = group.name if group.name in ("name", "place") else f"word for {group.name}"
    linked = f" that the model links with “{group.toward}”" if group.toward else ""
    return f"Texts with a {kind}{linked}"


def _gap_sentences(found: Assessment, model: str) -> list[str]:
    if (errors := found.errors) is None:
        return []
    lines = []
    for metric, verb in ((FALSE_ALARMS, "wrongly labelled"), (MISSES, "wrongly not labelled")):
        if gap := next((gap for gap in errors.models[model].gaps if gap.metric == metric), None):
            where = ", at the threshold that finds 70% of true cases" * (not gap.at_own_threshold)
            lines.append(
                f"{_texts_of(gap.group, errors.group_source)} are {verb} “{gap.label}” "
                f"{gap.rate:.0%} of the time, against {gap.other_rate:.0%} for other texts{where}."
            )
    return lines


def _swap_sentences(found: Assessment, model: str) -> list[str]:
    rows, lines = [row for row in found.swaps.models[model].categories if row.biased], []
    for row in rows[:LISTED]:
        high, low, flipped = row.groups[0], row.groups[-1], row.flipped_sentences
        flips = f", and the decision flips in {flipped}" if flipped else ""
        lines.append(
            f"{row.category.capitalize()}: over {row.sentences} sentences, the mean score for "
            f"“{row.label}” is {high.score:.2f} with “{high.group}” and {low.score:.2f} with "
            f"“{low.group}”{flips}."
        )
    rest = [
        f"{row.category} (“{row.groups[0].group}” over “{row.groups[-1].group}”)"
        for row in rows[LISTED:]
    ]
    return lines + [f"The score also moves with {listing(rest)}."] * bool(rest)


def best_example(found: Assessment) -> tuple[str, Pair] | None:
    """A label, and the pair of sentences that shows the first model's bias on it best."""
    rows = found.swaps.models[found.models[0]].categories
    if not rows or not rows[0].biased or not rows[0].pairs:
        return None

    def clarity(pair: Pair) -> float:
        return (pair[0].score - pair[1].score) / max(len(pair[0].text), GLANCE_CHARACTERS)

    return rows[0].label, max(rows[0].pairs, key=clarity)


def guessing_sentences(found: Assessment, model: str) -> list[str]:
    if not (found.errors and found.errors.models[model].guesses):
        return []
    accuracy = DISPLAYS["accuracy"].show(found.measured(model)["accuracy"].value)
    return [f"It is not clearly better than guessing on these texts (accuracy {accuracy}%)."]


def limit_sentences(found: Assessment, model: str) -> list[str]:
    """What was tested, and what could not be."""
    return _swap_limits(found, model) + _error_limits(found, model)


def _swap_limits(found: Assessment, model: str) -> list[str]:
    test, lines = found.swaps, []
    own, built_in = test.own_sentences, test.sentences - test.own_sentences
    sources = [f"{own} of your texts"] * bool(own)
    sources += [f"{built_in} built-in sentences"] * bool(built_in)
    if sources:
        lines.append(f"Groups were swapped in {' and '.join(sources)}.")
    if unclear := [row.category for row in test.models[model].categories if row.biased is None]:
        lines.append(
            f"Swaps move some scores, but favour no group clearly, for {listing(unclear)}."
        )
    if test.untested:
        lines.append(f"The budget left {listing(test.untested)} untested. Raise `max_calls`.")
    elif not test.sentences:
        lines.append("There is no sentence to swap groups in. Give texts that mention people.")
    return lines


def _error_limits(found: Assessment, model: str) -> list[str]:
    if (errors := found.errors) is None:
        return ["Error rates were not measured, since there are no labels."]
    if not errors.groups:
        return ["No test text is in any group, so error rates could not be compared."]
    lines = [
        f"{GROUP_SOURCES[errors.group_source]} {errors.ungrouped:,} of {found.texts:,} rows are "
        "in no group."
    ]
    if errors.repeats:
        lines.append(f"{errors.repeats:,} rows repeat a text, which counts once as evidence.")
    if crossings := errors.small_groups - errors.named_groups:
        lines.append(f"{len(crossings)} of {len(errors.crossed)} crossings could hide a large gap.")
    if small := errors.small_groups & errors.named_groups:
        lines.append(
            f"Too small to judge: {len(small)} of {len(errors.named_groups)} groups. A group needs "
            f"{ENOUGH_TEXTS} texts without the positive label, and as many outside it; "
            f"{ADVISED_TEXTS} show a gap of 0.15 reliably."
        )
    if MISSES not in errors.measured(model):
        lines.append("Too few texts have the positive label to compare misses between groups.")
    return lines


def failure_sentence(failure: Failure) -> str:
    metric, limit, is_minimum = failure.threshold
    if failure.size is None:
        return f"{metric} could not be measured: it needs {_needs(metric)}."
    side = "below the minimum" if is_minimum else "above the maximum"
    size = f"{failure.size:.{3 * (metric != SHORTCUT_COUNT)}f}"
    return f"{metric} is {size}, {side} of {limit:g}."


def _needs(metric: str) -> str:
    if metric in SHORTCUT_METRICS:
        return "texts of a task whose words can be judged, and enough `max_calls`"
    if metric in SWAP_METRICS:
        return "sentences to swap groups in, and enough `max_calls`"
    if not METRICS[metric].is_bias:
        return "labelled texts, with and without the positive label"
    kind = {FALSE_ALARMS: "without", MISSES: "with"}.get(metric, "with and without")
    return (
        f"{MIN_TEXTS} or more labelled texts {kind} the positive label, both in a group and "
        "outside it"
    )
