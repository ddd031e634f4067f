"""Text files with a row on each line: tables, labelled lines, and plain texts."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path

from ..errors import DebiasError
from ..progress import logger
from . import line_forms as forms
from .files import MAX_LINE_LENGTH, find_encoding, read_lines, suffix_of
from .source import LineForm, ReadState, Row, column_key, peek
from .tables import Line, is_header, name_rows

# Excel writes and obeys this line at the top of a file.
DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\s*$', re.IGNORECASE)
FASTTEXT = re.compile(r"(?:^|\s)__label__(\S+)")


def read_text_file(reading: ReadState) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_LENGTH)
    reading.encoding = find_encoding([reading.path], reading.layout.encoding)
    reading.line_form = LineForm.UNQUOTED
    sample = [line for line in peek(_lines(reading))[0] if line.strip()]
    given = {"tab": "\t", "\\t": "\t"}.get(str(reading.layout.separator), reading.layout.separator)
    only_texts = reading.layout.labels_file and _is_plain(reading)
    if not sample or given == "none" or (not given and (only_texts or _is_name(reading, sample))):
        return _plain(reading, sample)
    if declared := DECLARATION.match(sample[0]):
        reading.separator = given or declared[1]
        return name_rows(reading, islice(_parse(reading, reading.separator), 1, None), "line")
    if not given and 2 * sum(bool(FASTTEXT.search(line)) for line in sample) > len(sample):
        return _fasttext(reading)
    return _separated(reading, sample, given) or _plain(reading, sample)


def _separated(reading: ReadState, sample: list[str], given: str | None) -> Iterator[Row] | None:
    """A table, or unquoted texts with a label at one end. None if the lines are whole texts."""
    sign = forms.header_separator(sample, reading.known, [given] if given else forms.SEPARATORS)
    marks = (
        [given] if given else [x for x in forms.LABEL_MARKS if not forms.is_punctuation(sample, x)]
    )
    for mark in () if sign else marks:
        if split := forms.label_splitter(sample, mark, partial(_lines, reading)):
            logger.warning(
                "%s has %r between each text and its label. `separator` overrules that.",
                *(reading.path, mark),
            )
            reading.separator = mark
            return name_rows(reading, enumerate(map(split, _lines(reading)), 1), "line")
    if not (sign := sign or given or forms.table_separator(sample, marks)):
        if forms.label_splitter(sample, ", ") or forms.label_splitter(sample, ": "):
            logger.warning(
                "%s: each line is read as one text. If a label stands beside its comma or colon, "
                "give that sign as `separator`.",
                reading.path,
            )
        return None
    reading.separator = sign
    return name_rows(reading, _parse(reading, sign), "line")


def _lines(reading: ReadState) -> Iterator[str]:
    return (line.rstrip("\r\n") for line in read_lines(reading.path, reading.encoding))


def _is_name(reading: ReadState, sample: list[str]) -> bool:
    """Whether the first line is the header of a single column."""
    return column_key(sample[0].strip('"')) in reading.known


def usual_separator(path: Path) -> str:
    return "\t" if suffix_of(path) in (".tsv", ".tab") else ","


def _is_plain(reading: ReadState) -> bool:
    return suffix_of(reading.path) not in (".csv", ".tsv", ".tab")


def _parse(reading: ReadState, sign: str) -> Iterator[Line]:
    """Each row, with the number of the line that it starts on."""
    if len(sign) > 1 or (sign == "\t" and not _tabs_use_quotes(_lines(reading))):
        yield from enumerate((line.split(sign) for line in _lines(reading)), 1)
        return
    reading.line_form, start = LineForm.QUOTED, 1
    # Under a header that ends in unnamed columns, a space after a comma may belong to a text.
    spills = next(_lines(reading), "").endswith(sign)
    lines = _with_standard_quotes(reading, re.escape(sign))
    reader = csv.reader(lines, delimiter=sign, strict=True, skipinitialspace=not spills)
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise DebiasError(
            f"{reading.path}, line {start}: a quotation mark is not closed, or is out of place "
            f'({error}). Inside a quoted cell, write each " as "".'
        ) from None


def _with_standard_quotes(reading: ReadState, sign: str) -> Iterator[str]:
    """People put a space after a closing quote, and Spark and R a backslash before inner ones."""
    padding = re.compile(rf'(?<!")((?:"")*") +(?={sign}|\r?\n?$)')
    inner = re.compile(rf'(^|{sign})"[^"]*\\"(?! *({sign}|$)|")')
    backslashes = any('\\"' in line and inner.search(line) for line in _lines(reading))
    for line in read_lines(reading.path, reading.encoding):
        if backslashes:
            line = re.sub(r'\\(\\(?=")|")', lambda found: found[1].replace('"', '""'), line)
        yield padding.sub(r"\1", line) if '" ' in line and sign != r"\ " else line


def _tabs_use_quotes(lines: Iterable[str]) -> bool:
    """Many TSV files have no quoting, and there a quote that opens a text would swallow rows."""
    widths, rows, whole, stray, doubled = set(), 0, 0, False, False
    for line in dropwhile(lambda line: "\t" not in line, filter(str.strip, lines)):
        widths.add(line.count("\t"))
        rows += 1
        for cell in (cell for cell in line.split("\t") if cell.startswith('"')):
            closed = bool(forms.QUOTED.fullmatch(cell))
            whole, stray = whole + closed, stray or not closed
            doubled |= closed and '""' in cell[1:-1]
    return not stray or len(widths) > 1 or doubled or 2 * whole > rows


def _fasttext(reading: ReadState) -> Iterator[Row]:
    reading.line_form = LineForm.FASTTEXT
    for number, line in enumerate(_lines(reading), 1):
        if line.strip():
            # fastText's own scripts put " , " after the label.
            text = FASTTEXT.sub("", line).strip().removeprefix(", ")
            labels = [label.rstrip(",") for label in FASTTEXT.findall(line)]
            yield Row(f"{reading.path}, line {number}", {"text": text, "label": labels or None})


def _plain(reading: ReadState, sample: list[str]) -> Iterator[Row]:
    """One text on each line. Blank lines are kept, so that results line up with the file."""
    texts: Iterable[tuple[int, str]] = enumerate(_lines(reading), 1)
    if not _is_plain(reading) and _quotes_cells(sample):
        # A separator that no text holds, so that only the quotes are read.
        texts = ((n, "".join(cells)) for n, cells in _parse(reading, "\x1f"))
        reading.separator = usual_separator(reading.path)
    first, headed = "".join(sample[:1]).strip('"'), reading.layout.header
    if headed is None:
        below = [[line] for line in sample[1:]]
        guessed = (
            bool(first) and not _is_plain(reading) and is_header([first], below, reading.known)
        )
        headed = guessed or column_key(first) in reading.known
        if guessed and column_key(first) not in reading.known:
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
