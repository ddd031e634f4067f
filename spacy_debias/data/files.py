"""Opens users' files, compressed or not, as bytes or as lines of text."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import chardet

from ..errors import DebiasError
from ..progress import logger
from .records import MAX_NAME_LENGTH, MAX_TEXT_LENGTH

MAX_FILE_BYTES = 2 * 2**30
# The longest text fits, even if JSON writes each of its characters as twelve.
MAX_LINE_LENGTH = 16 * MAX_TEXT_LENGTH
SAMPLE_LINES = 300
# What Windows, spreadsheets and editors save text as.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5hkscs", "euc-jp", "koi8-r"),
)
# A few accents fit several code pages about as well. The Western one is by far the most common.
PRIORS: dict[str | None, float] = {"Windows-1252": 1.7}


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DebiasError(f"{path} is not a whole gzip file ({error}). Get it again.") from None


def check_size(paths: Iterable[Path]) -> None:
    """For callers that hold the files in memory. A compressed one counts at its unpacked size."""
    size = 0
    for path in paths:
        if path.suffix.lower() == ".gz":
            with open_bytes(path) as file:
                size += file.seek(MAX_FILE_BYTES + 1)
        elif suffix_of(path) in (".xlsx", ".xlsm") and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size += sum(member.file_size for member in archive.infolist())
        else:
            size += path.stat().st_size
        refuse_size(path, size)


def refuse_size(name: object, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise DebiasError(
            f"{name} is too large: the limit is {MAX_FILE_BYTES // 2**30} GiB, unpacked. Use a "
            "sample of it."
        )


def find_encoding(paths: Sequence[Path], given: str | None) -> str:
    """The encoding of a file, or of several that were saved alike."""
    if given is not None:
        try:
            return codecs.lookup(given).name.replace("utf-8-sig", "utf-8")
        except LookupError:
            raise DebiasError(f"Unknown `encoding` {given!r}. Try utf-8 or cp1252.") from None
    lines = list(islice(_telling_lines(paths), SAMPLE_LINES))
    guesses = chardet.detect_all(
        b"".join(lines), ignore_threshold=True, include_encodings=ENCODINGS, prefer_superset=True
    )
    best = max(guesses, key=lambda match: match["confidence"] * PRIORS.get(match["encoding"], 1))
    name = codecs.lookup(best["encoding"] or "utf-8").name
    # A file that is mostly UTF-8 is damaged where it is not, and no code page mends that.
    if 2 * sum(x.decode("utf8", "ignore").encode() == x for x in lines) >= len(lines):
        name = name if name.startswith("utf") else "utf-8"
    if not name.startswith("utf"):
        shown = max(lines[0].decode(name, "ignore").split(), key=lambda word: not word.isascii())
        logger.warning(
            "%s is read as %s, as in %r. `encoding` overrules that.", paths[0], name, shown[:20]
        )
    return name


def _telling_lines(paths: Sequence[Path]) -> Iterator[bytes]:
    """Those that are not plain ASCII. The others say nothing about the encoding."""
    for path in paths:
        with open_bytes(path) as file:
            lines = iter(partial(file.readline, 2**16), b"")
            yield from (line for line in lines if not line.isascii() or b"\0" in line)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    with open_bytes(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding, newline="")
        except UnicodeError:
            file.seek(0)
            lines = enumerate(io.TextIOWrapper(file, encoding, "replace"), 1)
            number = next((number for number, line in lines if "\ufffd" in line), 1)
            raise DebiasError(
                f"{path}, line {number}: this is not valid {encoding.upper()} text. Save the file "
                "as UTF-8, or give `encoding`."
            ) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, find_encoding([path], encoding)) as file:
        return file.read().lstrip("\ufeff")


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
            if len(line) == MAX_LINE_LENGTH:
                raise DebiasError(
                    f"{path}, line {number} is too long: the limit is {MAX_TEXT_LENGTH:,} "
                    f"characters for a text, and {MAX_NAME_LENGTH} for a label or a group."
                )
            yield line.lstrip("\ufeff")
