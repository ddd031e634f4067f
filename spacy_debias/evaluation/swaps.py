"""Copies of texts with one word swapped for another of its kind."""

import random
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from ..detection.marker import AnyMarker
from ..detection.table import WordTable
from ..mentions.base import PRONOUN
from ..models.tokens import Tokens

MAX_SWAPS = 2000
# Replacements are drawn from this many of the category's most frequent words.
POOL = 20


class Swaps(NamedTuple):
    """`tokens` are the changed copies, and `texts` are the numbers of their originals."""

    tokens: Tokens
    texts: np.ndarray
    categories: np.ndarray


def make_swaps(
    tokens: Tokens, table: WordTable, marker: AnyMarker, seed: int, most: int = MAX_SWAPS
) -> Swaps:
    """A word is swapped for one of the same category and form, where that is a mention too."""
    rng, strings, located = random.Random(seed), tokens.vocab.strings, marker.locate(tokens)
    # A word inside a longer mention, such as "New" in "New York", cannot be swapped alone.
    single = {
        a: (kind.category, kind.form)
        for a, b, kind in located.spans()
        if b - a == 1 and kind.form != PRONOUN
    }
    pools: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    places = defaultdict(list)
    for position, kind in single.items():
        word = strings[int(tokens.orths[position])]
        row = table.by_word.get(word.lower())
        pools[kind][word] += 1 + (sum(row.counts) if row and word not in pools[kind] else 0)
        places[int(tokens.owners[position])].append(position)
    frequent = {kind: [word for word, _ in pool.most_common(POOL)] for kind, pool in pools.items()}
    array, chosen = tokens.array.copy(), []
    for text in rng.sample(sorted(places), min(most, len(places))):
        position = rng.choice(places[text])
        old = strings[int(array[position, 0])].lower()
        if others := [word for word in frequent[single[position]] if word.lower() != old]:
            lexeme = tokens.vocab[rng.choice(others)]
            array[position, :2] = lexeme.orth, lexeme.norm
            chosen.append(position)
    changed = Tokens(tokens.vocab, array, tokens.lengths)
    found = set(marker.locate(changed).covered().tolist())
    chosen = [position for position in chosen if position in found]
    texts = tokens.owners[np.array(chosen, "int64")]
    return Swaps(changed.take(texts), texts, np.array([single[at][0] for at in chosen], object))
