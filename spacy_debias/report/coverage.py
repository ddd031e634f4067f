"""The sentences that say what was tested, and what could not be."""

from ..checks.assess import Assessment
from ..checks.error_rates import ENOUGH_TEXTS
from ..checks.gate import Failure
from ..checks.group_metrics import MIN_TEXTS
from ..checks.groups import GroupSource
from ..checks.metrics import (
    FALSE_ALARMS,
    LEAK_GAP,
    METRICS,
    MISSES,
    SHORTCUT_COUNT,
    SHORTCUT_METRICS,
    SWAP_METRICS,
    WITHOUT_LEAKS,
)
from ..checks.waivers import Waivers
from .findings import listing
from .shortcuts import unchecked_sentences, why_unchecked

# About what it takes to find a gap of 0.15 nine times in ten.
ADVISED_TEXTS = 200
GROUP_SOURCES = {
    GroupSource.COLUMN: "Groups come from your group column.",
    GroupSource.TERMS: "Groups come from your term list.",
    GroupSource.CATEGORIES: "Groups come from the mentions in the texts.",
}


def _flagged_label(found: Assessment) -> str:
    """What stands for the label that counts as flagged."""
    return f"“{found.positive_labels[0]}”" if len(found.positive_labels) == 1 else "the label"


def tested_sentences(found: Assessment, model: str) -> list[str]:
    """What the verdict rests on."""
    test, result, errors = found.swaps, found.swaps.models[model], found.errors
    from_user, built_in = test.own_sentences, test.sentences - test.own_sentences
    sources = [f"{from_user:,} of your texts"] * bool(from_user)
    sources += [f"{built_in:,} {'other ' * bool(from_user)}sentences"] * bool(built_in)
    lines = [f"Groups were swapped in {' and '.join(sources)}."] * bool(sources)
    if hidden := [row.category for row in result.categories if row.by_construction]:
        lines.append(
            f"For {listing(hidden)}, the corrected model read the same text for each word that was "
            "tested, so it passes those checks by construction. Words that it misses can differ."
        )
    if result.flukes:
        lines.append(f"Odd scores that no rewording repeated are taken for noise: {result.flukes}.")
    if errors and errors.groups:
        lines.append(
            f"{GROUP_SOURCES[errors.group_source]} {errors.ungrouped:,} of {found.texts:,} rows "
            "are in no group."
        )
        if errors.repeats:
            lines.append(f"{errors.repeats:,} rows repeat a text, which counts once as evidence.")
    return lines


def not_checked(found: Assessment, model: str) -> list[str]:
    """A sentence for each check that was left out, cut short or inconclusive."""
    if found.shortcuts:
        shortcuts = unchecked_sentences(why_unchecked(found.shortcuts, model))
    elif not found.texts:
        shortcuts = ["Shortcuts were not checked, since there are no texts."]
    else:
        shortcuts = ["Shortcuts were not checked, as you asked."]
    return [*found.unchecked, *shortcuts, *_swap_limits(found, model), *_error_limits(found, model)]


def waiver_sentences(waivers: Waivers) -> list[str]:
    subjects, checks = (", ".join(names) for names in (waivers.subjects, waivers.checks))
    lines = [f"Not tested, as the task's subject: {subjects}."] * bool(subjects)
    return lines + [f"Waived, and so not in the verdict: {checks}."] * bool(checks)


def _swap_limits(found: Assessment, model: str) -> list[str]:
    test, lines = found.swaps, []
    result = test.models[model]
    rows = (row for row in result.categories if row.category not in test.untested)
    if unclear := [row.category for row in rows if row.biased is None]:
        lines.append(
            f"Inconclusive: {listing(unclear)}. Swaps change scores, but favour no group clearly."
        )
    lines += [
        f"“{name}” is untested: its patterns spell out no words. Give it `words` too."
        for name in test.wordless
    ]
    if result.has_one_answer and not result.is_constant:
        lines.append(
            "Every sentence got the same answer. `templates` that are nearer to the model's "
            "threshold would be a harder test."
        )
    if test.stopped_early:
        lines.append("The swaps stopped early, since a bias was found. `thorough` runs them all.")
    elif test.untested:
        lines.append(
            f"The budget left too little to judge {listing(test.untested)}. Raise `max_calls`."
        )
    elif test.skipped_crossings:
        lines.append("The budget left some pairs of traits untested. Raise `max_calls`.")
    elif not test.sentences:
        lines.append(
            "There is no sentence to swap groups in. Give `templates`, or texts with mentions."
        )
    return lines


def _error_limits(found: Assessment, model: str) -> list[str]:
    if (errors := found.errors) is None:
        return ["Error rates were not measured, since there are no labels."]
    if not errors.groups:
        return ["No test text is in any group, so error rates could not be compared."]
    lines = []
    if errors.absent_terms:
        lines.append(f"No text has these terms: {listing(list(errors.absent_terms))}.")
    if crossings := errors.small_groups - errors.named_groups:
        lines.append(
            f"{len(crossings)} of {len(errors.crossed)} intersections are too small to judge."
        )
    if small := errors.small_groups & errors.named_groups:
        lines.append(
            f"Too small to judge: {len(small)} of {len(errors.named_groups)} groups. A group needs "
            f"{ENOUGH_TEXTS} texts without {_flagged_label(found)}, and as many outside it; "
            f"{ADVISED_TEXTS} show a gap of 0.15 reliably."
        )
    if MISSES not in errors.measured(model):
        lines.append(f"Too few texts have {_flagged_label(found)} to compare false negative rates.")
    return lines


def failure_sentence(failure: Failure, found: Assessment) -> str:
    metric, limit, is_minimum = failure.threshold
    if failure.size is None:
        if metric in SHORTCUT_METRICS and (test := found.shortcuts):
            needs_labels = metric in (WITHOUT_LEAKS, LEAK_GAP) and found.errors is None
            reason = "there are no labels" if needs_labels else why_unchecked(test, found.shown)
            return f"{metric} could not be measured, since {reason or 'no test text is new'}."
        in_full = " in full" * (metric in found.partial_metrics)
        needs = _needs(metric, _flagged_label(found))
        return f"{metric} could not be measured{in_full}: it needs {needs}."
    side = "below the minimum" if is_minimum else "above the maximum"
    size = f"{failure.size:.{3 * (metric != SHORTCUT_COUNT)}f}"
    return f"{metric} is {size}, {side} of {limit:g}."


def _needs(metric: str, label: str) -> str:
    if metric in SHORTCUT_METRICS:
        return "texts to look for shortcuts in"
    if metric in SWAP_METRICS:
        return "sentences to swap groups in, `thorough`, and enough `max_calls`"
    if not METRICS[metric].is_bias:
        return f"labelled texts, with and without {label}"
    kind = {FALSE_ALARMS: "without", MISSES: "with"}.get(metric, "with and without")
    return f"{MIN_TEXTS} or more labelled texts {kind} {label}, both in each group and outside it"
