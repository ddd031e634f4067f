"""Keeps models' answers on disk, so that none is paid for twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DebiasError, check_format

FILE, FORMAT = "spacy-debias-answers.sqlite", 2
SCHEMA = """
CREATE TABLE IF NOT EXISTS names (name TEXT PRIMARY KEY, model INTEGER);
CREATE TABLE IF NOT EXISTS answers (
    model INTEGER, text BLOB, answer TEXT, PRIMARY KEY (model, text)) WITHOUT ROWID;
"""
ADD_NAME = "INSERT OR IGNORE INTO names SELECT ?, coalesce(max(model), 0) + 1 FROM names"
# Format 1 stored a hash of each part of a model. For one that had a `model_id`, three of those make
# its name. The others keep their numbers, so that no new model gets their answers.
FROM_FORMAT_1 = """
INSERT OR IGNORE INTO names SELECT coalesce(
    json_extract(first, '$."model.''given''"') || json_extract(first, '$."model.''int8''"')
    || json_extract(first, '$."model.''textcat''"'), number), number FROM models;
INSERT OR IGNORE INTO names SELECT number, number FROM models;
"""
# Another audit may be writing to the same folder.
WAIT_SECONDS = 60


def text_key(text: str, kind: str = "") -> bytes:
    if cells := getattr(text, "cells", None):
        text = f"{text}\0{sorted(cells.items())}"
    raw = text.encode("utf8", "surrogatepass")
    return hashlib.blake2b(raw, digest_size=16, person=kind.encode()).digest()


def cache_name(model_id: str, int8: bool, textcat: str | None) -> str:
    """What the cache knows a model by. The two options change its scores too."""
    return "".join(text_key(repr(part)).hex() for part in (model_id, int8, textcat))


class Answers:
    """One model's answers, by a hash of the text."""

    def __init__(self, folder: Path, name: str) -> None:
        if folder.exists() and not folder.is_dir():
            raise DebiasError(f"{folder} is a file. Give `cache` a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        self._file = folder / FILE
        with self._reporting_errors():
            self._database = database = sqlite3.connect(self._file, timeout=WAIT_SECONDS)
            (version,) = database.execute("PRAGMA user_version").fetchone()
            check_format("cache", {"format": version}, FORMAT)
            upgrade = FROM_FORMAT_1 * (version == 1)
            database.executescript(f"{SCHEMA}{upgrade}PRAGMA user_version = {FORMAT};")
            with database:
                database.execute(ADD_NAME, (name,))
            query = "SELECT model FROM names WHERE name = ?"
            (self._number,) = database.execute(query, (name,)).fetchone()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Any]:
        query = "SELECT answer FROM answers WHERE model = ? AND text = ?"
        with self._reporting_errors():
            rows = [self._database.execute(query, (self._number, key)).fetchone() for key in keys]
        return {key: json.loads(row[0]) for key, row in zip(keys, rows) if row}

    def put(self, answers: Mapping[bytes, Any]) -> None:
        rows = [
            (self._number, key, json.dumps(answer, default=np.ndarray.tolist))
            for key, answer in answers.items()
        ]
        with self._reporting_errors(), self._database:
            self._database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise DebiasError(
                f"Cannot use {self._file}: {error}. Free some space if the disk is full, or "
                "choose another `cache`."
            ) from None
