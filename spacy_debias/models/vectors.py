"""Frozen word vectors that are stored with the model that reads them."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import srsly
from spacy.strings import hash_string  # type: ignore[attr-defined]
from thinc.api import Model, deserialize_attr, serialize_attr

from ..errors import DebiasError, check_format
from .tokens import MASK, WordCache

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_VECTORS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FORMAT = 1
CACHED_WORDS = 100_000

# The components of a pipeline each store the table, and share one copy in memory.
_loaded: "WeakValueDictionary[bytes, WordVectors]" = WeakValueDictionary()


class WordVectors:
    """Unit vectors for words: the mean of a word's rows in a centred table.

    The rows are word pieces when there is a `tokenizer`, and whole words otherwise. The mask and
    words with no row get zeros. The table has 8-bit values with a scale per row.
    """

    def __init__(self, data: bytes = b"") -> None:
        self.data = data
        stored = srsly.msgpack_loads(data) if data else {}
        if data:
            check_format("vector table", stored, FORMAT)
        self.name: str = stored.get("name", "")
        self._table = stored.get("table", np.zeros((0, 0), "int8"))
        self._scales = stored.get("scales", np.zeros(0, "f"))
        self._stored = stored
        self.cache = WordCache(self.embed, CACHED_WORDS)

    @classmethod
    def from_bytes(cls, data: bytes) -> "WordVectors":
        digest = hashlib.sha1(data, usedforsecurity=False).digest()
        vectors = _loaded.get(digest)
        if vectors is None:
            vectors = _loaded[digest] = cls(data)
        return vectors

    @classmethod
    def from_table(cls, name: str, table: np.ndarray, **lookup: Any) -> "WordVectors":
        """`lookup` is either `tokenizer` (its JSON) and `special` rows, or `keys` and `rows`."""
        centred = table.astype("f") - table.mean(axis=0, dtype="d").astype("f")
        scales = np.maximum(np.abs(centred).max(axis=1), 1e-12) / 127
        small = np.rint(centred / scales[:, None]).astype("int8")
        stored = {"format": FORMAT, "name": name, "table": small, "scales": scales, **lookup}
        return cls.from_bytes(srsly.msgpack_dumps(stored))

    def __reduce__(self) -> tuple[Any, ...]:
        return WordVectors.from_bytes, (self.data,)

    @property
    def width(self) -> int:
        return int(self._table.shape[1])

    def pieces(self, words: Sequence[str]) -> dict[str, list[int]]:
        """The table rows that make up each word."""
        found: dict[str, list[int]] = {word: [] for word in words}
        if distinct := list(found):
            for owner, row in zip(*(of_word.tolist() for of_word in self._pieces(distinct))):
                found[distinct[owner]].append(row)
        return found

    def _pieces(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """For each piece of the words, in order: its word's number, and its table row."""
        if "tokenizer" in self._stored:
            # A lone surrogate is valid in a Python string, but not to the tokenizer.
            texts = ["" if w == MASK else w.encode("utf8", "ignore").decode() for w in words]
            found = self._tokenizer.encode(texts, is_pretokenized=True, add_special_tokens=False)
            owners, rows = np.array(found.word_ids, "int64"), np.array(found.ids, "int64")
            real = self._is_real[rows]
        else:
            rows = np.array([self._word_row(word) for word in words], "int64")
            owners, real = np.arange(len(words)), rows >= 0
        return owners[real], rows[real]

    def _word_row(self, word: str) -> int:
        # A placeholder such as "[group]" has no row of its own, so it borrows its word's.
        forms = () if word == MASK else (word, word.lower(), word.strip("[]"))
        rows = (self._word_rows.get(hash_string(form)) for form in forms)
        return next((row for row in rows if row is not None), -1)

    def embed(self, words: Sequence[str]) -> np.ndarray:
        vectors = np.zeros((len(words), self.width), "f")
        if not len(words):
            return vectors
        owners, rows = self._pieces(words)
        # Every word's first piece is added at once, then every second piece, and so on.
        places = np.arange(len(owners)) - owners.searchsorted(owners)
        if not places.any():
            vectors[owners] = self._table[rows] * self._scales[rows, None]
            return unit(vectors)
        order, start = places.argsort(kind="stable"), 0
        for end in np.bincount(places).cumsum().tolist():
            batch, start = order[start:end], end
            vectors[owners[batch]] += self._table[rows[batch]] * self._scales[rows[batch], None]
        return unit(vectors)

    def rows(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        """Table rows as unit vectors."""
        return unit(self._table[numbers].astype("f"))

    def whole_words(self, limit: int) -> list[tuple[int, list[int]]]:
        """The first rows that are whole words, each with the pieces it would have without its row.

        The pieces are an empty list where the table has none to make the word from.
        """
        if "tokenizer" not in self._stored:
            return [(row, []) for row in range(min(limit, len(self._table)))]
        ids: dict[str, int] = self._tokenizer.get_vocab()
        start = next((mark for mark in "▁Ġ" if f"{mark}the" in ids), "")
        inner = "" if start else "##"

        def cut(word: str) -> list[int]:
            pieces: list[int] = []
            mark, end = start, len(word) - 2
            while word and end:
                if mark + word[:end] in ids:
                    pieces.append(ids[mark + word[:end]])
                    word, mark, end = word[end:], inner, len(word) - end
                else:
                    end -= 1
            return [] if word else pieces

        words = sorted((i, key[len(start) :]) for key, i in ids.items() if key.startswith(start))
        return [(i, cut(word)) for i, word in [w for w in words if _is_word(w[1])][:limit]]

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self._stored["tokenizer"])
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    def _is_real(self) -> np.ndarray:
        return ~np.isin(np.arange(len(self._table)), self._stored["special"])

    @cached_property
    def _word_rows(self) -> dict[int, int]:
        return dict(zip(self._stored["keys"].tolist(), self._stored["rows"].tolist()))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _is_word(text: str) -> bool:
    return len(text) > 2 and text.isalpha()


@serialize_attr.register(WordVectors)
def _serialize(_: WordVectors, value: WordVectors, name: str, model: Model) -> bytes:
    return value.data


@deserialize_attr.register(WordVectors)
def _deserialize(_: WordVectors, value: bytes, name: str, model: Model) -> WordVectors:
    return WordVectors.from_bytes(value)


def layer_vectors(layer: Model) -> WordVectors:
    vectors: WordVectors = layer.attrs["vectors"]
    if not vectors.width:
        raise DebiasError(
            "The model has no word vectors yet. Call nlp.initialize() with labelled examples, "
            "or load a trained pipeline."
        )
    return vectors
