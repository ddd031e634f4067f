"""Decides which tokens are people's names, from their traits and their neighbours'."""

from collections.abc import Container
from typing import Any

import numpy as np

from . import traits as t
from .word_classes import ADJECTIVE, NOUN, class_of

# A text with none of these has no name.
CUES = t.NAME | t.NAME_INSIDE | t.UNKNOWN | t.TITLE | t.NAMING


def name_tokens(
    bits: np.ndarray, bars: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """The positions of names. `before` and `after` are the bits of each token's neighbours."""
    at = (bits & (t.NAME | t.NAME_INSIDE | t.UNKNOWN) | before & (t.TITLE | t.NAMING)).nonzero()[0]
    # A text has few of these, so a call for each is quicker than sixty steps on arrays.
    columns = before[at - 1], before[at], bits[at], after[at], bars[at]
    return at[list(map(_is_name, *(column.tolist() for column in columns)))]


def _is_name(earlier: int, left: int, traits: int, right: int, bars: int) -> bool:
    """The bits of four tokens in a row, and those that bar a name when they stand before it."""
    # The end of "teen-ager" is no name, and neither is a hashtag.
    after_a_word = left & t.HYPHEN and earlier & (t.ORDINARY | t.LISTED_NAME) == t.ORDINARY
    if left & t.HASH or (after_a_word and not traits & t.CAPITAL):
        return False
    if (left & t.TITLE or (left & t.NAMING and not traits & t.ORDINARY)) and could_be_surname(
        traits
    ):
        return True
    if left & bars:
        return False
    cue = t.NAME if right & t.CAPITAL else t.VERB
    if traits & t.NAME or (traits & t.NAME_BEFORE_VERB and right & cue):
        return True
    # Being unknown makes no name. Having a capital inside a sentence and doing something does.
    acts = traits & t.UNKNOWN and right & t.VERB and not right & (t.COPULA | t.CONJUNCTION)
    inside = traits & t.NAME_INSIDE and not right & t.NUMBER
    return bool(acts or inside) and not _explains_a_capital(earlier, left, right)


def _explains_a_capital(earlier: int, left: int, right: int) -> bool:
    """Whether any word would have one between these neighbours."""
    return bool(
        left & t.SENTENCE_END
        # Among other ordinary words with capitals, as in a headline.
        or (_is_title_case(left) and not earlier & t.SENTENCE_END)
        or _is_title_case(right)
        # In "Blu-Ray" and in "Department of Justice".
        or (left & (t.HYPHEN | t.TOWARD) and earlier & (t.CAPITAL | t.NAME) == t.CAPITAL)
        or (left & t.CAPITAL and left & t.ADJECTIVE and not left & (t.NAME | t.PERSON))
    )


def _is_title_case(bits: int) -> bool:
    mask = t.CAPITAL | t.ORDINARY | t.NAME_INSIDE | t.TITLE
    return bits & mask == t.CAPITAL | t.ORDINARY


def could_be_surname(bits: Any) -> Any:
    """A capitalised word that is listed as a name, or at least is no ordinary word.

    `bits` are one token's, or an array of them.
    """
    unusual = bits & (t.LISTED_NAME | t.ORDINARY) != t.ORDINARY
    return unusual & (bits & (t.CAPITAL | t.FUNCTION_WORD | t.TITLE) == t.CAPITAL)


def is_first_name(bits: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Whether each token would be a part of a name that came right after it, as "Barack" is."""
    unknown = (bits & t.UNKNOWN != 0) & (before & t.SENTENCE_END == 0)
    is_word = bits & (t.ORDINARY | t.FUNCTION_WORD | t.TITLE) != 0
    return (bits & t.CAPITAL != 0) & ~is_word & (unknown | (bits & t.LISTED_NAME != 0))


def is_surname(word: str, bits: int, right: int, also_surnames: Container[str]) -> bool:
    """Whether an ordinary English word with a capital belongs to the name that it follows.

    "Cook" does in "Tim Cook", and "Swift" in "Taylor Swift said". "Rude" in "Omar Rude Slow" is
    evidence. `also_surnames` are common surnames that are ordinary words too. One that is a noun,
    as in "Jeff Sessions", belongs to the name unless the next word has a capital.
    """
    if bits & (t.CAPITAL | t.FUNCTION_WORD | t.TITLE) != t.CAPITAL:
        return False
    if bits & t.NAME_INSIDE:
        return True
    if _is_title_case(right):
        return bool(bits & t.LISTED_NAME) and class_of(word) == NOUN
    if word in also_surnames and class_of(word) == NOUN:
        return True
    acts = right & t.VERB and not right & t.CONJUNCTION
    return bool(acts) or (bool(bits & t.LISTED_NAME) and class_of(word) != ADJECTIVE)


def name_end(bits: list[int], surname: list[bool], glued: list[bool]) -> int:
    """How many of these tokens, which start with a name, belong to it, as in Omar al-Rashid."""
    end = 1
    for i in range(1, len(bits)):
        # The second half of "Seo-yeon" has no capital.
        half = i > 1 and bits[i - 1] & t.HYPHEN and glued[i - 1] and bits[i] & t.LISTED_NAME
        if surname[i] or (half and end == i - 1 and not bits[i] & t.ADJECTIVE):
            end = i + 1
        elif not (bits[i] & t.PARTICLE or (bits[i] & t.HYPHEN and glued[i - 1] and glued[i])):
            break
    return end
