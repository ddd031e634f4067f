"""Decides which tokens are people's names, from their traits and their neighbours'."""

import numpy as np

from . import traits as t

# A text with none of these has no name.
CUES = t.NAME | t.NAME_INSIDE | t.UNKNOWN | t.TITLE | t.NAMING


def _has(bits: np.ndarray, wanted: int | np.ndarray) -> np.ndarray:
    return bits & wanted != 0


def name_tokens(
    bits: np.ndarray, bars: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """The positions of names. `before` and `after` are the bits of each token's neighbours."""
    possible = _has(bits, t.NAME | t.NAME_INSIDE | t.UNKNOWN) | _has(before, t.TITLE | t.NAMING)
    at = possible.nonzero()[0]
    own, left, right = bits[at], before[at], after[at]
    opens_sentence = _has(left, t.SENTENCE_END)
    # Among other ordinary words with capitals, as in a headline, a capital says nothing.
    heading = (_is_title_case(left) & ~_has(before[at - 1], t.SENTENCE_END)) | _is_title_case(right)
    # So it is in "Blu-Ray" and in "Department of Justice".
    earlier = before[at - 1]
    heading |= _has(left, t.HYPHEN | t.TOWARD) & _has(earlier, t.CAPITAL) & ~_has(earlier, t.NAME)
    heading |= _has(left, t.CAPITAL) & _has(left, t.ADJECTIVE) & ~_has(left, t.NAME | t.PERSON)
    cued = _has(own, t.NAME_BEFORE_VERB) & (
        _has(right, t.VERB) & ~_has(right, t.CAPITAL)
        | (_has(right, t.NAME) & _has(right, t.CAPITAL))
    )
    inside = _has(own, t.NAME_INSIDE) & ~opens_sentence & ~heading & ~_has(right, t.NUMBER)
    # Being unknown makes no name. Having a capital inside a sentence and doing something does.
    acts = _has(own, t.UNKNOWN) & ~opens_sentence & ~heading & _has(right, t.VERB)
    acts &= ~_has(right, t.COPULA | t.CONJUNCTION)
    by_itself = (_has(own, t.NAME) | cued | inside | acts) & ~_has(left, bars[at])
    introduced = could_be_surname(own) & (
        _has(left, t.TITLE) | (_has(left, t.NAMING) & ~_has(own, t.ORDINARY))
    )
    # The end of "teen-ager" is no name, and neither is a hashtag.
    after_a_word = _has(left, t.HYPHEN) & (earlier & (t.ORDINARY | t.LISTED_NAME) == t.ORDINARY)
    is_part = _has(left, t.HASH) | (after_a_word & ~_has(own, t.CAPITAL))
    return at[(by_itself | introduced) & ~is_part]


def _is_title_case(bits: np.ndarray) -> np.ndarray:
    mask = t.CAPITAL | t.ORDINARY | t.NAME_INSIDE | t.TITLE
    return bits & mask == t.CAPITAL | t.ORDINARY


def could_be_surname(bits: np.ndarray) -> np.ndarray:
    """A capitalised word that is listed as a name, or at least is no ordinary word."""
    unusual = _has(bits, t.LISTED_NAME) | ~_has(bits, t.ORDINARY)
    return _has(bits, t.CAPITAL) & unusual & ~_has(bits, t.FUNCTION_WORD | t.TITLE)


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
