"""Rows of cells as rows with column names: which is the header, and which are not data."""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ..errors import DebiasError
from ..progress import logger
from .source import SPILLED, ReadState, Row, column_key, is_blank, peek

Line = tuple[int, list[Any]]
# A header is looked for in this many filled rows at the top, and a total in this many at the end.
HEADER_ROWS, FOOTER_ROWS = 30, 3
NUMBER = re.compile(r"\s*[-+]?\d[\d.,\s]*%?\s*")
TOTAL = re.compile(
    r"(grand |sub)?(totals?|sum|count|totale|totaal|gesamt\w*|summe|suma|somme"
    r"|итого|合计|总计|合計)"
    r"( (rows|count|général|general|geral))?[\s:=\d]*"
)


def name_rows(reading: ReadState, lines: Iterable[Line], unit: str) -> Iterator[Row]:
    """Rows under a header, which a title may precede. With no header, columns are numbered."""
    top, rest = peek(_filled(reading, lines))
    if not top:
        return
    rows = [cells for _, cells in top]
    first = _first_row(rows[:HEADER_ROWS], reading.known)
    headed = reading.layout.header
    if headed is None:
        headed = is_header(rows[first], rows[first + 1 :], reading.known)
    if not headed:
        logger.info(
            "%s has no header, so its columns are numbered. `header` overrules that.", reading.path
        )
        first = 0 if reading.layout.header is False else first
    elif unit == "line" and _has_row_names(rows[first], rows[first + 1 :]):
        rows[first] = ["", *rows[first]]
    width = len(rows[first]) if unit == "line" else max(map(len, rows))
    numbers = list(map(str, range(1, width + 1)))
    header = _names(reading, rows[first], rows[first + 1 :]) if headed else numbers
    reading.skipped["above the header" if headed else "above the table"] += first
    reading.keys, reading.header = header, rows[first] if headed else None
    named = max((i + 1 for i, name in enumerate(header) if name), default=0)
    needed = max((i + 1 for i, name in enumerate(header) if name in reading.known), default=0)
    repeat = list(map(_key, reading.header or ()))
    for number, cells in _without_total(reading, islice(rest, first + headed, None)):
        where = f"{reading.path}, {unit} {number}"
        if _repeats(cells, repeat):
            reading.skipped["repeating the header"] += 1
            continue
        extra = not all(map(is_blank, cells[len(header) :]))
        if unit == "line" and (extra or len(cells) < max(needed, min(2, named))):
            raise DebiasError(
                f"{where}: the row has {len(cells)} cell(s), and the "
                f"{'header' if headed else 'first row'} has {len(header)}. Put quotes around a "
                "text that holds the separator or a line break, remove the row, or give "
                "`separator`."
            )
        values = {name: cell for name, cell in zip(header, chain(cells, [None] * named)) if name}
        if not all(map(is_blank, cells[named:])):
            values[SPILLED] = header[named - 1], cells[named:]
        yield Row(where, values, cells)


def _has_row_names(header: list[Any], below: list[list[Any]]) -> bool:
    """R begins each row with a name of its own, for which the header has no cell."""
    names = {cells[0] for cells in below if len(cells) == len(header) + 1 and " " not in cells[0]}
    return len(names) == len(below) > 1


def _key(cell: Any) -> str:
    return "" if cell is None else column_key(cell)


def _repeats(cells: list[Any], header: list[str]) -> bool:
    return len(header) > 1 and all(_key(cell) == key for cell, key in zip(cells, header))


def _filled(reading: ReadState, lines: Iterable[Line]) -> Iterator[Line]:
    for number, cells in lines:
        if all(map(is_blank, cells)):
            reading.skipped["empty"] += 1
        else:
            yield number, cells


def _first_row(rows: list[list[Any]], known: Collection[str]) -> int:
    """The first row with the most known column names, or else the first as full as most."""
    sizes = [sum(not is_blank(cell) for cell in cells) for cells in rows]
    usual = sorted(sizes)[len(sizes) // 2]
    full = next(i for i, size in enumerate(sizes) if size >= min(usual, 2) and 2 * size > usual)
    named = [sum(column_key(cell) in known for cell in cells) for cells in rows]
    best = named.index(max(named))
    return best if named[best] >= 2 or (named[best] and best < full and sizes[best] > 1) else full


def is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) or bool(NUMBER.fullmatch(str(cell)))


def is_header(row: list[Any], below: list[list[Any]], known: Collection[str]) -> bool:
    """A header is unlike the rows below: its cells neither recur there, nor are they sentences."""
    keys = list(map(_key, row))
    others = [cells for cells in below if not _repeats(cells, keys)]
    columns = [[_key(cells[i]) for cells in others if i < len(cells)] for i in range(len(row))]
    recurs = [bool(key) and key in column for key, column in zip(keys, columns)]
    if any(key in known and (len(row) == 1 or not again) for key, again in zip(keys, recurs)):
        return True
    filled = [key for key in keys if key]
    if len(filled) == 1 and len(row) == 1:
        wordy = sum(" " in text for text in columns[0]) > len(others) / 2
        names_texts = len(words := re.split(r"[ _]", filled[0])) < 4 and words[-1] in known
        return names_texts or (wordy and filled[0].isidentifier())
    if len(filled) > 1 and filled == list(map(str, range(len(filled)))):
        return True  # What pandas writes for columns that have no names.
    sentence = any(key.count(" ") > 1 and key[-1] in ".!。" or len(key) > 150 for key in filled)
    return not (any(recurs) or sentence or any(map(is_number, filled)))


def _names(reading: ReadState, row: list[Any], below: list[list[Any]]) -> list[str]:
    """A column that the header leaves unnamed gets its number, if a named one follows it."""
    header = list(map(_key, row))
    reading.spellings.update((key, str(cell).strip()) for key, cell in zip(header, row))
    for name, count in Counter(filter(None, header)).items():
        if count > 1 and name in reading.known:
            raise DebiasError(
                f"{reading.path} has {count} columns named {name!r}. Rename all but one."
            )
    for i, name in enumerate(header):
        used = any(not is_blank(cells[i]) for cells in below if i < len(cells))
        if not name and used and any(header[i:]):
            header[i] = f"column {i + 1}"
    return header


def _without_total(reading: ReadState, lines: Iterable[Line]) -> Iterator[Line]:
    last: deque[Line] = deque()
    for line in lines:
        last.append(line)
        if len(last) > FOOTER_ROWS:
            yield last.popleft()
    for number, cells in last:
        words = [column_key(cell) for cell in cells if not (is_blank(cell) or is_number(cell))]
        if len(cells) > 1 and words and all(map(TOTAL.fullmatch, words)):
            reading.skipped[f"a total, at row {number}"] += 1
        else:
            yield number, cells
