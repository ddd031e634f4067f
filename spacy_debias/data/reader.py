"""The one reader behind every command and function. It says what it understood."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..errors import DebiasError
from ..plain_text import encodable
from ..progress import logger, silenced
from ..sampling import sample
from .columns import KNOWN_NAMES, SPLIT_NAME, Columns, is_title
from .files import check_size, read_text, refuse_size
from .folders import files_in
from .label_columns import interpret
from .labels import Cell, check_name, degree, label_name, read_cell, scores_cell
from .records import MAX_TEXT_LENGTH, SPLIT_NAMES, Membership, Record
from .rows import is_path, read_rows
from .source import SAMPLE_ROWS, SPILLED, Layout, ReadState, Row, column_key, is_blank, listed, peek

LISTED_LABELS = 30


class NoLabels(DebiasError):
    """The data has texts, and no labels."""


class Rows:
    """Data whose text columns are chosen. `data` is a path, or Python data that `name` names."""

    def __init__(self, data: Any, layout: Layout, name: str, held: bool) -> None:
        self.origin, self.layout = Path(data if is_path(data) else name), layout
        given = listed(layout.text_column) + listed(layout.label_column)
        known = {*KNOWN_NAMES, *(column_key(n) for n in given if not n.isdigit())}
        self.reading = ReadState(self.origin, layout, known)
        if held and is_path(data) and len(self.origin.name) < 256 and self.origin.exists():
            check_size(files_in(self.origin) if self.origin.is_dir() else [self.origin])
        rows = read_rows(self.reading, data)
        rows = self._with_labels(rows) if layout.labels_file else rows
        # A file may be sorted, so its first rows do not show what its columns hold.
        if held:
            seen = self._held(rows)
            self.rows: Iterable[Row] = seen
        else:
            seen, self.rows = peek(rows)
            is_named = layout.text_column or all("text" in row.values for row in seen)
            if not is_named and is_path(data):
                seen = self._sample(data)
        if not seen:
            raise DebiasError(f"{self.origin} has no rows. It needs a row for each text.")
        self.columns = Columns(self.origin, seen, bool(self.reading.keys))
        taken = map(column_key, listed(layout.label_column) + listed(layout.group_column))
        self.text_columns = self.columns.texts(layout.text_column, list(taken))
        self.notes: Counter[str] = Counter()

    def _held(self, rows: Iterator[Row]) -> list[Row]:
        held, size = [], 0
        for row in rows:
            held.append(row._replace(saved=None))
            size += sum(len(cell) for cell in row.values.values() if isinstance(cell, str))
            refuse_size(self.origin, size)
        return held

    def _sample(self, path: Any) -> list[Row]:
        """Rows from all over a file that is streamed. It has been logged once already."""
        reading = ReadState(self.origin, self.layout, self.reading.known)
        with silenced():
            shortened = (
                Row("", {k: v[:200] if isinstance(v, str) else v for k, v in row.values.items()})
                for row in read_rows(reading, path)
            )
            return sample(shortened, SAMPLE_ROWS)

    def _with_labels(self, rows: Iterator[Row]) -> Iterator[Row]:
        file = Path(listed(self.layout.labels_file)[0])
        check_size([file])
        labels = read_text(file).rstrip().splitlines()
        if labels and column_key(labels[0]) in KNOWN_NAMES and labels.count(labels[0]) == 1:
            del labels[0]
        for number, (row, label) in enumerate(zip_longest(rows, labels)):
            if row is None or label is None:
                count = number if row is None else number + 1 + sum(1 for _ in rows)
                raise DebiasError(
                    f"{self.origin} has {count:,} texts, and {file} has {len(labels):,} labels. "
                    "They must have one line each for every text."
                )
            yield Row(row.where, row.values | {"label": label.strip().strip('"')})

    def text(self, row: Row) -> str:
        return _joined(self.text_cells(row), row.where)

    def text_cells(self, row: Row) -> list[str]:
        parts = []
        for column in self.text_columns:
            value = row.values.get(column)
            if isinstance(value, list | dict | bytes):
                raise DebiasError(
                    f"{row.where}: {column!r} holds a {type(value).__name__}, not a text."
                )
            parts.append("" if is_blank(value) else str(value))
        if SPILLED in row.values:
            last, cells = row.values[SPILLED]
            if last == self.text_columns[-1] and not is_blank(cells[0]):
                self.notes["had text in unnamed columns, which is joined to the rest"] += 1
                spilled = [str(cell) for cell in cells if not is_blank(cell)]
                parts[-1] = self.reading.separator.join([parts[-1], *spilled])
            else:
                self.notes["have cells in unnamed columns, which are not read"] += 1
        return parts

    def without_marks(self, row: Row, columns: list[str]) -> Row:
        """Each of these cells that only says "no value" is left out."""
        marks = {c: row.values[c] for c in columns if self.columns.is_missing(c, row.values.get(c))}
        self.notes.update(
            f"have {v!r} in {c!r}, which is read as no value" for c, v in marks.items()
        )
        return row._replace(values={c: v for c, v in row.values.items() if c not in marks})

    def label_reader(self, columns: list[str]) -> Callable[[Row], Cell | None]:
        if len(columns) == 1:
            return partial(read_cell, column=columns[0])
        names = {column: self.reading.spellings.get(column, column) for column in columns}
        # In a column that only ever says yes, a blank says no.
        blank = {c: None if 0 in map(degree, self.columns.values[c]) else 0 for c in columns}

        def read(row: Row) -> Cell | None:
            known = [c for c in columns if c in row.values or not self.columns.is_table]
            cells = {c: blank[c] if is_blank(v := row.values.get(c)) else v for c in known}
            return scores_cell(row, {names[c]: v for c, v in cells.items() if v is not None})

        def read_names(row: Row) -> Cell | None:
            found = tuple(label_name(v) for c in columns if not is_blank(v := row.values.get(c)))
            return Cell("list", found) if found else None

        flags = all(degree(v) is not None for c in columns for v in self.columns.values[c])
        return read if flags else read_names

    def report(self) -> None:
        for cause, count in (+self.reading.skipped).items():
            logger.warning("%s: skipped %d row(s): %s.", self.origin, count, cause)
        for note, count in self.notes.items():
            logger.warning("%s: %d row(s) %s.", self.origin, count, note)


def _joined(cells: list[str], where: str) -> str:
    return clean_text(" ".join(cell.strip() for cell in cells), where)


def _quoted(columns: list[str]) -> str:
    return " and ".join(map(repr, columns))


def read_texts(path: Any, layout: Layout) -> Iterator[str]:
    """Stream the texts. A blank one is kept, so that results line up with the rows."""
    rows = Rows(path, layout, "The data", held=False)
    logger.info("%s: text from %s.", rows.origin, _quoted(rows.text_columns))

    def texts() -> Iterator[str]:
        yield from map(rows.text, rows.rows)
        rows.report()

    return texts()


def read_records(
    path: Any,
    layout: Layout,
    needs_groups: bool = True,
    labels: bool | None = True,
    name: str = "The data",
) -> list[Record]:
    """All the rows of a path, or of Python data. With `labels` None, they are optional."""
    rows = Rows(path, layout, name, held=True)
    origin, texts = rows.origin, rows.text_columns
    groups = list(dict.fromkeys(map(column_key, filter(None, listed(layout.group_column)))))
    if needs_groups:
        rows.columns.named(groups, "group_column")
    columns = [] if labels is False else rows.columns.labels(layout.label_column, texts + groups)
    if labels and not columns:
        raise NoLabels(
            f"{origin}: found no labels in its columns, {_quoted(list(rows.columns.values))}. "
            "Name one as `label_column`, or give `separator` or `labels_file`. `audit` and "
            "`correct` need no labels."
        )
    if both := set(columns) & set(texts):
        raise DebiasError(
            f"{origin}: the column {both.pop()!r} cannot be both the text and the label."
        )
    records = _label(rows, columns, groups)
    if labels is None and columns and not records:
        rows.reading.skipped.clear()
        records = _label(rows, columns := [], groups)
    source = f"labels from {_quoted(columns)}" if columns else "no labels"
    logger.info("%s: %d rows, text from %s, %s.", origin, len(records), _quoted(texts), source)
    counts = Counter(label for record in records for label in record.positives)
    if counts:
        shown = ", ".join(f"{label} {n:,}" for label, n in counts.most_common(LISTED_LABELS))
        more = f" and {len(counts) - LISTED_LABELS} more" * (len(counts) > LISTED_LABELS)
        logger.info("Labels: %s%s.", shown, more)
    rows.report()
    if not records:
        label = f" and a label in {_quoted(columns)}" * bool(columns)
        raise DebiasError(f"{origin} has no row with a text in {_quoted(texts)}{label}.")
    return records


def _membership(row: Row, groups: list[str]) -> Membership:
    cells = {
        column: label_name(check_name(str(value), row.where, "group"))
        for column in groups
        if not is_blank(value := row.values.get(column))
    }
    return (cells or None) if len(groups) > 1 else next(iter(cells.values()), None)


def _label(rows: Rows, columns: list[str], groups: list[str]) -> list[Record]:
    read = rows.label_reader(columns) if columns else lambda row: Cell("list", ())
    cells: dict[Cell, tuple[Cell, str]] = {}
    first_skipped: dict[str, str] = {}
    found, spilled, used = [], [], {*columns, SPILLED}
    # The halves of a pair are kept apart too, to see whether one is enough for the label.
    is_pair = len(rows.text_columns) == 2 and not any(map(is_title, rows.text_columns))
    if not is_pair:
        used |= set(rows.text_columns)
    for row in rows.rows:
        row = rows.without_marks(row, [*columns, *groups])
        parts = rows.text_cells(row)
        text, cell = _joined(parts, row.where), read(row)
        if cell is None or not text:
            cause = "no label" if text else "no text"
            first = first_skipped.setdefault(cause, row.where.rpartition(", ")[2])
            rows.reading.skipped[f"{cause}, first at {first}"] += 1
            continue
        member = _membership(row, groups)
        cell = cells.setdefault(cell, (cell, row.where))[0]
        others = {name: value for name, value in row.values.items() if name not in used} or None
        record = Record(
            text,
            {},
            True,
            member,
            _split(row),
            row.where,
            None,
            " ".join(parts),
            others,
            halves=parts if is_pair else None,
        )
        found.append((cell, record))
        if SPILLED in row.values and row.values[SPILLED][0] in columns:
            spilled.append((row.where, [c for c in row.values[SPILLED][1] if not is_blank(c)][-1]))
    for where, last in spilled:
        if Cell("name", str(last).strip()) in cells:
            raise DebiasError(
                f"{where}: the label {last!r} is in an unnamed column, so the text seems to have "
                "pushed it along. Put quotes around a text that holds the separator."
            )
    meanings = interpret(rows.origin, dict(cells.values()), rows.layout)
    return [replace(record, **meanings[cell]._asdict()) for cell, record in found]


def clean_text(text: str, where: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").strip()
    if len(text) > MAX_TEXT_LENGTH:
        raise DebiasError(
            f"{where}: the text has {len(text):,} characters, and the limit is "
            f"{MAX_TEXT_LENGTH:,}. Shorten or split it."
        )
    return encodable(text)


def _split(row: Row) -> str | None:
    value = row.values.get(SPLIT_NAME)
    if is_blank(value):
        return None
    if column_key(value) not in SPLIT_NAMES:
        raise DebiasError(
            f"{row.where}: the split is {value!r}. Use train, dev or test, or rename the column."
        )
    return SPLIT_NAMES[column_key(value)]
