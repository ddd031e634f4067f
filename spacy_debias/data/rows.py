"""Any supported data as a stream of rows that map column names to values."""

from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any

from ..errors import DebiasError
from .binary_files import read_doc_bin, read_parquet, read_workbook
from .files import suffix_of
from .folders import read_folder
from .json_files import read_json_file
from .objects import read_objects
from .source import ReadState, Row
from .text_files import read_text_file

READERS: dict[str, Callable[[ReadState], Iterator[Row]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), read_text_file),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_file),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    ".parquet": read_parquet,
    ".spacy": read_doc_bin,
}
# Any other ending is taken for text, since public sets use all sorts: .train, .label, .data, none.
UNREADABLE = """.xls .xlsb .ods .numbers .doc .docx .pdf .rtf .html .xml .arff .zip .tar .tgz .bz2
.xz .zst .7z .rar .pkl .pickle .npy .npz .arrow .feather .db .sqlite .yaml .yml""".split()


def is_path(data: Any) -> bool:
    return isinstance(data, str | PathLike)


def read_rows(reading: ReadState, data: Any = None) -> Iterator[Row]:
    """The rows of Python data if it is given, and otherwise those at the reading's path."""
    path = reading.path
    if data is not None and not is_path(data):
        return read_objects(reading, data)
    if len(str(path)) > 4096 or len(path.name) > 255 or not path.exists():
        raise DebiasError(f"{path!s:.200} does not exist. Give the path of a data file.")
    if path.is_dir():
        return read_folder(reading)
    if suffix_of(path) in UNREADABLE:
        raise DebiasError(
            f"{path} is not of a type that can be read. Save it as one of: {', '.join(READERS)}."
        )
    return READERS.get(suffix_of(path), read_text_file)(reading)
