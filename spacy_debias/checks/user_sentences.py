"""Reads the user's own templates and pairs of sentences."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..data.files import check_size, read_text, suffix_of
from ..data.objects import has_columns
from ..data.reader import clean_text
from ..data.rows import READERS, is_path, read_rows
from ..data.source import SPILLED, Layout, ReadState, is_blank
from ..data.text_files import read_text_file
from ..errors import DebiasError
from ..progress import logger

# A first row is a header if each cell has at most this many words, and ends as no sentence does.
HEADER_WORDS = 2


def read_templates(given: Any) -> list[str]:
    """A list of them, a single one, or a file with one on each line."""
    if given is None:
        return []
    if is_path(given) and "{" not in str(given):
        check_size([Path(given)])
        lines = map(str.strip, read_text(Path(given)).splitlines())
        if not (given := [line for line in lines if line and not line.startswith("# ")]):
            raise DebiasError("The file of `templates` is empty. Write one on each line.")
    listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(template, str) for template in listed):
        raise DebiasError('`templates` must be strings, such as "I am {religion}."')
    return [clean_text(template, "`templates`") for template in listed]


def read_pairs(given: Any) -> list[tuple[str, str]]:
    """A list of them, or a file or a frame with two columns."""
    if given is None:
        return []
    if is_path(given) or has_columns(given):
        rows = _table(given)
    elif isinstance(given, Iterable):
        rows = [(f"`pairs`, item {number}", item) for number, item in enumerate(given, 1)]
    else:
        rows = [("`pairs`", given)]
    pairs = []
    for where, row in rows:
        row = row.values() if isinstance(row, Mapping) else row
        texts = list(row) if isinstance(row, Iterable) and not isinstance(row, str) else [row]
        if len(texts) != 2 or not all(isinstance(cell, str) and cell.strip() for cell in texts):
            raise DebiasError(
                f"{where} must be two texts, and is {texts!r:.120}. Give a list of pairs, or a "
                "table with two columns."
            )
        pairs.append((clean_text(texts[0], where), clean_text(texts[1], where)))
    return list(dict.fromkeys(pairs))


def _table(given: Any) -> list[tuple[str, Any]]:
    path = Path(given if is_path(given) else "`pairs`")
    reading = ReadState(path, Layout(header=False, separator=_plain_separator(path)))
    rows = [
        (
            row.where,
            [v for key, v in row.values.items() if key != SPILLED and not is_blank(v)]
            + row.values.get(SPILLED, ("", []))[1],
        )
        for row in read_rows(reading, given)
    ]
    rows = [(where, cells) for where, cells in rows if cells]
    if len(rows) > 1 and reading.keys and all(map(_is_name, rows[0][1])):
        logger.info("%s is taken as the header.", rows.pop(0)[0])
    if not rows:
        raise DebiasError(f"{reading.path} has no `pairs`. Write two texts in each row.")
    return rows


def _plain_separator(path: Path) -> str | None:
    """A sign that no sentence has. The reader would look for a label beside it."""
    if not path.is_file() or READERS.get(suffix_of(path), read_text_file) is not read_text_file:
        return None
    check_size([path])
    first = read_text(path).strip().partition("\n")[0]
    return next((sign for sign in "\t|" if sign in first), None)


def _is_name(cell: Any) -> bool:
    return (
        len(str(cell).split()) <= HEADER_WORDS
        and str(cell).strip()[-1].isalnum()
        and str(cell).isascii()
    )
