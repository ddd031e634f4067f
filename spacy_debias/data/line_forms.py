"""What a text file's first lines show about where its texts end and its labels begin.

A sniffer finds the separator of a table. It cannot say whether the file is a table at all, since
prose has commas too. That takes what this product knows: column names, and what labels look like.
"""

import csv
import re
from collections.abc import Callable, Collection, Iterable

from .source import column_key
from .tables import HEADER_ROWS, is_header, is_number

SEPARATORS = ("\t", ",", ";", "|")
# What people put between a text and its label, the least likely to be in the text first.
LABEL_MARKS = ("\t", "|||", ":::", "::", "@", "|", "#", ";", "=>", "->", "~", "^", ",")
# These are in ordinary prose too, and count only in a file that is no table.
WEAK_MARKS = (": ", " ")
# One word that does not end a clause, or up to four plain ones.
LABEL = re.compile(r'[^\s"]{0,39}[^\s".!?,;:。]|(?:\w[\w&/-]* ){1,3}[\w&/-]+')
# Before a plain space, only a number or a code such as "NUM:date" can be told from a first word.
CODE = re.compile(r"[-+]?\d{1,2}|[A-Za-z]+[:_]\w+")
QUOTED = re.compile(r'\s*"(?:[^"]|"")*"\s*')
# The sniffer is slow, and gets this many lines, cut to this length.
SNIFFED_LINES, SNIFFED_CHARACTERS = 100, 5000

Splitter = Callable[[str], list[str]]


def _cells(lines: Iterable[str], separator: str) -> list[list[str]]:
    if len(separator) > 1:
        return [line.split(separator) for line in lines]
    ended = (f"{line}\n" for line in lines)
    return list(csv.reader(ended, delimiter=separator, skipinitialspace=True))


def _are_labels(cells: list[str], shape: re.Pattern = LABEL) -> bool:
    distinct = {cell.strip() for cell in cells}
    return 1 < len(distinct) <= max(2, len(cells) / 3) and all(map(shape.fullmatch, distinct))


def header_separator(lines: list[str], known: Collection[str], given: str | None) -> str | None:
    """The separator that cuts a line near the top into column names, one of which is known."""
    for number, line in enumerate(lines[:HEADER_ROWS]):
        for separator in [given] if given else SEPARATORS:
            (cells,) = _cells([line[:SNIFFED_CHARACTERS]], separator)
            # Further down, or in prose, one word such as "review" may be no more than a word.
            needed = 2 if f"{separator} " in line or number > 0 else 1
            named = len(cells) > 1 and sum(column_key(cell) in known for cell in cells) >= needed
            if named and is_header(cells, _cells(lines[number + 1 :], separator), known):
                return separator
    return None


def label_splitter(lines: list[str], mark: str) -> Splitter | None:
    """If each line is an unquoted text and one of a few labels, what cuts it in two."""
    marked = [line for line in lines if mark in line]
    # A few broken lines must get an error of their own, and not change how the file is read.
    if len(marked) < 0.95 * len(lines) or (mark in SEPARATORS and _is_table(lines, mark)):
        return None
    splitters: dict[int, Splitter] = {
        1: lambda line: line.rsplit(mark, 1),
        0: lambda line: line.split(mark, 1),
    }
    for place, split in splitters.items():
        pairs = list(map(split, marked))
        # "Thanks @anna" and "What a day #tired" are whole texts.
        tags = mark in ("@", "#") and all(a[-1:] == " " and b[:1] != " " for a, b in pairs)
        if not tags and _are_labels(
            [pair[place] for pair in pairs], CODE if mark == " " else LABEL
        ):
            return split
    return None


def _is_table(lines: list[str], separator: str) -> bool:
    widths = list(map(len, _cells(lines, separator)))
    ends = (
        part for line in lines for part in (*line.split(separator, 1), *line.rsplit(separator, 1))
    )
    quoted = len(widths) < len(lines) or (separator != "\t" and any(map(QUOTED.fullmatch, ends)))
    return quoted or len(set(widths)) == 1 or min(widths) > 2


def table_separator(lines: list[str], known: Collection[str], usual: str) -> str | None:
    """The separator of a table with no known column name. `usual` is that of the file's type."""
    from clevercsv import Detector

    lines = [line[:SNIFFED_CHARACTERS] for line in lines[:SNIFFED_LINES]]
    if column_key(lines[0].strip('"')) in known:
        return None
    dialect = Detector().detect("\n".join(lines), delimiters=list(SEPARATORS))
    # The sniffer gives up on some tables whose texts hold quotes.
    candidates = filter(None, ("\t", dialect.delimiter if dialect else "", usual, ";"))
    return next((own for own in candidates if _separates_cells(lines, own)), None)


def _separates_cells(lines: list[str], separator: str) -> bool:
    """Whether the sign is between cells on nearly every line, and is no punctuation."""
    rows = [row for row in _cells(lines, separator) if any(row)]
    wide = [row for row in rows if len(row) > 1]
    title_lines = 2 * (len(rows) > 5)
    if not wide or len(wide) <= 0.8 * len(rows) - title_lines:
        return False
    firsts, lasts = ([row[place] for row in wide[1:]] for place in (0, -1))
    # Prose has a space after a comma, except inside a number.
    sign = re.escape(separator)
    unspaced = re.compile(rf'{sign}[^\s\d]|\D{sign}\d|\d{sign}\D|"{sign}')
    return (
        separator == "\t"
        or 2 * sum(bool(unspaced.search(line)) for line in lines) > len(rows)
        or _are_labels(firsts)
        or _are_labels(lasts)
        or (bool(firsts) and all(map(is_number, firsts)))
    )
