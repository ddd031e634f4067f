"""Finds the lexicon's entries that a tokenizer has cut into several tokens."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..models.tokens import Tokens
from . import traits as t
from .base import PLURAL
from .lexicon import TOWN, TOWN_OR_NAME, Entry, GroupLexicon, key_of

# A match is followed for this many tokens at most, since hyphens could go on without end.
LONGEST = 12
PEOPLE = "man", "men", "woman", "women"
# The same few words, such as "of" and "the", start to look like a phrase in most texts.
_key_of = lru_cache(maxsize=512)(key_of)


def long_entries(
    lexicon: GroupLexicon, tokens: Tokens, bits: np.ndarray
) -> Iterator[tuple[int, int, Entry]]:
    """The start and the end of each, in order. Of two that start together, the longer wins."""
    strings, orths, taken = tokens.vocab.strings, tokens.orths, 0
    possible = np.logical_and(bits[:-1] & t.STARTS_PHRASE, bits[1:] & t.CONTINUES_PHRASE)
    for start, _, limit in tokens.with_limits(possible.nonzero()[0]):
        if start < taken:
            continue
        key, best = "", None
        for end, orth in enumerate(orths[start : min(start + LONGEST, limit)].tolist(), start + 1):
            form = strings[orth]
            part = _key_of(form)
            if not part and t.SIGNS.get(form) != t.HYPHEN:
                break
            key += part
            entry = lexicon.entries.get(key) if part and end > start + 1 else None
            # "French women" are two mentions, though "Frenchwomen" is one.
            is_apart = part in PEOPLE and tokens.array[start, 2]
            if is_apart and entry and entry.kind and entry.kind.category == "nationality":
                break
            if entry and _is_meant(entry, bits[start:end], tokens.array[start, 2]):
                best, taken = entry, end
            if key not in lexicon.beginnings:
                break
        if best:
            yield start, taken, best


def _is_meant(entry: Entry, words: np.ndarray, first_has_space: bool) -> bool:
    """ "A romantic" is not "aromantic", and "the city" is not London's."""
    if entry.doubt in (TOWN, TOWN_OR_NAME):
        return not (words & (t.ORDINARY | t.FUNCTION_WORD) != 0).all() or words[-1] & t.CAPITAL
    if entry.kind and entry.kind.form == PLURAL and words[-1] & t.POSSESSIVE:
        return False  # "guy's"
    return not (entry.kind and words[0] & t.DETERMINER and first_has_space)
