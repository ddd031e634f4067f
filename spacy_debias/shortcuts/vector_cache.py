"""Keeps words' vectors on disk, beside the Hugging Face models, so that each is computed once.

The cache only saves time. If it is read-only, full or damaged, the vectors are computed again.
"""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
# About 100 MB. Beyond it, the oldest are dropped.
MAX_WORDS = 100_000
DTYPE = "float16"


def cache_file() -> Path:
    from huggingface_hub import cached_assets_path

    return cached_assets_path("spacy_debias") / "word_vectors.sqlite"


class VectorCache:
    """`encoder` tells one encoder from another. A word is stored as a hash."""

    def __init__(self, encoder: str) -> None:
        self._encoder = encoder

    def get(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        found = {}
        with suppress(OSError, sqlite3.Error), _connected() as database:
            for word in words:
                query = "SELECT vector FROM vectors WHERE key = ?"
                if row := database.execute(query, (self._key(word),)).fetchone():
                    found[word] = np.frombuffer(row[0], DTYPE)
        return found

    def put(self, vectors: Mapping[str, np.ndarray]) -> None:
        # Sorted by hash, the rows do not show which words came together.
        rows = sorted((self._key(w), v.astype(DTYPE).tobytes()) for w, v in vectors.items())
        with suppress(OSError, sqlite3.Error), _connected() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            newest = "(SELECT max(rowid) FROM vectors)"
            database.execute(f"DELETE FROM vectors WHERE rowid <= {newest} - ?", (MAX_WORDS,))

    def _key(self, word: str) -> bytes:
        content = f"{self._encoder}\0{word}".encode("utf8", "surrogatepass")
        return hashlib.blake2b(content, digest_size=16).digest()


@contextmanager
def _connected() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(cache_file())) as database, database:
        database.execute(SCHEMA)
        yield database
