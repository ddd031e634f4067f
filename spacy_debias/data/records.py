"""A labelled text, whatever file it came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import srsly

from ..plain_text import encodable
from ..sampling import content_hash
from .source import is_blank

SPLITS = ("train", "dev", "test")
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# spaCy's own limit.
MAX_TEXT_LENGTH = 1_000_000
# For a label or a group. Anything longer is a text in the wrong column.
MAX_NAME_LENGTH = 200
# A text's cell in the group column, or its cell in each of several.
Membership = str | Mapping[str, str] | None


@dataclass(frozen=True, slots=True)
class Record:
    """`cats` maps labels to 0 or 1. A `complete` record is negative for every label it omits.

    `share` is the label as a number, where that may be a class or a share of raters. `raw_text` is
    the text before its white space was cleaned, and `columns` are the row's other cells. A
    `seen` text has a copy in an earlier split. `halves` are those of a text pair, and `cells` the
    columns that a model reads beside the text.
    """

    text: str
    cats: dict[str, float]
    complete: bool = True
    group: Membership = None
    split: str | None = None
    where: str = field(default="", compare=False)
    share: float | None = None
    raw_text: str | None = field(default=None, compare=False)
    columns: Mapping[str, Any] | None = field(default=None, compare=False)
    seen: bool = field(default=False, compare=False)
    halves: Sequence[str] | None = field(default=None, compare=False)
    cells: Mapping[str, Any] | None = field(default=None, compare=False)

    @property
    def given_text(self) -> str:
        return encodable(self.raw_text or self.text)

    def cell(self, column: str) -> str:
        """One of its `columns` as a string, which is empty if the cell is."""
        value = (self.columns or {}).get(column)
        return "" if is_blank(value) else encodable(str(value).strip())

    @property
    def positives(self) -> tuple[str, ...]:
        return tuple(sorted(label for label, value in self.cats.items() if value))


Splits = dict[str, list[Record]]


def in_hash_order(records: Iterable[Record]) -> list[Record]:
    """The same list for any order of the same rows. See `sampling`."""
    return sorted(records, key=lambda r: content_hash(r.text) + content_hash((r.cats, r.group)))


def labelled(text: str, label: str, group: str | None = None) -> Record:
    return Record(text, {label: 1.0}, group=group)


def write_jsonl(path: Path, records: Iterable[Record]) -> None:
    """Write single-label records."""
    rows = ({"text": r.text, "label": r.positives[0], "group": r.group} for r in records)
    srsly.write_jsonl(path, ({k: v for k, v in row.items() if v is not None} for row in rows))
