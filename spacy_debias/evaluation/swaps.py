"""Copies of texts with one word swapped for another of its kind."""

import random
from typing import NamedTuple

import numpy as np

from ..lexicon.mentions import Lexicon
from ..lexicon.table import WordTable
from ..models.tokens import Tokens

MAX_SWAPS = 2000
# Replacements are drawn from this many of the category's most frequent training words.
POOL = 20


class Swaps(NamedTuple):
    """`tokens` are the changed copies, and `texts` are the numbers of their originals."""

    tokens: Tokens
    texts: np.ndarray
    categories: np.ndarray


def make_swaps(tokens: Tokens, table: WordTable, lexicon: Lexicon, seed: int) -> Swaps:
    rng, strings = random.Random(seed), tokens.vocab.strings
    pools: dict[str | None, list[str]] = {}
    for row in sorted(table.words, key=lambda row: -sum(row.counts)):
        if row.category and len(pools.setdefault(row.category, [])) < POOL:
            pools[row.category].append(row.word)
    categories = lexicon.mark(tokens).categories
    array, kinds = tokens.array.copy(), []
    texts: list[int] = []
    for text in rng.sample(range(len(tokens)), len(tokens)):
        start, end = tokens.bounds[text : text + 2]
        # A word inside a longer mention, such as "New" in "New York", cannot be swapped alone.
        inside = np.pad(categories[start:end] > 0, 1)
        alone = np.flatnonzero(inside[1:-1] & ~inside[:-2] & ~inside[2:])
        if not len(alone) or len(texts) == MAX_SWAPS:
            continue
        position = start + rng.choice(alone.tolist())
        old, kind = strings[int(array[position, 0])], lexicon.names[categories[position]]
        if others := [word for word in pools.get(kind, []) if word != old.lower()]:
            word = rng.choice(others)
            cased = word.upper() if old.isupper() else word.title() if old.istitle() else word
            array[position, :2] = strings.add(cased), tokens.vocab[cased].norm
            texts.append(text)
            kinds.append(kind)
    swapped = Tokens(tokens.vocab, array, tokens.lengths).take(texts)
    return Swaps(swapped, np.array(texts, "int64"), np.array(kinds, object))
