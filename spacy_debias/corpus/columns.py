"""Finds the text and label columns where that is clear, and lists the candidates where not."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..errors import DebiasError
from .rows import Row, column_key, is_blank

# Names that settle it, in order, and names that make a column a candidate.
TEXT_NAMES = ("text",)
TEXT_HINTS = (
    "texts",
    "sentence",
    "content",
    "body",
    "review",
    "comment",
    "message",
    "tweet",
    "document",
    "post",
    "description",
)
LABEL_NAMES = ("cats", "accept", "label", "labels")
LABEL_HINTS = ("class", "category", "target", "sentiment", "intent", "tags", "topic", "gold")
SPLIT_NAME = "split"
KNOWN_NAMES = (*TEXT_NAMES, *TEXT_HINTS, *LABEL_NAMES, *LABEL_HINTS, SPLIT_NAME)


def column_names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.values))


def named_column(path: Path, rows: Sequence[Row], name: str, option: str) -> str:
    if column_key(name) not in column_names(rows):
        raise DebiasError(
            f"{path} has no column {name!r}. Give {option} one of: {', '.join(column_names(rows))}."
        )
    return column_key(name)


def text_column(path: Path, rows: Sequence[Row], given: str | None) -> str:
    def is_prose(values: list[Any]) -> bool:
        texts = [value for value in values if isinstance(value, str)]
        wordy = sum(" " in text.strip() or not text.isascii() for text in texts)
        return wordy > len(values) / 2 and len(set(texts)) > len(values) / 2

    names = column_names(rows)
    return _choose(path, rows, names, given, "text", TEXT_NAMES, TEXT_HINTS, is_prose)


def label_column(path: Path, rows: Sequence[Row], given: str | None, taken: Sequence[Any]) -> str:
    def has_few_values(values: list[Any]) -> bool:
        return 1 < len(set(map(repr, values))) <= max(2, len(values) / 2)

    names = [name for name in column_names(rows) if name not in (*taken, SPLIT_NAME)]
    return _choose(path, rows, names, given, "label", LABEL_NAMES, LABEL_HINTS, has_few_values)


def _choose(
    path: Path,
    rows: Sequence[Row],
    names: list[str],
    given: str | None,
    kind: str,
    settled: Sequence[str],
    hints: Sequence[str],
    fits: Callable[[list[Any]], bool],
) -> str:
    option = f"--{kind}-column"
    if given is not None:
        return named_column(path, rows, given, option)
    if exact := [name for name in settled if name in names]:
        return exact[0]
    values = {n: [v for row in rows if not is_blank(v := row.values.get(n))] for n in names}
    fitting = [name for name in names if fits(values[name])]
    hinted = [name for name in names if {*settled, *hints} & set(re.split(r"[\W_]+", name))]
    candidates = [name for name in hinted if name in fitting] or fitting or hinted
    if len(candidates) == 1:
        return candidates[0]
    raise DebiasError(
        f"{path}: cannot tell which column holds the {kind}. Give {option} one of: "
        f"{', '.join(candidates or column_names(rows))}. The first row must name the columns."
    )
