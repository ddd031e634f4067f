"""Opens users' files, compressed or not, as bytes or as lines of text."""

import codecs
import gzip
import io
import logging
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..errors import DebiasError
from ..progress import logger
from .records import MAX_NAME_LENGTH, MAX_TEXT_LENGTH

MAX_FILE_BYTES = 2 * 2**30
# The longest text fits, even if JSON writes each of its characters as twelve.
MAX_LINE_LENGTH = 16 * MAX_TEXT_LENGTH
SAMPLE_BYTES = 2**16
# What Windows, spreadsheets and editors save text as.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5hkscs", "euc-jp", "koi8-r"),
)
# A few accents fit several code pages about as well. The Western one is by far the most common.
PRIORS = {"cp1252": 1.7}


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


def find_encoding(path: Path | Iterable[Path], given: str | None) -> str:
    """The encoding of a file, or of several that were saved alike."""
    if given is not None:
        try:
            return codecs.lookup(given).name.replace("utf-8-sig", "utf-8")
        except LookupError:
            raise DebiasError(f"Unknown `encoding` {given!r}. Try utf-8 or cp1252.") from None
    paths = [path] if isinstance(path, Path) else list(path)
    lines = _telling_lines(paths)
    sample = b"".join(lines)
    # A file that is mostly UTF-8 is damaged where it is not, and no other encoding mends that.
    valid = sum(line.decode("utf8", "ignore").encode() == line for line in lines)
    if 2 * valid >= len(lines) and sample.count(0) <= len(lines) / 2 + 1:
        return "utf-8"
    import chardet

    with open_bytes(paths[0]) as file:
        sample = file.read(SAMPLE_BYTES) if b"\0" in sample else sample
    options: Any = {"include_encodings": ENCODINGS, "prefer_superset": True}
    guesses = [
        (guess["confidence"] * PRIORS.get(name := codecs.lookup(guess["encoding"]).name, 1), name)
        for guess in chardet.detect_all(sample, ignore_threshold=True, **options)
        if guess["encoding"]
    ]
    if not guesses:
        raise DebiasError(f"{paths[0]} is not a text file. Check its type, or give `encoding`.")
    name = max(guesses, key=lambda guess: guess[0])[1]
    shown = next((word for word in sample.decode(name, "ignore").split() if not word.isascii()), "")
    logger.log(
        logging.INFO if name.startswith("utf") else logging.WARNING,
        "%s is read as %s%s. If that is wrong, give `encoding`.",
        *(paths[0], name, f", as in {shown[:20]!r}" * bool(shown)),
    )
    return name


def _telling_lines(paths: list[Path]) -> list[bytes]:
    """The first lines that are not plain ASCII. The others say nothing about the encoding."""
    found: list[bytes] = []
    size = 0
    for path in paths:
        with open_bytes(path) as file:
            while size < SAMPLE_BYTES and (block := file.read(2**20) + file.readline(2**24)):
                if not block.isascii() or b"\0" in block:
                    lines = [x for x in block.splitlines(True) if not x.isascii() or b"\0" in x]
                    found += lines
                    size += sum(map(len, lines))
    return found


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
    with open_text(path, find_encoding(path, encoding)) as file:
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
