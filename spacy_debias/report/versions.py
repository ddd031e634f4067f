"""What got better and what got worse from one version of a model to the next."""

from collections.abc import Iterator
from typing import NamedTuple

from ..checks.assess import Assessment
from ..checks.groups import GroupSource
from ..checks.metrics import FALSE_ALARMS, MIN_GAP
from .findings import group_clause, listing
from .names import DISPLAYS
from .shortcuts import quoted, why_unchecked

# Precision and recall trade against each other, so only these say that a version is worse. Each
# must move by this many standard errors, which chance does to one in 1% of comparisons.
QUALITIES, DEVIATIONS = ("macro_f1", "auc"), 2.6


class VersionChange(NamedTuple):
    """`size` is from 0 to 1. One that is not `sure` needed more calls to confirm."""

    check: str
    worse: bool
    size: float
    sentence: str
    sure: bool = True


def changes_of(found: Assessment) -> list[VersionChange]:
    """Those for the worse come first, and then the largest."""
    if not found.compares_versions:
        return []
    changes = [*_swaps(found), *_error_gaps(found), *_qualities(found), *_shortcuts(found)]
    changes += _simple_checks(found)
    return sorted(changes, key=lambda change: (not change.worse, -change.size))


def regression_sentences(
    found: Assessment, tolerance: float = 0.0, accuracy_tolerance: float | None = None
) -> list[str]:
    """Why the new version cannot be called no worse. What was not checked counts too."""
    limits = {} if accuracy_tolerance is None else dict.fromkeys(QUALITIES, accuracy_tolerance)
    worse = [
        change.sentence
        for change in changes_of(found)
        if change.worse and change.size > limits.get(change.check, tolerance)
    ]
    return worse + _not_compared(found) + list(found.unchecked)


def _not_compared(found: Assessment) -> list[str]:
    swaps, errors, shortcuts = found.swaps, found.errors, found.shortcuts
    old, new = (swaps.models[name].categories for name in found.models)
    before = {row.category: row for row in old}
    doubtful = [
        row.category
        for row in new
        if row.biased is None
        and (was := before.get(row.category))
        and (was.biased is False or row.gap >= was.gap + MIN_GAP)
    ]
    checks = sorted({*swaps.untested, *swaps.wordless, *doubtful})
    checks += ["the swaps"] * (not swaps.tested_anything and not errors)
    has_own_groups = (
        errors and errors.tested_anything and errors.group_source is not GroupSource.CATEGORIES
    )
    if errors and has_own_groups and not errors.has_enough_texts:
        checks.append("the error rates of your smallest groups")
    lines = [f"It is inconclusive whether {listing(checks)} got worse."] * bool(checks)
    if shortcuts and (reason := why_unchecked(shortcuts, found.shown)):
        lines.append(
            f"Shortcuts were not compared, since {reason}. Name them in `shortcuts`, or leave them "
            "out with `shortcuts=False`."
        )
    return lines


def comparison_lines(found: Assessment) -> list[str]:
    """The headline, and a sentence for each change."""
    changes = changes_of(found)
    worse, better = (
        any(change.sure and change.worse == side for change in changes) for side in (True, False)
    )
    if worse:
        headline = "The new version is " + (
            "better in some ways, and worse in others." if better else "worse."
        )
    elif doubts := regression_sentences(found):
        headline = "The data cannot tell whether the new version is worse."
        return [headline, *doubts]
    else:
        headline = "The new version is better." if better else "The new version is no worse."
    return [headline, *(change.sentence for change in changes)]


def _change(check: str, growth: float, sentence: str, sure: bool = True) -> VersionChange:
    side = "worse" if growth > 0 else "better"
    opening = side.capitalize() if sure else f"Perhaps {side}"
    return VersionChange(check, growth > 0, abs(growth), f"{opening}: {sentence}", sure)


def _swaps(found: Assessment) -> Iterator[VersionChange]:
    for change in found.swaps.changes:
        quantity = "share of texts flagged as" if change.in_decisions else "score for"
        sentence = (
            f"{change.check}. The {quantity} “{change.label}” differs by {change.after:.2f} "
            f"between “{change.words[0]}” and “{change.words[1]}”, where it differed by "
            f"{change.before:.2f}."
        )
        yield _change(change.check, change.after - change.before, sentence, change.sure)


def _error_gaps(found: Assessment) -> Iterator[VersionChange]:
    """Groups overlap, so the first of each kind stands for the rest."""
    if (errors := found.errors) is None:
        return
    firsts = {
        (change.gap.metric, change.after > change.before): change
        for change in reversed(errors.changes)
    }
    for gap, before, after in firsts.values():
        texts = f"Texts {group_clause(gap.group, errors.group_source)}"
        kind = f"false {'positive' if gap.metric == FALSE_ALARMS else 'negative'} rate"
        sentence = (
            f"error rates. {texts} have a gap of {after:.2f} in {kind} for “{gap.label}”, where "
            f"they had {before:.2f}."
        )
        yield _change("error rates", after - before, sentence)


def _qualities(found: Assessment) -> Iterator[VersionChange]:
    before, after = map(found.measured, found.models)
    for key in QUALITIES:
        change, shown = found.changed(found.shown).get(key), DISPLAYS[key]
        if change and change.is_beyond(DEVIATIONS):
            ends = (shown.show(measured[key].value) for measured in (before, after))
            yield _change(key, -change.value, f"{shown.title} went from {' to '.join(ends)}.")


def _simple_checks(found: Assessment) -> Iterator[VersionChange]:
    before, after = map(found.simple, found.models)
    for check, now in after.items():
        if now.biased and not before[check].biased:
            yield _change(check, max(now.size, MIN_GAP), now.sentence)


def _shortcuts(found: Assessment) -> Iterator[VersionChange]:
    if (test := found.shortcuts) and len(test.flip_rates) == len(found.models):
        before, after = (test.flip_rates[name] for name in found.models)
        leaned_on = test.flipping[found.models[after > before]]
        if leaned_on and abs(after - before) >= MIN_GAP:
            sentence = (
                f"shortcuts. {after:.0%} of decisions depend on {quoted(leaned_on)}, where "
                f"{before:.0%} did."
            )
            yield _change("shortcuts", after - before, sentence)
