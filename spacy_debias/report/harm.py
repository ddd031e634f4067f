"""The sentences about what hiding mentions does to a model."""

from collections.abc import Sequence
from typing import NamedTuple

from ..attribution.hiding_costs import Cost
from ..attribution.table import CategoryReason, WordTable
from ..plain_text import quotation

QUOTED_CHARACTERS = 160


class Changed(NamedTuple):
    """A text, what the model reads for it, and the labels that each gets."""

    text: str
    reading: str
    before: str
    after: str


def subject_sentences(table: WordTable) -> list[str]:
    """One for each category that is left alone because the task is about it."""
    return [
        f"Words for {category.name} are not corrected: {category.reason}."
        + " `scope` overrules that." * (category.ground is CategoryReason.SUBJECT)
        for category in table.categories
        if category.name in table.subjects
    ]


def cost_sentences(costs: Sequence[Cost] | None, table: WordTable) -> list[str]:
    if costs is None:
        return ["Too few calls were left to measure what hiding costs. Raise `max_calls`."]
    lines = [
        f"Hiding words for {cost.category} takes accuracy from {100 * cost.before:.1f} to "
        f"{100 * cost.after:.1f} on the {cost.texts:,} texts that hold one."
        for cost in costs
    ]
    rest = [name for name in table.corrected_categories if name not in {c.category for c in costs}]
    advice = (
        "Expect that if your labels share the bias. If the words are evidence, list them in "
        "`never_correct`" + f", or set `scope` to {','.join(rest)}" * bool(rest) + "."
    )
    return lines + [advice] * bool(lines)


def change_sentences(changed: int, total: int, examples: Sequence[Changed]) -> list[str]:
    if not changed:
        return [f"The correction changes none of the {total:,} decisions."]
    return [
        f"The correction changes {changed:,} of {total:,} decisions. With no labels, it cannot "
        "tell whether for the better. `scope` and `never_correct` limit it.",
        *map(_change, examples),
    ]


def _change(change: Changed) -> str:
    """A text that is read as it is can change too, by the shift that makes up for a shortcut."""
    if change.reading == change.text:
        return f"  {_quoted(change.text)} was {change.before}, and is now {change.after}."
    return (
        f"  {_quoted(change.text)} was {change.before}. Read as {_quoted(change.reading)}, it is "
        f"{change.after}."
    )


def _quoted(text: str) -> str:
    return quotation(text, QUOTED_CHARACTERS)
