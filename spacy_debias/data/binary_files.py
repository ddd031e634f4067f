"""Workbooks, Parquet files and spaCy's DocBins."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..errors import DebiasError
from ..extras import require
from .files import open_bytes
from .objects import BATCH_ROWS, object_rows, stored_features, with_class_names
from .source import ReadState, Row, column_key, is_blank
from .tables import HEADER_ROWS, name_rows


def read_workbook(reading: ReadState) -> Iterator[Row]:
    from openpyxl import load_workbook

    with open_bytes(reading.path) as file:
        try:
            book = load_workbook(file, read_only=True, data_only=True)
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
            raise _unreadable(reading, "an xlsx workbook", error) from None
        sheet = _choose_sheet(reading, book.worksheets)
        cells = (list(map(_cell, row)) for row in sheet.iter_rows())
        yield from name_rows(reading, enumerate(cells, 1), "row")


def _cell(cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    # A formula's error, such as #N/A, is neither a text nor a label.
    if cell.data_type == "e":
        return None
    return unescape(cell.value) if isinstance(cell.value, str) else cell.value


def _choose_sheet(reading: ReadState, sheets: list[Any]) -> Any:
    def names_found(sheet: Any) -> int:
        sheet.reset_dimensions()  # Some programs record them wrongly.
        rows = list(islice(sheet.iter_rows(values_only=True), 2 * HEADER_ROWS))
        named = max((sum(column_key(c) in reading.known for c in row) for row in rows), default=0)
        return min(named, 2) if sum(not all(map(is_blank, row)) for row in rows) > 1 else -1

    found = {sheet.title: names_found(sheet) for sheet in sheets}
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    best = max(found[sheet.title] for sheet in visible)
    chosen = [sheet for sheet in visible if found[sheet.title] == best]
    if (name := reading.layout.sheet) is not None:
        chosen = [sheet for sheet in sheets if column_key(sheet.title) == column_key(name)]
    if not chosen or (len(chosen) > 1 and best >= 0):
        raise DebiasError(f"{reading.path} has the sheets {list(found)}. Name one with `sheet`.")
    return chosen[0]


def read_parquet(reading: ReadState) -> Iterator[Row]:
    pyarrow = require("pyarrow", "A Parquet file")
    from pyarrow.parquet import ParquetFile

    with open_bytes(reading.path) as file:
        try:
            table = ParquetFile(file, buffer_size=2**20)
            batches = table.iter_batches(BATCH_ROWS)
            rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
            named = with_class_names(rows, stored_features(table.schema_arrow))
            yield from object_rows(reading, enumerate(named, 1), "row")
        except (pyarrow.ArrowException, OSError) as error:
            raise _unreadable(reading, "a Parquet file", error) from None


def read_doc_bin(reading: ReadState) -> Iterator[Row]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with open_bytes(reading.path) as file:
        try:
            docs = DocBin().from_bytes(file.read()).get_docs(Vocab())
        except (ValueError, KeyError, TypeError) as error:
            raise _unreadable(reading, "a spaCy DocBin", error) from None
    return object_rows(reading, enumerate(docs, 1), "Doc")


def _unreadable(reading: ReadState, kind: str, error: Exception) -> DebiasError:
    return DebiasError(
        f"{reading.path} cannot be opened as {kind} ({type(error).__name__}). It may be damaged, "
        "protected by a password or of another type: save it again, or export it as CSV."
    )
