"""The phrase that a word mostly stands in. "Wait" says nothing of a book, and "can't wait" does."""

import re

import numpy as np

from ..mentions.word_classes import NOUN, class_of
from .terms import Terms

# A context is up to this many stop words on each side, which come with this part of a word's uses.
REACH, USUAL = 3, 0.35
MIN_USES = 3
NEGATION = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b")


def usual_contexts(terms: Terms, words: np.ndarray) -> dict[int, str]:
    """The usual phrase of each of these single words that has one."""
    index, found = terms.index, {}
    is_context = index.is_stop & ~index.is_symbol
    for word in words.tolist():
        places = terms.places[word]
        starts = places[index.ids[places] == index.ids[places[0]]]
        least, length = max(USUAL * len(starts), MIN_USES), 1
        for leftward in (True, False):
            for _ in range(REACH):
                at = starts - 1 if leftward else starts + length
                inside = (at >= 0) & (at < len(index.ids))
                inside[inside] = index.owners[at[inside]] == index.owners[starts[inside]]
                neighbours = index.ids[at[inside]]
                kinds, counts = np.unique(neighbours[is_context[neighbours]], return_counts=True)
                if counts.max(initial=0) < least:
                    break
                starts, length = (
                    starts[inside][neighbours == kinds[counts.argmax()]] - leftward,
                    length + 1,
                )
        phrase = index.spelling(int(starts[0]), length)
        # "On Netflix" says no more than its noun does, and would only get another try at support.
        if length > 1 and (class_of(terms.texts[word]) != NOUN or NEGATION.search(phrase)):
            found[word] = phrase
    return found
