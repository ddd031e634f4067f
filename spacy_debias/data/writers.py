"""Writes rows to a file of the type that its ending names."""

import codecs
import csv
import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import DebiasError
from ..extras import require
from ..progress import logger
from .files import open_bytes, suffix_of
from .formulas import escape
from .rows import UNREADABLE
from .source import LineForm, ReadState
from .text_files import usual_separator

# Excel's own limit. openpyxl would cut a longer text without a word.
MAX_CELL_CHARACTERS = 32_767


class CellValues(NamedTuple):
    """One row. A name may be missing, or be there twice."""

    names: list[Any]
    values: list[Any]

    def as_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for number, (name, value) in enumerate(zip(*self), 1):
            key = "" if name is None else str(name)
            found[f"{key or 'column'} {number}" if key in found or name is None else key] = value
        return found


def check_writable(path: Path) -> None:
    suffix = suffix_of(path)
    packed = path.suffix.lower() == ".gz" and suffix in (".xlsx", ".parquet")
    if packed or suffix in (*UNREADABLE, ".xlsm", ".spacy"):
        raise DebiasError(
            f"{path} is not of a type that can be written. Let `output` end in one of: .csv, .tsv, "
            f".txt, {', '.join(WRITERS)}."
        )


def write_rows(path: Path, rows: Iterable[CellValues], source: ReadState) -> int:
    """A text file that has the type of the `source` gets its form too. Returns the rows' number."""
    check_writable(path)
    count = 0

    def counted() -> Iterator[CellValues]:
        nonlocal count
        for row in rows:
            count += 1
            yield row

    WRITERS.get(suffix_of(path), _write_text)(path, counted(), source)
    return count


def _open(path: Path, encoding: str = "utf-8") -> IO[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "wt", encoding=encoding, newline="")


def _write_json_lines(path: Path, rows: Iterator[CellValues], source: ReadState) -> None:
    with _open(path) as file:
        file.writelines(_json(row.as_dict()) + "\n" for row in rows)


def _write_json(path: Path, rows: Iterator[CellValues], source: ReadState) -> None:
    with _open(path) as file:
        file.write("[")
        file.writelines("," * bool(i) + "\n" + _json(row.as_dict()) for i, row in enumerate(rows))
        file.write("\n]\n")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _as_table(rows: Iterator[CellValues], source: ReadState) -> Iterator[list[Any]]:
    """The header, if there is one, and each row's cells. A list or a mapping becomes JSON."""
    if source.keys:
        yield from [source.header] if source.header else []
        yield from (row.values for row in rows)
        return
    # Any object may bring a new column, so the header is known only at the end.
    objects = [row.as_dict() for row in rows]
    names = list(dict.fromkeys(name for entry in objects for name in entry))
    yield names
    for cells in ([entry.get(name) for name in names] for entry in objects):
        yield [_json(cell) if isinstance(cell, list | dict) else cell for cell in cells]


def _write_text(path: Path, rows: Iterator[CellValues], source: ReadState) -> None:
    alike = source.line_form is not None and suffix_of(path) == suffix_of(source.path)
    form, separator = LineForm.QUOTED, "\t" if suffix_of(path) == ".txt" else usual_separator(path)
    if alike and source.line_form:
        form, separator = source.line_form, source.separator
    with _open(path, "utf-8-sig" if alike and _needs_mark(source) else "utf-8") as file:
        if form is LineForm.FASTTEXT:
            for text, labels in (row.values for row in rows):
                file.write("".join(f"__label__{label} " for label in labels or ()) + text + "\n")
            return
        writer = csv.writer(file, delimiter=separator[0], lineterminator="\n")
        table = _as_table(rows, source)
        # What was a formula in a text file stays one. Any other text must not become one.
        for cells in table if source.line_form else _escaped(table, path):
            plain = ["" if cell is None else str(cell) for cell in cells]
            if form is LineForm.UNQUOTED or (separator == "\t" and all(map(_is_bare, plain))):
                file.write(separator.join(plain) + "\n")
            else:
                writer.writerow(plain)


def _is_bare(cell: str) -> bool:
    """Many readers of tab-separated files know no quoting, so it is used only where it must be."""
    return not cell.startswith('"') and not set(cell) & set("\t\r\n")


def _needs_mark(source: ReadState) -> bool:
    """Excel reads UTF-8 only after a byte order mark, and a file in another encoding is Excel's."""
    with open_bytes(source.path) as file:
        return source.encoding != "utf-8" or file.read(3) == codecs.BOM_UTF8


def _escaped(table: Iterator[list[Any]], path: Path) -> Iterator[list[Any]]:
    count = 0
    for cells in table:
        safe = [escape(cell) if isinstance(cell, str) else cell for cell in cells]
        count += sum(isinstance(old, str) and old != new for old, new in zip(cells, safe))
        yield safe
    if count:
        logger.warning(
            "%s: %d cell(s) begin as a formula does, and got an apostrophe to stay text in a "
            "spreadsheet. A .jsonl or .xlsx file needs none.",
            *(path.name, count),
        )


def _write_workbook(path: Path, rows: Iterator[CellValues], source: ReadState) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(text) > MAX_CELL_CHARACTERS:
            raise DebiasError(
                f"A cell has {len(text):,} characters, and a workbook's limit is "
                f"{MAX_CELL_CHARACTERS:,}. Let `output` end in .csv or .jsonl."
            )
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    try:
        for cells in _as_table(rows, source):
            sheet.append(list(map(as_cell, cells)))
    finally:
        book.save(path)


def _write_parquet(path: Path, rows: Iterator[CellValues], source: ReadState) -> None:
    pyarrow = require("pyarrow", "A Parquet file")
    from pyarrow.parquet import write_table

    objects = [row.as_dict() for row in rows]
    try:
        write_table(pyarrow.Table.from_struct_array(pyarrow.array(objects)), path)
    except pyarrow.ArrowException as error:
        raise DebiasError(
            f"A column is not of one type, as Parquet needs ({error}). Let `output` end in .jsonl."
        ) from None


WRITERS: dict[str, Callable[[Path, Iterator[CellValues], ReadState], None]] = {
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".json": _write_json,
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
