"""Splits texts of any language into words, roughly and much faster than a tokenizer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count

import numpy as np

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

    ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(counted())), "int64")
    return ids, np.array(lengths, "int64"), list(numbers)


def ngram_hashes(ids: np.ndarray, owners: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each n-gram starts, and its hash. `owners` has the text that each word is in."""
    starts = np.flatnonzero(owners[size - 1 :] == owners[: max(len(owners) - size + 1, 0)])
    hashes = np.zeros(len(starts), "uint64")
    for offset in range(size):
        hashes = (hashes + ids[starts + offset].astype("uint64")) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return starts, hashes
