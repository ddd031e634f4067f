"""Splits texts of any language into words, roughly and much faster than a tokenizer."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count

import numpy as np

from .chunks import ChunkMap

# Scripts that are written without spaces. Each character counts as a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# The ranges are combining marks and the scripts of India, whose vowel signs `\w` leaves out.
LETTER = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
WORD_OR_SIGN = re.compile(rf"[^\W{UNSPACED}]+{LETTER}*|\S")
BETWEEN_SPACES = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]++")
HAS_UNSPACED = re.compile(f"[{UNSPACED}]")


def split_words(text: str) -> list[str]:
    """As `str.split`, so punctuation stays with its word."""
    if text.isascii() or not HAS_UNSPACED.search(text):
        return text.split()
    return BETWEEN_SPACES.findall(text)


def count_words(text: str) -> int:
    return len(split_words(text))


def numbered(texts: Iterable[Sequence[str]]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """For texts as lists of words: each word's number, each text's length, and the vocabulary."""
    numbers, lengths = defaultdict[str, int](count().__next__), []

    def counted() -> Iterator[Sequence[str]]:
        for words in texts:
            lengths.append(len(words))
            yield words

    ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(counted())), "int32")
    return ids, np.array(lengths, "int64"), list(numbers)


def numbered_in_chunks(
    split: Callable[[str], Sequence[str]], texts: Sequence[str], in_chunks: ChunkMap
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """`numbered` for the words that `split` finds in each text."""
    chunks = list(in_chunks(lambda chunk: numbered(map(split, chunk)), texts))
    numbers, sizes, words = numbered(words for _, _, words in chunks)
    starts = sizes.cumsum() - sizes
    ids = np.concatenate([numbers[start:][chunk[0]] for start, chunk in zip(starts, chunks)])
    return ids, np.concatenate([chunk[1] for chunk in chunks]), words


def ngram_hashes(ids: np.ndarray, owners: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each n-gram starts, and its hash. `owners` has the text that each word is in."""
    hashes = np.zeros(max(len(ids) - size + 1, 0), "uint64")
    for offset in range(size):
        hashes += ids[offset : offset + len(hashes)].astype("uint32")
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    starts = np.flatnonzero(owners[size - 1 :] == owners[: len(hashes)])
    return starts, hashes[starts]


def frequent_values(values: np.ndarray, least: int) -> np.ndarray:
    """Numbers the values that occur at least this often, from 0. The others get -1."""
    ordered = np.sort(values)
    later = ordered[least - 1 :]
    frequent = np.unique(later[later == ordered[: len(later)]])
    if not len(frequent):
        return np.full(len(values), -1, "int32")
    numbers = frequent.searchsorted(values).astype("int32").clip(max=len(frequent) - 1)
    return np.where(frequent[numbers] == values, numbers, -1)
