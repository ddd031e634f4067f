"""Copies a data file with its texts changed, and all its other cells as they are."""

from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..errors import DebiasError
from ..extras import require
from ..progress import logger, progress
from .files import open_bytes, suffix_of
from .reader import Rows
from .source import SPILLED, Layout, Row, column_key
from .writers import CellValues, write_rows

Change = Callable[[list[str]], list[str]]
# Texts are changed this many rows at a time, or fewer where they have this many characters.
BATCH_ROWS, BATCH_CHARACTERS = 1000, 1_000_000


def rewrite_texts(source: Path, layout: Layout, target: Path, change: Change) -> int:
    """The target's ending says what type it gets. Returns the number of rows."""
    rows = Rows(source, layout, "The data", held=False)
    logger.info("%s: text from %s.", source, " and ".join(map(repr, rows.text_columns)))
    if suffix_of(source) == suffix_of(target) == target.suffix.lower() == ".parquet":
        return _rewrite_parquet(source, rows.text_columns, target, change)
    changed = progress(_changed(rows, change), "Rewriting", None, "row")
    count = write_rows(target, changed, rows.reading)
    rows.report()
    return count


def _changed(rows: Rows, change: Change) -> Iterator[CellValues]:
    held: list[CellValues] = []
    places: list[tuple[list[Any], int]] = []
    size = 0

    def flush() -> Iterable[CellValues]:
        for (values, i), text in zip(places, change([values[i] for values, i in places])):
            values[i] = text
        return held

    for row in rows.rows:
        cells, keys = _cells(row, rows)
        held.append(cells)
        for i, value in enumerate(cells.values):
            if keys[i] in rows.text_columns and isinstance(value, list | dict | bytes):
                raise DebiasError(
                    f"{row.where}: {keys[i]!r} holds a {type(value).__name__}, not a text."
                )
            if keys[i] in rows.text_columns and isinstance(value, str):
                places.append((cells.values, i))
                size += len(value)
        if len(held) == BATCH_ROWS or size > BATCH_CHARACTERS:
            yield from flush()
            held, places, size = [], [], 0
    yield from flush()


def _cells(row: Row, rows: Rows) -> tuple[CellValues, list[str]]:
    """The row as it was saved, and the `column_key` of each cell."""
    reading = rows.reading
    if not isinstance(row.saved, list):
        saved = row.values if row.saved is None else row.saved
        return CellValues(list(saved), list(saved.values())), list(map(column_key, saved))
    # A cell beyond the named columns belongs to the last of them.
    last = row.values[SPILLED][0] if SPILLED in row.values else ""
    pairs = list(zip_longest(reading.keys, row.saved))
    names = list(reading.header or reading.keys) + [None] * len(pairs)
    return CellValues(names[: len(pairs)], [cell for _, cell in pairs]), [
        key or last for key, _ in pairs
    ]


def _rewrite_parquet(source: Path, columns: list[str], target: Path, change: Change) -> int:
    """Column by column, so that each keeps its type, and `datasets` its class names."""
    pyarrow = require("pyarrow", "A Parquet file")
    from pyarrow.parquet import ParquetFile, ParquetWriter

    with open_bytes(source) as file:
        table = ParquetFile(file)
        with ParquetWriter(target, table.schema_arrow) as writer:
            for batch in table.iter_batches(BATCH_ROWS):
                for i, field in enumerate(batch.schema):
                    if column_key(field.name) in columns:
                        cells = batch.column(i).to_pylist()
                        texts = iter(change([cell for cell in cells if isinstance(cell, str)]))
                        cells = [next(texts) if isinstance(cell, str) else cell for cell in cells]
                        batch = batch.set_column(i, field, pyarrow.array(cells, field.type))
                writer.write_batch(batch)
        return table.metadata.num_rows
