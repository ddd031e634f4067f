"""Keeps models' answers on disk, so that none is paid for twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DebiasError, check_format
from .identity import Identity, bookkeeping, differences, identity_of

FILE, FORMAT = "spacy-debias-answers.sqlite", 1
# A model is known by how it was at its first audit, and after its last. `changing` lists the parts
# that calls have changed, which say nothing about which model it is.
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS models (
    number INTEGER PRIMARY KEY, first TEXT, last TEXT, changing TEXT);
CREATE TABLE IF NOT EXISTS answers (
    model INTEGER, text BLOB, answer TEXT, PRIMARY KEY (model, text)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""
# Another audit may be writing to the same folder.
WAIT_SECONDS = 60


def text_key(text: str, kind: str = "") -> bytes:
    raw = text.encode("utf8", "surrogatepass")
    return hashlib.blake2b(raw, digest_size=16, person=kind.encode()).digest()


class Answers:
    """One model's answers, by a digest of the text."""

    def __init__(self, database: sqlite3.Connection, identity: Identity) -> None:
        self._database, self._identity = database, identity
        known = database.execute("SELECT * FROM models").fetchall()
        for number, *stored in known:
            self._number = number
            first, last, self._changing = map(json.loads, stored)
            if any(differences(own, identity) <= set(self._changing) for own in (first, last)):
                return
        self._changing = []
        with database:
            self._number = database.execute(
                "INSERT INTO models VALUES (NULL, ?, ?, '[]')", [json.dumps(identity)] * 2
            ).lastrowid

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Any]:
        query = "SELECT answer FROM answers WHERE model = ? AND text = ?"
        rows = (
            (key, self._database.execute(query, (self._number, key)).fetchone()) for key in keys
        )
        return {key: json.loads(row[0]) for key, row in rows if row}

    def put(self, answers: Mapping[bytes, Any]) -> None:
        rows = [
            (self._number, key, json.dumps(answer, default=np.ndarray.tolist))
            for key, answer in answers.items()
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def note_changes(self, now: Identity) -> None:
        changing = sorted({*self._changing, *bookkeeping(self._identity, now)})
        with self._database:
            self._database.execute(
                "UPDATE models SET last = ?, changing = ? WHERE number = ?",
                (json.dumps(now), json.dumps(changing), self._number),
            )


@contextmanager
def stored_answers(
    folder: Path, model: Any, model_id: str | None, options: Mapping[str, object]
) -> Iterator[Answers]:
    """`model_id` stands for the model's own identity. `options` change its scores too."""

    def identity() -> Identity:
        return identity_of({"given": model if model_id is None else model_id, **options})

    first = identity()
    with closing(_connect(folder)) as database:
        answers = Answers(database, first)
        try:
            yield answers
        finally:
            # Calls may have opened a connection that cannot be looked into.
            with suppress(DebiasError):
                answers.note_changes(identity())


def _connect(folder: Path) -> sqlite3.Connection:
    if folder.exists() and not folder.is_dir():
        raise DebiasError(f"{folder} is a file. Give `cache` a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        database = sqlite3.connect(folder / FILE, WAIT_SECONDS)
        (version,) = database.execute("PRAGMA user_version").fetchone()
        check_format("cache", {"format": version}, FORMAT)
        database.executescript(SCHEMA)
    except sqlite3.Error as error:
        raise DebiasError(
            f"Cannot use {folder / FILE}: {error}. Move it, or choose another `cache`."
        ) from None
    return database
