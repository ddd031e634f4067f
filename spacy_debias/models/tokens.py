"""A batch of texts as flat arrays, so that masking a token does not cost a Doc."""

import threading
import zlib
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from spacy.attrs import NORM, ORTH, SPACY
from spacy.strings import StringStore
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..data.docs import CELLS_KEY

# spaCy's tokenizers split this string, so it never collides with a token of real text.
MASK = "[MASK]"
# What a model of single words reads for a name, a place or a pronoun, and for a group.
SIGNS = ("[name]", "[group]")
# Words that share a slot take the slow way, so there are many more slots than common words.
RECENT_SLOTS = 2**18
# A batch ends at either limit, so that its memory does not depend on how long texts are.
BATCH_TEXTS, BATCH_TOKENS = 256, 20_000
# These cover nearly every token of a large corpus, at a few megabytes.
CACHED_WORDS = 50_000

# The two halves of a text pair are joined by this. It is white space, which nobody types.
PAIR = "\u2029\u2028"
PAIR_ORTH = np.uint64(StringStore().add(PAIR))

COLUMNS = [ORTH, NORM, SPACY]

Item = TypeVar("Item")
# A tokenizer: that of a pipeline, or any function that gives Docs.
MakeDoc = Callable[[str], Doc]


class RowText(str):
    """A text with the other `cells` of its row, for a model that reads data frames."""

    cells: Mapping[str, Any]

    @classmethod
    def of(cls, text: str, cells: Mapping[str, Any] | None) -> str:
        if not cells:
            return text
        row_text = cls(text)
        row_text.cells = cells
        return row_text


def cells_of(texts: Sequence[str]) -> list[Mapping[str, Any] | None] | None:
    if not (len(texts) and isinstance(texts[0], RowText)):
        return None
    return [getattr(text, "cells", None) for text in texts]


def row_texts(texts: list[str], cells: Iterable[Mapping[str, Any] | None] | None) -> list[str]:
    return list(map(RowText.of, texts, cells)) if cells else texts


def batches_by_size(
    items: Iterable[Item],
    count: int = BATCH_TEXTS,
    size: int = BATCH_TOKENS,
    length: Callable[[Any], int] = len,
) -> Iterator[list[Item]]:
    """Lists of at most `count` items. A list ends once its items' lengths add up to `size`."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += length(item)
        if len(batch) >= count or total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class Tokens:
    """`array` has a row per token: its ORTH, its NORM and whether a space follows.

    `cells` has each text's other columns, for a model that reads those.
    """

    vocab: Vocab
    array: np.ndarray
    lengths: np.ndarray
    cells: Sequence[Mapping[str, Any] | None] | None = None

    @classmethod
    def of(cls, docs: "Iterable[Doc] | Tokens") -> "Tokens":
        """No Doc is kept, so a stream of them takes only the memory of the arrays."""
        if isinstance(docs, Tokens):
            return docs
        if not (read := [(d.vocab, d.to_array(COLUMNS), d.user_data.get(CELLS_KEY)) for d in docs]):
            return cls(Vocab(), np.zeros((0, 3), "uint64"), np.zeros(0, "int64"))
        vocabs, arrays, cells = zip(*read)
        array = np.concatenate(arrays) if len(arrays) > 1 else arrays[0]
        return cls(
            vocabs[0], array, np.array(list(map(len, arrays))), cells if any(cells) else None
        )

    @classmethod
    def join(cls, parts: Sequence["Tokens"]) -> "Tokens":
        arrays, lengths = [p.array for p in parts], [p.lengths for p in parts]
        joined = cls(parts[0].vocab, np.concatenate(arrays), np.concatenate(lengths))
        if not any(part.cells for part in parts):
            return joined
        return joined.with_cells([row for p in parts for row in p.cells or [None] * len(p)])

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def orths(self) -> np.ndarray:
        return self.array[:, 0]

    @cached_property
    def bounds(self) -> np.ndarray:
        """Text i holds the tokens from bounds[i] up to bounds[i + 1]."""
        if len(self.lengths) == 1:
            return np.array([0, len(self.array)], "int64")
        bounds = np.zeros(len(self.lengths) + 1, "int64")
        bounds[1:] = self.lengths.cumsum()
        return bounds

    @cached_property
    def owners(self) -> np.ndarray:
        """The number of the text that each token is in."""
        return np.arange(len(self)).repeat(self.lengths)

    def split(self, per_token: np.ndarray) -> list[np.ndarray]:
        bounds = self.bounds.tolist()
        return [per_token[start:end] for start, end in zip(bounds, bounds[1:])]

    def with_limits(self, positions: np.ndarray) -> Iterator[tuple[int, int, int]]:
        """Each position, with the start and the end of its text."""
        bounds = self.bounds.tolist()
        for i in positions.tolist():
            text = bisect(bounds, i)
            yield i, bounds[text - 1], bounds[text]

    def seeds(self) -> list[int]:
        """A random seed per text that depends on its words alone, not on its batch."""
        return [zlib.crc32(orths.tobytes()) for orths in self.split(self.orths)]

    def positions_of(self, texts: np.ndarray) -> np.ndarray:
        """The numbers of these texts' tokens."""
        lengths = self.lengths[texts]
        shifts = np.repeat(self.bounds[texts] - (np.cumsum(lengths) - lengths), lengths)
        return np.arange(lengths.sum()) + shifts

    def take(self, texts: Sequence[int] | np.ndarray) -> "Tokens":
        texts = np.asarray(texts, dtype="int64")
        cells = self.cells and [self.cells[i] for i in texts.tolist()]
        return Tokens(self.vocab, self.array[self.positions_of(texts)], self.lengths[texts], cells)

    def with_cells(self, cells: Sequence[Mapping[str, Any] | None] | None) -> "Tokens":
        return self if cells is self.cells else Tokens(self.vocab, self.array, self.lengths, cells)

    def rewritten(self, array: np.ndarray, lengths: np.ndarray | None = None) -> "Tokens":
        """The same texts, with other tokens. Each keeps its `cells`."""
        return Tokens(self.vocab, array, self.lengths if lengths is None else lengths, self.cells)

    def batches(self, count: int = BATCH_TEXTS) -> Iterator["Tokens"]:
        first = 0
        for batch in batches_by_size(self.lengths.tolist(), count, length=int):
            yield self.take(np.arange(first, first + len(batch)))
            first += len(batch)

    def replace(self, where: np.ndarray, word: str) -> "Tokens":
        array = self.array.copy()
        at = np.flatnonzero(where)
        array[at[self.orths[at] != PAIR_ORTH], :2] = self.vocab.strings.add(word)
        return self.rewritten(array)

    def as_signs(self, where: np.ndarray, is_group: np.ndarray) -> "Tokens":
        """These tokens as one of SIGNS. Each keeps its word as its NORM, for `signs_as_words`."""
        at, array = where.nonzero()[0], self.array.copy()
        keys = np.array(list(map(self.vocab.strings.add, SIGNS)), "uint64")
        array[at, 1], array[at, 0] = self.orths[at], keys.take(is_group[at])
        return self.rewritten(array)

    def signs_as_words(self) -> "Tokens":
        """With their words in place of the signs, for a model that reads whole sentences."""
        where = np.isin(self.orths, np.array(list(map(self.vocab.strings.add, SIGNS)), "uint64"))
        array = self.array.copy()
        array[where, 0] = array[where, 1]
        return self.rewritten(array)

    def keep(self, where: np.ndarray) -> "Tokens":
        dropped = np.searchsorted(np.flatnonzero(~where), self.bounds)
        return self.rewritten(self.array.compress(where, 0), self.lengths - np.diff(dropped))

    def without(self, where: np.ndarray) -> "Tokens":
        """These tokens deleted, with a space in their place so that no two words run together."""
        array = self.array.copy()
        array[:-1, 2] |= where[1:] & (self.owners[1:] == self.owners[:-1])
        return self.rewritten(array).keep(~where)

    def expanded(
        self, words: Mapping[int, Sequence[str]], spaced: bool
    ) -> tuple["Tokens", np.ndarray]:
        """With these words for each of these tokens, and the number that each token had before.

        No words delete a token. The last takes over its space, and `spaced` is for the others.
        """
        sizes = np.ones(len(self.array), "int64")
        sizes[list(words)] = list(map(len, words.values()))
        origins, starts = np.arange(len(sizes)).repeat(sizes), np.zeros(len(sizes) + 1, "int64")
        starts[1:] = sizes.cumsum()
        array = self.array.take(origins, axis=0)
        for i, parts in words.items():
            first = int(starts[i])
            for row, lexeme in enumerate(map(self.vocab.__getitem__, parts), first):
                array[row, 0], array[row, 1] = lexeme.orth, lexeme.norm
            if len(parts) > 1:
                array[first : first + len(parts) - 1, 2] = spaced
        bounds = starts[self.bounds]
        return self.rewritten(array, bounds[1:] - bounds[:-1]), origins

    def coalitions(self, text: int, present: np.ndarray, mask: str) -> "Tokens":
        """A copy of one text per row of `present`, with the absent tokens masked."""
        return self.take([text] * len(present)).replace(~present.ravel(), mask)

    def docs(self) -> list[Doc]:
        docs = []
        for rows in self.split(self.array):
            doc = Doc(self.vocab, words=rows[:, 0].tolist(), spaces=(rows[:, 2] > 0).tolist())
            # Tokenizer exceptions set norms ("n't" is "not") that the words alone do not give.
            norms: Any = np.ascontiguousarray(rows[:, 1:2])
            docs.append(doc.from_array([NORM], norms))
        return docs

    def texts(self) -> list[str]:
        orths, which = np.unique(self.orths, return_inverse=True)
        words = [self.vocab.strings[orth] for orth in orths.tolist()]
        spelled = np.array([word + space for word in words for space in ("", " ")], object)
        texts = list(map("".join, self.split(spelled[2 * which + (self.array[:, 2] > 0)])))
        return row_texts(texts, self.cells)


Tokenize = Callable[[Sequence[str]], Tokens]


def tokenize(make_doc: MakeDoc, texts: Sequence[str]) -> Tokens:
    """A tokenizer that has the method `tokens` splits them all in one call."""
    if len(texts) > 1 and hasattr(make_doc, "tokens"):
        return make_doc.tokens(texts).with_cells(cells_of(texts))
    return Tokens.of(map(make_doc, texts)).with_cells(cells_of(texts))


def tokenizer_of(make_doc: MakeDoc, known: Iterable[tuple[str, Doc]] = ()) -> Tokenize:
    """As `tokenize`, but a text whose Doc is `known` is not split again."""
    docs = dict(known)

    def known_or_new(text: str) -> Doc:
        return docs[text] if text in docs else make_doc(text)

    return partial(tokenize, known_or_new if docs else make_doc)


class WordCache:
    """Memoises an array row per word. It starts afresh when it would outgrow `limit` words."""

    def __init__(self, compute: Callable[[list[str]], np.ndarray], limit: int) -> None:
        self.compute = compute
        self.limit = limit
        self._index: dict[int, int] = {}
        self._table = compute([])
        # The latest word, and its row, for each value of a hash's low bits. An array look-up here
        # answers nearly every token at a tenth of the cost of the dictionary.
        self._recent = np.zeros((RECENT_SLOTS, 2), "int64")
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return WordCache, (self.compute, self.limit)

    def rows(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """A table, and each token's row in it."""
        keys = tokens.orths.view("int64")
        slots = keys & (RECENT_SLOTS - 1)
        with self._lock:
            recent = self._recent.take(slots, axis=0)
            rows, missed = recent[:, 1], (recent[:, 0] != keys).nonzero()[0]
            if len(missed):
                if self._learn(wanted := tokens.orths[missed].tolist(), tokens):
                    missed, wanted = np.arange(len(keys)), tokens.orths.tolist()
                rows[missed] = list(map(self._index.__getitem__, wanted))
                recent[:, 0] = keys
                self._recent[slots[missed]] = recent.take(missed, axis=0)
            return self._table, rows.copy()

    def _learn(self, keys: list[int], tokens: Tokens) -> bool:
        """Add those of these words that are new. True if all others had to go."""
        new = set(keys).difference(self._index)
        is_full = bool(new) and len(self._index) + len(new) > self.limit
        if is_full:
            # Another thread may still be reading the old table. The new one takes as much memory at
            # once, so that a server's use stays level and does not climb and fall.
            self._index, self._table = {}, self._table[:0].copy()
            self._table = np.ones((self.limit, *self._table.shape[1:]), self._table.dtype)
            self._recent[:] = 0
            new = set(tokens.orths.tolist())
        if new:
            self._add(sorted(new), tokens.vocab)
        return is_full

    def __call__(self, tokens: Tokens) -> np.ndarray:
        table, rows = self.rows(tokens)
        return table.take(rows, axis=0)

    def _add(self, keys: list[int], vocab: Vocab) -> None:
        start, end = len(self._index), len(self._index) + len(keys)
        if end > len(self._table):
            size = max(end, min(4 * end, self.limit))
            grown = np.empty((size, *self._table.shape[1:]), self._table.dtype)
            grown[:start] = self._table[:start]
            self._table = grown
        self._table[start:end] = self.compute([vocab.strings[key] for key in keys])
        self._index.update(zip(keys, range(start, end)))
