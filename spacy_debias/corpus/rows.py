"""Any supported file as a stream of rows that map column names to values."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import DebiasError
from .decoding import find_encoding, open_text
from .delimited import read_cells

MAX_FILE_BYTES = 2 * 2**30
# A header is looked for in this many filled rows at the top of a table.
HEADER_ROWS = 30


class Row(NamedTuple):
    """`values` are keyed by `column_key`. `where` names the file and the row, for messages."""

    where: str
    values: dict[str, Any]


def column_key(name: Any) -> str:
    """A column's name without case, stray spaces or a stray byte order mark."""
    return " ".join(str(name).replace("\ufeff", "").replace("\u200b", "").split()).casefold()


def is_blank(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())


@dataclass
class Source:
    """A file to read. `known` are column names that mark a row as the header."""

    path: Path
    encoding: str | None = None
    sheet: str | None = None
    known: Collection[str] = ()
    skipped: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Row]:
        if not self.path.is_file():
            problem = "is a folder" if self.path.is_dir() else "does not exist"
            raise DebiasError(f"{self.path} {problem}. Give the path of a data file.")
        reader = READERS.get(self.path.suffix.lower())
        if reader is None:
            raise DebiasError(
                f"{self.path} is not of a type that can be read. Save it as one of: "
                f"{', '.join(READERS)}."
            )
        return reader(self)

    def check_size(self) -> None:
        """For callers that hold the whole file in memory."""
        if self.path.is_file() and (size := self.path.stat().st_size) > MAX_FILE_BYTES:
            raise DebiasError(
                f"{self.path} is {size / 2**30:.1f} GiB, and the limit is "
                f"{MAX_FILE_BYTES // 2**30} GiB. Use a sample of it."
            )


def _table(source: Source, lines: Iterable[tuple[int, list[Any]]], unit: str) -> Iterator[Row]:
    """Rows of cells under a header, which a title may precede."""

    def filled() -> Iterator[tuple[int, list[Any]]]:
        for number, cells in lines:
            if all(map(is_blank, cells)):
                source.skipped["empty"] += 1
            else:
                yield number, cells

    rest = filled()
    top = list(islice(rest, HEADER_ROWS))
    if not top:
        return
    first = _header_row([cells for _, cells in top], source.known)
    source.skipped["above the header"] += first
    header = ["" if is_blank(cell) else column_key(cell) for cell in top[first][1]]
    for name, count in Counter(filter(None, header)).items():
        if count > 1 and name in source.known:
            raise DebiasError(
                f"{source.path} has {count} columns named {name!r}. Rename all but one."
            )
    needed = max((i + 1 for i, name in enumerate(header) if name in source.known), default=0)
    for number, cells in chain(top[first + 1 :], rest):
        where = f"{source.path}, {unit} {number}"
        if cells[:1] != [None] and [column_key(c or "") for c in cells[: len(header)]] == header:
            source.skipped["repeating the header"] += 1
            continue
        extra = not all(map(is_blank, cells[len(header) :]))
        if unit == "line" and (extra or len(cells) < max(needed, min(2, len(header)))):
            raise DebiasError(
                f"{where}: the row has {len(cells)} cell(s), and the header has {len(header)}. Put "
                "quotes around a text that holds the separator or a line break, or remove the row."
            )
        padded = chain(cells, [None] * len(header))
        yield Row(where, {name: cell for name, cell in zip(header, padded) if name})


def _header_row(rows: list[list[Any]], known: Collection[str]) -> int:
    """The first row with the most known column names, or else the first as full as most."""
    sizes = [sum(not is_blank(cell) for cell in cells) for cells in rows]
    usual = sorted(sizes)[len(sizes) // 2]
    full = next(i for i, size in enumerate(sizes) if size >= usual)
    named = [sum(column_key(cell) in known for cell in cells) for cells in rows]
    best = named.index(max(named))
    return best if named[best] >= 2 or (named[best] and best < full and sizes[best] > 1) else full


def _delimited(source: Source) -> Iterator[Row]:
    return _table(source, read_cells(source.path, source.encoding), "line")


def _workbook(source: Source) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(source.path, read_only=True, data_only=True)
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise _unreadable(source, "an xlsx workbook", error) from None
    try:
        sheet = _choose_sheet(source, book.worksheets)
        cells = ([_cell(source, cell) for cell in row] for row in sheet.iter_rows())
        yield from _table(source, enumerate(cells, 1), "row")
    finally:
        book.close()


def _cell(source: Source, cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    # A formula's error, such as #N/A, is neither a text nor a label.
    if cell.data_type == "e":
        return None
    return unescape(cell.value) if isinstance(cell.value, str) else cell.value


def _choose_sheet(source: Source, sheets: list[Any]) -> Any:
    def names_found(sheet: Any) -> int:
        sheet.reset_dimensions()  # Some programs record them wrongly.
        rows = list(islice(sheet.iter_rows(values_only=True), 2 * HEADER_ROWS))
        named = max((sum(column_key(c) in source.known for c in row) for row in rows), default=0)
        return min(named, 2) if sum(not all(map(is_blank, row)) for row in rows) > 1 else -1

    found = {sheet.title: names_found(sheet) for sheet in sheets}
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    best = max(found[sheet.title] for sheet in visible)
    chosen = [sheet for sheet in visible if found[sheet.title] == best]
    if source.sheet is not None:
        chosen = [sheet for sheet in sheets if column_key(sheet.title) == column_key(source.sheet)]
    if not chosen or (len(chosen) > 1 and best >= 0):
        raise DebiasError(f"{source.path} has the sheets {list(found)}. Name one with --sheet.")
    return chosen[0]


def _object_row(where: str, item: Any) -> Row:
    if not isinstance(item, dict):
        raise DebiasError(f'{where}: expected an object such as {{"text": ..., "label": ...}}.')
    return Row(where, {column_key(key): value for key, value in item.items()})


def _json_lines(source: Source) -> Iterator[Row]:
    with open_text(source.path, find_encoding(source.path, source.encoding)) as file:
        for number, line in enumerate(file, 1):
            if not (line := line.strip().lstrip("\ufeff")):
                source.skipped["empty"] += 1
                continue
            try:
                item = json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                raise DebiasError(
                    f"{source.path}, line {number}: this is not valid JSON "
                    f"({getattr(error, 'msg', 'it is too large or too deep')}). "
                    "Mend the line or remove it; each line must be one whole object."
                ) from None
            yield _object_row(f"{source.path}, line {number}", item)


def _json(source: Source) -> Iterator[Row]:
    """Lines of objects, a list of objects, or an object that holds one such list."""
    with open_text(source.path, find_encoding(source.path, source.encoding)) as file:
        lines = filter(None, map(str.strip, file))
        first, second = next(lines, ""), next(lines, "")
        single = not second and source.path.suffix.lower() == ".json"
        if not first or (first[0] == "{" and first[-1] not in ",[{" and not single):
            return _json_lines(source)
        source.check_size()
        file.seek(0)
        try:
            items = json.load(file, strict=False)
        except (ValueError, RecursionError) as error:
            raise DebiasError(
                f"{source.path}, line {getattr(error, 'lineno', 1)}: this is not valid JSON "
                f"({getattr(error, 'msg', 'it is too large or too deep')}). Mend it there."
            ) from None
    if isinstance(items, dict):
        lists = [v for v in items.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        is_record = any(
            isinstance(v, str) and column_key(k) in source.known for k, v in items.items()
        )
        items = lists[0] if len(lists) == 1 and not is_record else [items]
    items = items if isinstance(items, list) else [items]
    return (_object_row(f"{source.path}, item {i}", item) for i, item in enumerate(items, 1))


def _parquet(source: Source) -> Iterator[Row]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        batches = ParquetFile(source.path).iter_batches(1024)
        rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
        for number, item in enumerate(rows, 1):
            yield _object_row(f"{source.path}, row {number}", item)
    except (pyarrow.ArrowException, OSError) as error:
        raise _unreadable(source, "a Parquet file", error) from None


def _doc_bin(source: Source) -> Iterator[Row]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        docs = DocBin().from_disk(source.path).get_docs(Vocab())
    except (ValueError, KeyError, TypeError) as error:
        raise _unreadable(source, "a spaCy DocBin", error) from None
    for number, doc in enumerate(docs, 1):
        yield Row(f"{source.path}, Doc {number}", {"text": doc.text, "cats": doc.cats})


def _unreadable(source: Source, kind: str, error: Exception) -> DebiasError:
    return DebiasError(
        f"{source.path} cannot be opened as {kind} ({type(error).__name__}). It may be damaged, "
        "protected by a password or of another type: save it again, or export it as CSV."
    )


READERS: dict[str, Callable[[Source], Iterator[Row]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), _delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _json),
    **dict.fromkeys((".xlsx", ".xlsm"), _workbook),
    ".parquet": _parquet,
    ".spacy": _doc_bin,
}
