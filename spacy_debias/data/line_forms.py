"""What a text file's first lines show about where its texts end and its labels begin.

A sniffer finds the separator of a table. It cannot say whether the file is a table at all, since
prose has commas too. That takes what this product knows: column names, and what labels look like.
"""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

from .source import column_key
from .tables import HEADER_ROWS, is_header

SEPARATORS = ("\t", ",", ";", "|")
# What people put between a text and its label, the least likely to be in the text first.
LABEL_MARKS = ("\t", "|||", ":::", "::", "@", "|", "#", ";", "=>", "->", "~", "^", ",", " ")
# One word that does not end a clause, or up to four plain ones.
LABEL = re.compile(r'[^\s"]{0,39}[^\s".!?,;:。]|(?:\w[\w&/-]* ){1,3}[\w&/-]+')
# Beside a plain space, only a number or a code such as "NUM:date" can be told from a word.
CODE = re.compile(r"[-+]?\d{1,2}|[A-Za-z]+[:_]\w+")
QUOTED = re.compile(r'\s*"(?:[^"]|"")*"\s*')
# R writes its header so.
SPACED_NAMES = re.compile(r'"[^"]+"( "[^"]+")+')
# The sniffer is slow, and gets this many lines, cut to this length.
SNIFFED_LINES, SNIFFED_CHARACTERS = 100, 5000

Splitter = Callable[[str], list[str]]


def _cells(lines: Iterable[str], sign: str) -> list[list[str]]:
    if len(sign) > 1:
        return [line.split(sign) for line in lines]
    return list(csv.reader((f"{line}\n" for line in lines), delimiter=sign, skipinitialspace=True))


def header_separator(lines: list[str], known: Collection[str], signs: Sequence[str]) -> str | None:
    """The sign that cuts a line near the top into column names, one of which is known."""
    if len(signs) > 1 and SPACED_NAMES.fullmatch(lines[0]):
        return " "
    for number, line in enumerate(lines[:HEADER_ROWS]):
        for sign in signs:
            (cells,) = _cells([line[:SNIFFED_CHARACTERS]], sign)
            # Further down, or in prose, one word such as "review" may be no more than a word.
            needed = 2 if f"{sign} " in line or number > 0 else 1
            named = len(cells) > 1 and sum(column_key(cell) in known for cell in cells) >= needed
            if named and is_header(cells, _cells(lines[number + 1 :], sign), known):
                return sign
    return None


def is_punctuation(lines: list[str], sign: str) -> bool:
    """Whether it stands as in prose: "Well, so", "1,000", "thanks @anna" or "what a day #tired"."""
    if sign in ("@", "#"):
        return all(re.search(rf"(^| ){sign}\S", line) for line in lines if sign in line)
    unspaced = rf"{sign}(?!\s|\d\d\d\b|$)|\D{sign}\d"
    # After a number or a quoted cell, or before a last word or number that is no part of the text.
    odd = rf'{unspaced}|^\d+{sign}\D|" ?{sign}|[.!?]{sign} \S+$|{sign} \d+$'
    return sign in (",", ";") and 2 * sum(bool(re.search(odd, x)) for x in lines) <= len(lines)


def label_splitter(
    lines: list[str], mark: str, all_lines: Callable[[], Iterable[str]] = list
) -> Splitter | None:
    """If each line is an unquoted text and one of a few labels, what cuts it in two.

    `lines` are the first ones. Where they all have one label, `all_lines` may show a second.
    """
    marked, shape = [line for line in lines if mark in line], CODE if mark == " " else LABEL
    # A few broken lines must get an error of their own, and not change how the file is read.
    if len(marked) < 0.95 * len(lines) or (mark in SEPARATORS and _is_table(lines, mark)):
        return None
    splitters: list[Splitter] = [lambda x: x.split(mark, 1), lambda x: x.rsplit(mark, 1)]
    for place in (1, 0):
        labels = {splitters[place](line)[place].strip() for line in marked}
        if len(labels) == 1 and all(map(shape.fullmatch, labels)):
            later = (splitters[place](x)[place].strip() for x in all_lines() if mark in x)
            labels.update(islice((label for label in later if label not in labels), 1))
        if 1 < len(labels) <= max(2, len(marked) / 3) and all(map(shape.fullmatch, labels)):
            return splitters[place]
    return None


def _is_table(lines: list[str], sign: str) -> bool:
    widths = list(map(len, _cells(lines, sign)))
    ends = (part for line in lines for part in (*line.split(sign, 1), *line.rsplit(sign, 1)))
    quoted = len(widths) < len(lines) or (sign != "\t" and any(map(QUOTED.fullmatch, ends)))
    return quoted or len(set(widths)) == 1 or min(widths) > 2


def table_separator(lines: list[str], signs: Sequence[str]) -> str | None:
    """Of the signs that are between cells on nearly every line, the one that a sniffer prefers."""
    from clevercsv import Detector

    def cuts(sign: str) -> bool:
        widths = list(map(len, _cells(lines, sign)))
        title_lines = 2 * (len(widths) > 5)
        return sum(width > 1 for width in widths) > 0.8 * len(widths) - title_lines

    lines = [line[:SNIFFED_CHARACTERS].replace("\0", "") for line in lines[:SNIFFED_LINES]]
    if len(signs := [sign for sign in signs if sign in SEPARATORS and cuts(sign)]) > 1:
        dialect = Detector().detect("\n".join(lines), delimiters=signs)
        signs.sort(key=lambda sign: sign not in ("\t", dialect and dialect.delimiter))
    return next(iter(signs), None)
