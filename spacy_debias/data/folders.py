"""A folder for each class, with a file for each text."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import DebiasError
from .files import find_encoding, read_lines, suffix_of
from .records import SPLIT_NAMES
from .source import ReadState, Row

# What systems leave in folders, besides names that start with a dot.
LITTER = ("__macosx", "thumbs.db", "desktop.ini")
TEXT_FILE = re.compile(r"(\.(txt|text|md|eml|\d+|[0-9a-f]{8,}))?")


def files_in(folder: Path) -> list[Path]:
    """In the order of the numbers in their names."""
    found = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(p[0] == "." or p.lower() in LITTER for p in path.relative_to(folder).parts)
    ]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(20), str(path)))


def read_folder(reading: ReadState) -> Iterator[Row]:
    """`train`, `dev` and `test` folders may hold the classes. Or there may be no classes."""
    paths = files_in(reading.path)
    texts = {path: _place(reading, path) for path in paths if TEXT_FILE.fullmatch(suffix_of(path))}
    if any(place["label"] for place in texts.values()):
        texts = {path: place for path, place in texts.items() if place["label"]}
    if not texts or 2 * len(texts) < len(paths):
        raise DebiasError(
            f"{reading.path} is a folder, and not one of .txt files with a folder for each class. "
            "Give the path of a data file."
        )
    reading.skipped["files that are not texts in a class's folder"] += len(paths) - len(texts)
    encoding = find_encoding(list(texts), reading.layout.encoding)
    for path, place in texts.items():
        text = "".join(read_lines(path, encoding))
        yield Row(str(path), {"text": text} | {key: name for key, name in place.items() if name})


def _place(reading: ReadState, path: Path) -> dict[str, str | None]:
    folders = list(path.relative_to(reading.path).parts[:-1])
    split = folders.pop(0) if folders and folders[0].lower() in SPLIT_NAMES else None
    return {"split": split, "label": folders[0] if folders else None}
