"""Groups the findings for a review, so that a reader decides once on "monday" and "tuesday"."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..models.vectors import unit
from .encoder import LANGUAGE, NoEncoder, load_word_encoder
from .findings import WORD, Shortcut

# Two words are alike if their vectors have this cosine, or their texts this Jaccard index.
ALIKE_IN_MEANING, ALIKE_IN_TEXTS = 0.3, 0.5
# Vectors are centred on this many ordinary words.
ORDINARY_WORDS = 100


def group_findings(shortcuts: Sequence[Shortcut], holds: np.ndarray, lang: str) -> list[list[int]]:
    """Indices into `shortcuts`. `holds` is (shortcuts, texts) booleans.

    A leak stands alone. Words go together if they are alike, and have one label and one default.
    """
    shared = (weights := holds.astype("f")) @ weights.T
    either = shared.diagonal()[:, None] + shared.diagonal() - shared
    alike = shared >= ALIKE_IN_TEXTS * np.maximum(either, 1)
    words = [i for i, shortcut in enumerate(shortcuts) if shortcut.kind == WORD]
    if lang == LANGUAGE and len(words) > 1:
        with suppress(NoEncoder):
            vectors = _vectors([shortcuts[i].text for i in words])
            alike[np.ix_(words, words)] |= vectors @ vectors.T >= ALIKE_IN_MEANING

    def belongs(i: int, first: int) -> bool:
        keys = {(s.kind, s.label, s.status.is_repaired) for s in (shortcuts[i], shortcuts[first])}
        return i in words and len(keys) == 1 and bool(alike[i, first])

    groups: list[list[int]] = []
    for i in range(len(shortcuts)):
        if group := next((group for group in groups if belongs(i, group[0])), None):
            group.append(i)
        else:
            groups.append([i])
    return groups


def _vectors(words: list[str]) -> np.ndarray:
    encoder = load_word_encoder()
    ordinary = list(encoder.known)[: 80 * ORDINARY_WORDS : 80]
    # A word that the user named may be rare, so none of these is cached.
    rare = {part for word in words for part in word.split()}
    return unit(encoder(words, rare) - encoder(ordinary).mean(axis=0))
