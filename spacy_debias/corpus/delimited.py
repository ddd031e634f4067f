"""CSV and TSV files as rows of cells, whatever their separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import DebiasError
from .decoding import find_encoding, open_text

SEPARATORS = "\t,;|"
SAMPLE_ROWS = 200
# Excel writes and obeys this line at the top of a file.
DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\s*$', re.IGNORECASE)
Line = tuple[int, list[str]]


def read_cells(path: Path, encoding: str | None) -> Iterator[Line]:
    """Each row, with the number of the line that it starts on."""
    csv.field_size_limit(2**31 - 1)
    encoding = find_encoding(path, encoding)
    with open_text(path, encoding) as file:
        declared = DECLARATION.match(file.readline(100))
    separator = declared[1] if declared else _find_separator(path, encoding)
    quoted = separator != "\t" or _tabs_use_quotes(path, encoding)
    return islice(_parse(path, encoding, separator, quoted), bool(declared), None)


def _parse(path: Path, encoding: str, separator: str, quoted: bool) -> Iterator[Line]:
    with open_text(path, encoding) as file:
        # Spaces after a closing quote are harmless, but the strict parser refuses them.
        padding = re.compile(rf'(?<!")((?:"")*") +(?={re.escape(separator)}|\r?\n?$)')
        lines = (_unpad(line, padding) for line in file) if quoted else file
        quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        reader = csv.reader(
            lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
        )
        start = 1
        try:
            for cells in reader:
                yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise DebiasError(
                f"{path}, line {start}: a quotation mark is not closed, or is out of place "
                f'({error}). Inside a quoted cell, write each " as "".'
            ) from None


def _unpad(line: str, padding: re.Pattern) -> str:
    return padding.sub(r"\1", line) if '" ' in line else line


def _find_separator(path: Path, encoding: str) -> str:
    """The one that cuts the most rows into the same number of cells, two or more."""

    def regularity(separator: str) -> float:
        with open_text(path, encoding) as file:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
            rows = list(islice((row for row in reader if any(row)), SAMPLE_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        # A header has the separator too, and is free of the prose that gives commas a false lead.
        headed = any(len(row) == width and max(map(len, row)) < 40 for row in rows[:10])
        return count / max(len(rows), 1) + headed

    usual = "\t" if path.suffix.lower() in (".tsv", ".tab") else ","
    return max(SEPARATORS, key=lambda separator: (regularity(separator), separator == usual))


def _tabs_use_quotes(path: Path, encoding: str) -> bool:
    """Many TSV files have no quoting, and a quote that opens a text would swallow rows."""
    plain = [len(cells) for _, cells in _parse(path, encoding, "\t", False) if len(cells) > 1]
    try:
        quoted = sum(len(cells) > 1 for _, cells in _parse(path, encoding, "\t", True))
    except DebiasError:
        return len(set(plain)) > 1
    return quoted == len(plain) or len(set(plain)) > 1
