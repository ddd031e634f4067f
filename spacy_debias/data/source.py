"""What the user said about some data, and what is learned while it is read."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

# A file's form is told from its first rows: this many, or this many characters of them.
SAMPLE_ROWS, SAMPLE_CHARACTERS = 1000, 2_000_000
# The key of a row's cells that lie beyond the last named column.
SPILLED = ""

Item = TypeVar("Item")
Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Layout:
    """What the user said about the data. Whatever is None is worked out from it.

    Attributes:
        text_column: The column of texts, or several, which are joined.
        label_column: The column of labels, or a column of 0 and 1 for each label.
        group_column: A column that puts texts in groups, or several, which are also crossed.
        encoding: The encoding of a text file.
        sheet: The sheet of a workbook.
        separator: What is between the cells of a line. "none" makes each line one text.
        header: Whether the first row names the columns. If not, they are named 1, 2 and so on.
        label_separator: What is between several labels in a cell. "none" keeps cells whole.
        labels_file: A file with a label on each line. `fit` takes one for each file of texts.
        shares: Whether labels from 0 to 1 are shares of raters, which count as 1 from 0.5 up.
    """

    text_column: Names = None
    label_column: Names = None
    group_column: Names = None
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    header: bool | None = None
    label_separator: str | None = None
    labels_file: Any = None
    shares: bool | None = None

    def __post_init__(self) -> None:
        # One spelling for each value, so that a stored layout equals the one that was given.
        for name in ("text_column", "label_column", "group_column", "labels_file"):
            names = listed(getattr(self, name))
            object.__setattr__(self, name, names[0] if len(names) == 1 else tuple(names) or None)


def listed(names: Any) -> list[str]:
    several = isinstance(names, list | tuple)
    return [str(name) for name in (names if several else [names]) if name is not None]


class Row(NamedTuple):
    """`values` are keyed by `column_key`. `where` names the file and the row, for messages.

    `saved` is the row as the file has it, where that is more than `values`: a table's list of
    cells, or an object with its own keys.
    """

    where: str
    values: dict[str, Any]
    saved: Any = None

    def __str__(self) -> str:
        """Without `saved`, or `peek` would count each row twice."""
        return f"Row(where={self.where!r}, values={self.values!r})"


class LineForm(Enum):
    """How a text file makes a line of a row's cells."""

    QUOTED = auto()
    UNQUOTED = auto()
    FASTTEXT = auto()


@dataclass
class ReadState:
    """One pass over a file. `known` are the column names that mark a row as the header."""

    path: Path
    layout: Layout = field(default_factory=Layout)
    known: Collection[str] = ()
    skipped: Counter[str] = field(default_factory=Counter)
    # What the header said, by `column_key`.
    spellings: dict[str, str] = field(default_factory=dict)
    separator: str = " "
    # A table's `column_key` for each cell of a row, and its header as it was saved, if it has one.
    keys: list[str] = field(default_factory=list)
    header: list[Any] | None = None
    # Only a text file has these.
    line_form: LineForm | None = None
    encoding: str = "utf-8"


def column_key(name: Any) -> str:
    """A column's name without case, stray spaces or a stray byte order mark."""
    return " ".join(str(name).replace("\ufeff", "").replace("\u200b", "").split()).casefold()


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    # pandas' NA is the one value that cannot say whether it equals itself.
    return value is None or type(value).__name__ == "NAType" or (value != value) is True


def peek(items: Iterable[Item]) -> tuple[list[Item], Iterator[Item]]:
    """The first items, and all of them."""
    rest, sample, size = iter(items), [], 0
    for item in rest:
        sample.append(item)
        size += len(str(item))
        if len(sample) == SAMPLE_ROWS or (size > SAMPLE_CHARACTERS and len(sample) > 2):
            break
    return sample, chain(sample, rest)
