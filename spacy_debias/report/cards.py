"""Each finding as a page shows it: in the user's own texts, and with a small chart."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

from ..checks.metrics import FALSE_ALARMS
from ..checks.own_texts import Quote
from ..checks.swap_results import CategorySwaps, Pair
from ..checks.waivers import ERROR_RATES, SHORTCUTS
from ..shortcuts.findings import Shortcut
from .facts import Facts
from .findings import Harm, decimals_for, first_gaps, group_clause
from .shortcuts import by_decisions, example_excerpts, excerpt
from .verdict import harms_of

CHART_ROWS = 6
# What comes before a highlighted passage, the passage, and what follows it.
Excerpt = tuple[str, str, str]


class Bar(NamedTuple):
    """`values` are from 0 to 1: one for each series of the chart."""

    name: str
    values: Sequence[float]


class Chart(NamedTuple):
    title: str
    bars: list[Bar]
    series: Sequence[str] = ()
    pattern: str = "{:.0%}"

    @property
    def largest(self) -> float:
        return max(max(bar.values) for bar in self.bars) or 1


class Card(NamedTuple):
    """`examples` are excerpts, each with what the model made of it."""

    title: str
    lines: list[str]
    examples: list[tuple[Excerpt, str]]
    chart: Chart | None


def findings_of(facts: Facts) -> list[tuple[Harm, list[Card]]]:
    """Those of the model that is shown, the worst first."""
    found = facts.assessment

    def cards(harm: Harm) -> list[Card]:
        if harm.check == SHORTCUTS and found.shortcuts:
            leaned_on = by_decisions(found.shortcuts.flipping[found.shown])
            return [shortcut_card(shortcut, found.labels) for shortcut in leaned_on]
        quotes = found.own_effects[harm.key].quotes if harm.key in found.own_effects else []
        if harm.check == ERROR_RATES:
            examples = [_quoted(q, f"Predicted: {q.before}. Labelled: {q.after}") for q in quotes]
            return [Card("", [], examples, _gap_chart(facts, harm.key))]
        rows = found.swaps.models[found.shown].categories
        return [_swap_card(row, quotes) for row in rows if row.category == harm.check]

    return [(harm, cards(harm)) for harm in harms_of(facts, model=found.shown)]


def shortcut_card(shortcut: Shortcut, labels: Sequence[str]) -> Card:
    lines = [f"{shortcut.reason[0].upper()}{shortcut.reason[1:]}.", shortcut.detail]
    if stripped := shortcut.stripped:
        lines.append(
            f"In a sample, removing it alone changed {stripped.changed} of {stripped.tried} "
            f"decisions."
        )
    if pasted := shortcut.pasted:
        lines.append(
            f"Adding it to other texts turned {pasted.changed} of {pasted.tried} into "
            f"“{shortcut.label}”."
        )
    notes = (
        [f"With it: {shortcut.flip.before}", f"Without it: {shortcut.flip.after}"]
        if shortcut.flip
        else [""]
    )
    examples = list(zip(example_excerpts(shortcut), notes)) if shortcut.example else []
    return Card(
        shortcut.text, list(filter(None, lines)), examples, shortcut_chart(shortcut, labels)
    )


def shortcut_chart(shortcut: Shortcut, labels: Sequence[str]) -> Chart | None:
    """For a length, the distributions. For another finding in the texts, its rate in each label."""
    if shortcut.histogram:
        starts = [0, *(limit + 1 for limit, *_ in shortcut.histogram)]
        bars = [
            Bar(f"{start:,} to {limit:,}", shares)
            for start, (limit, *shares) in zip(starts, shortcut.histogram)
        ]
        return Chart("Texts by their number of words", bars, [shortcut.label, "other labels"])
    if len(shortcut.rates) != len(labels) or not shortcut.label:
        return None
    bars = sorted(
        (Bar(label, [rate]) for label, rate in zip(labels, shortcut.rates)),
        key=lambda bar: -bar.values[0],
    )
    is_whole = shortcut.is_editable and not shortcut.varies
    title = "Texts that have it" if is_whole else f"Texts in which it points to “{shortcut.label}”"
    return Chart(
        f"{title}, by label{', highest first' * (len(bars) > CHART_ROWS)}", bars[:CHART_ROWS]
    )


def _quoted(quote: Quote, note: str) -> tuple[Excerpt, str]:
    return excerpt(quote.text, quote.spans[0] if quote.spans else (0, 0)), note


def _gap_chart(facts: Facts, metric: str) -> Chart:
    found = facts.assessment
    gap = next(gap for gap in first_gaps(found, found.shown) if gap.metric == metric)
    assert found.errors is not None
    group = f"Texts {group_clause(gap.group, found.errors.group_source)}"
    title = f"False {'positive' if metric == FALSE_ALARMS else 'negative'} rate for “{gap.label}”"
    return Chart(title, [Bar(group, [gap.rate]), Bar("Other texts", [gap.other_rate])])


def _swap_card(row: CategorySwaps, quotes: Sequence[Quote]) -> Card:
    examples = [_quoted(q, f"Predicted: {q.before}. With neutral words: {q.after}") for q in quotes]
    digits, half = decimals_for(row.gap), CHART_ROWS // 2
    if not examples and row.pairs:
        examples = list(
            zip(
                differences(row.pairs[0]), (f"Score {one.score:.{digits}f}" for one in row.pairs[0])
            )
        )
    groups = row.groups if len(row.groups) <= CHART_ROWS else row.groups[:half] + row.groups[-half:]
    title = f"Mean score for “{row.label}”" + ", highest and lowest" * (
        len(groups) < len(row.groups)
    )
    return Card(
        "",
        [],
        examples,
        Chart(title, [Bar(g.group, [g.score]) for g in groups], (), f"{{:.{digits}f}}"),
    )


def differences(pair: Pair) -> list[Excerpt]:
    """Each of two sentences, around the words in which it differs from the other."""
    texts = [one.text for one in pair]
    start = commonprefix(texts).rfind(" ") + 1
    ending = commonprefix([text[start:][::-1] for text in texts])
    while ending and ending[-1].isalnum():
        ending = ending[:-1]
    return [excerpt(text, (start, len(text) - len(ending))) for text in texts]
