"""A text with its tokens coloured by SHAP value, for a notebook, a page or a terminal.

Colour is never the only cue: tokens that push against the label are in italics, and stereotype
tokens are underlined and named by category.
"""

from collections.abc import Iterable
from typing import Any, Protocol

from rich.console import Group
from rich.table import Table
from rich.text import Text

from ..plain_text import quotation
from .templating import render
from .terminal import plain

TOWARD, AGAINST = (86, 160, 230), (240, 150, 50)
LISTED_TOKENS, QUOTED_CHARACTERS = 8, 60


class Explained(Protocol):
    """What is shown of `doc._.stereotype`."""

    doc: Any
    label: str
    cats_before: dict[str, float]
    group_size: int

    @property
    def tokens(self) -> list[Any]: ...

    @property
    def after(self) -> "Explained | None": ...

    @property
    def repairs(self) -> list[Any]: ...


def _shaded(view: Explained) -> list[tuple[Any, str]]:
    """Each token with its background colour."""
    records = view.tokens
    largest = max((abs(record.shap or 0) for record in records), default=0) or 1

    def colour(value: float) -> str:
        full = TOWARD if value > 0 else AGAINST
        return "#" + "".join(f"{round(255 - (255 - c) * abs(value) / largest):02x}" for c in full)

    return [(record, colour(record.shap or 0)) for record in records]


def _versions(view: Explained) -> list[tuple[str, Explained]]:
    """The explained decision and any corrected one that differs, each with its caption."""
    cats = view.doc.cats
    differs = any(abs(cats.get(k, v) - v) > 1e-4 for k, v in view.cats_before.items())
    if not (differs and len(view.doc)):
        return [(_caption(view), view)]
    before = f"Before correction: {_caption(view)}"
    if after := view.after:
        return [(before, view), (f"After correction: {_caption(after)}", after)]
    label = max(cats, key=cats.__getitem__)
    return [(f"{before}. After: {label} ({cats[label]:.0%})", view)]


def _caption(view: Explained) -> str:
    caption = f"{view.label} ({view.cats_before[view.label]:.0%})"
    if view.group_size > 1:
        caption += f". To stay in budget, runs of up to {view.group_size} tokens share a value"
    return caption


def _repair_lines(view: Explained) -> list[str]:
    """One for each shortcut that is taken out of the text."""
    first = {change.shortcut: change for change in reversed(view.repairs)}
    return [
        f"{'Changed' if change.replacement.strip() else 'Removed'} "
        f"{quotation(change.text, QUOTED_CHARACTERS)} "
        f"({change.kind}: {change.shortcut}), since {change.reason}."
        for change in reversed(first.values())
    ]


def explanation_html(view: Explained) -> str:
    return render(
        "explanation.html",
        versions=[(caption, one.label, _shaded(one)) for caption, one in _versions(view)],
        repairs=_repair_lines(view),
    )


def explanations_page(views: Iterable[Explained]) -> str:
    return render("explanations.html", fragments=[explanation_html(view) for view in views])


def explanation_text(view: Explained) -> Group:
    shown = [part for caption, one in _versions(view) for part in (plain(caption), *_as_text(one))]
    return Group(*shown, *map(plain, _repair_lines(view)), Text())


def _as_text(view: Explained) -> tuple[Text, Table]:
    line = Text()
    for record, colour in _shaded(view):
        style = f"black on {colour}" + " italic" * ((record.shap or 0) < 0)
        marked = record.role == "stereotype"
        line.append(plain(record.text).plain, style + " bold underline" * marked).append(
            record.whitespace
        )
    table = Table(box=None)
    for title in ("token", f"SHAP toward {view.label}", "role", "category"):
        table.add_column(plain(title))
    for record in sorted(view.tokens, key=lambda r: -abs(r.shap or 0))[:LISTED_TOKENS]:
        error = f" ± {record.shap_error:.2f}" if record.shap_error else ""
        cells = record.text, f"{record.shap or 0:+.2f}{error}", record.role, record.category
        table.add_row(*(plain(cell or "") for cell in cells))
    return line, table
