"""Text files with a row on each line: tables, labelled lines, and plain texts."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import DebiasError
from ..progress import logger
from .files import MAX_LINE_LENGTH, find_encoding, read_lines, suffix_of
from .line_forms import (
    LABEL_MARKS,
    QUOTED,
    WEAK_MARKS,
    Splitter,
    header_separator,
    label_splitter,
    table_separator,
)
from .source import LineForm, Reading, Row, column_key, peek
from .tables import Line, is_header, name_rows

# Excel writes and obeys this line at the top of a file.
DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\s*$', re.IGNORECASE)
FASTTEXT = re.compile(r"(?:^|\s)__label__(\S+)")
Lines = Callable[[], Iterator[str]]


def read_text_file(reading: Reading) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    reading.encoding = encoding = find_encoding(reading.path, reading.layout.encoding)
    reading.line_form = LineForm.UNQUOTED

    def lines() -> Iterator[str]:
        return read_lines(reading.path, encoding)

    sample = [line.rstrip("\r\n") for line in peek(lines())[0]]
    filled = [line for line in sample if line.strip()]
    given = {"tab": "\t", "\\t": "\t"}.get(str(reading.layout.separator), reading.layout.separator)
    if (
        not filled
        or given == "none"
        or (reading.layout.labels_file and _is_plain(reading) and not given)
    ):
        return _plain(reading, lines, filled)
    if declared := DECLARATION.match(sample[0]):
        return _table(reading, lines, given or declared[1], skip=1)
    if not given and 2 * sum(bool(FASTTEXT.search(line)) for line in filled) > len(filled):
        return _fasttext(reading, lines)
    if separator := header_separator(filled, reading.known, given):
        return _table(reading, lines, separator)
    for mark in [given] if given else LABEL_MARKS:
        if split := label_splitter(filled, mark):
            return _labelled(reading, lines, mark, split)
    if separator := given or table_separator(sample, reading.known, usual_separator(reading.path)):
        return _table(reading, lines, separator)
    for mark in () if given else WEAK_MARKS:
        if split := label_splitter(filled, mark):
            return _labelled(reading, lines, mark, split)
    return _plain(reading, lines, filled)


def _labelled(reading: Reading, lines: Lines, mark: str, split: Splitter) -> Iterator[Row]:
    logger.warning(
        "%s has %r between each text and its label. `separator` overrules that.", reading.path, mark
    )
    reading.separator = mark
    return name_rows(
        reading, enumerate((split(line.rstrip("\r\n")) for line in lines()), 1), "line"
    )


def usual_separator(path: Path) -> str:
    return "\t" if suffix_of(path) in (".tsv", ".tab") else ","


def _is_plain(reading: Reading) -> bool:
    return suffix_of(reading.path) not in (".csv", ".tsv", ".tab")


def _table(reading: Reading, lines: Lines, separator: str, skip: int = 0) -> Iterator[Row]:
    reading.separator = separator
    if len(separator) > 1:
        cells: Iterable[Line] = enumerate((x.rstrip("\r\n").split(separator) for x in lines()), 1)
    else:
        quoted = separator != "\t" or _tabs_use_quotes(reading, lines)
        reading.line_form = LineForm.QUOTED if quoted else LineForm.UNQUOTED
        cells = _parse(reading, lines, separator, quoted)
    return name_rows(reading, islice(cells, skip, None), "line")


def _parse(reading: Reading, lines: Lines, separator: str, quoted: bool) -> Iterator[Line]:
    """Each row, with the number of the line that it starts on."""
    # Spaces after a closing quote are harmless, but the strict parser refuses them.
    padding = re.compile(rf'(?<!")((?:"")*") +(?={re.escape(separator)}|\r?\n?$)')
    unpadded = (padding.sub(r"\1", x) if quoted and '" ' in x else x for x in lines())
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    # Under a header that ends in unnamed columns, a space after a comma may belong to a text.
    spills = next(lines(), "").rstrip("\r\n").endswith(separator)
    reader = csv.reader(
        unpadded, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=not spills
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise _bad_quote(reading, start, f" ({error})") from None


def _bad_quote(reading: Reading, line: int, detail: str = "") -> DebiasError:
    return DebiasError(
        f"{reading.path}, line {line}: a quotation mark is not closed, or is out of place{detail}. "
        'Inside a quoted cell, write each " as "".'
    )


def _tabs_use_quotes(reading: Reading, lines: Lines) -> bool:
    """Many TSV files have no quoting, and there a quote that opens a text would swallow rows."""
    widths, rows, wrapped, escaped, unclosed = set(), 0, 0, False, 0
    for number, cells in _parse(reading, lines, "\t", False):
        widths.add(len(cells))
        rows += len(cells) > 1
        for cell in (cell for cell in cells if cell.startswith('"')):
            whole = bool(QUOTED.fullmatch(cell))
            wrapped, escaped = wrapped + whole, escaped or (whole and '""' in cell[1:-1])
            unclosed = unclosed or number * (not whole)
    if not unclosed:
        return True
    try:
        if sum(len(cells) > 1 for _, cells in _parse(reading, lines, "\t", True)) == rows:
            return True
    except DebiasError:
        pass
    if len(widths - {0, 1}) > 1:
        return True
    if escaped or 2 * wrapped > rows:
        raise _bad_quote(reading, unclosed)
    return False


def _fasttext(reading: Reading, lines: Lines) -> Iterator[Row]:
    reading.line_form = LineForm.FASTTEXT
    for number, line in enumerate(lines(), 1):
        if line.strip():
            # fastText's own scripts put " , " after the label.
            text = FASTTEXT.sub("", line).strip().removeprefix(", ")
            labels = [label.rstrip(",") for label in FASTTEXT.findall(line)]
            yield Row(f"{reading.path}, line {number}", {"text": text, "label": labels or None})


def _plain(reading: Reading, lines: Lines, sample: list[str]) -> Iterator[Row]:
    """One text on each line. Blank lines are kept, so that results line up with the file."""
    texts: Iterable[tuple[int, str]] = enumerate((line.rstrip("\r\n") for line in lines()), 1)
    if not _is_plain(reading) and _quotes_cells(sample):
        # A separator that no text holds, so that only the quotes are read.
        texts = ((n, "".join(cells)) for n, cells in _parse(reading, lines, "\x1f", True))
        reading.line_form, reading.separator = LineForm.QUOTED, usual_separator(reading.path)
    headed = reading.layout.header
    first = sample[0].strip('"') if sample else ""
    if headed is None:
        headed = column_key(first) in reading.known
        if (
            not headed
            and not _is_plain(reading)
            and is_header([first], [[x] for x in sample[1:]], reading.known)
        ):
            headed = True
            logger.warning(
                "%s: %r is taken as the header. `header` overrules that.", reading.path, first
            )
    name, blank = column_key(first) if headed else "text", []
    reading.keys, reading.header = [name], [first] if headed else None
    for number, text in texts:
        row = Row(f"{reading.path}, line {number}", {name: text}, [text])
        if not text.strip():
            blank += [row] * (_is_plain(reading) and not headed)
        elif headed:
            headed = False
        else:
            yield from (*blank, row)
            blank = []


def _quotes_cells(lines: list[str]) -> bool:
    """Whether quotes at the start of a line are a spreadsheet's, and not part of the texts."""
    try:
        list(csv.reader((f"{line}\n" for line in lines), delimiter="\x1f", strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) > 100  # The sample ends inside a cell.
    return True
