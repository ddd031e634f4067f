"""Leaves words for people to the correction of mentions, which keeps groups alike."""

from collections import Counter

import numpy as np

from ..mentions.base import NAME, PLACE
from .association import LabelCounts
from .findings import Status
from .terms import Terms
from .word_rules import GLARING_SHARE

# A word is one for people if it is a mention in this share of its uses. A phrase, a name or a place
# needs nearly all of them, since a brand is taken for a name now and then.
MENTIONED, ALWAYS_MENTIONED = 0.25, 0.9
# A mention in this many times the texts of a phrase is not just a part of it.
ELSEWHERE = 2


def leave_mentions(
    statuses: np.ndarray, terms: Terms, labels: LabelCounts, categories: np.ndarray
) -> dict[int, str]:
    """Change their rulings, and return the category of each listed term that has one.

    `categories` has an entry for each place. A stand-in for a name hides nothing if having a name
    at all gives the label away. Such names, which are often brands, stay shortcuts.
    """
    named = terms.index.matrix_of([np.flatnonzero((categories == NAME) | (categories == PLACE))])
    gives_away, found = labels.association(named).share[0] >= GLARING_SHARE, {}
    for i in np.flatnonzero([status.is_listed for status in statuses]).tolist():
        own = categories[terms.places[i]]
        for category, uses in Counter(filter(None, own)).most_common(1):
            if uses < len(own) * (MENTIONED if i < terms.words else ALWAYS_MENTIONED):
                continue
            found[i] = category
            is_hidden = uses >= len(own) * ALWAYS_MENTIONED and not gives_away
            if category not in (NAME, PLACE) or is_hidden or not statuses[i].is_sure:
                statuses[i] = Status.MENTION
    # In "I spoke to Sofia about", all that tells is a name that does so in many other texts too.
    texts = terms.doc_term_matrix.getnnz(axis=0)
    for i in range(terms.words, len(terms)):
        parts = terms.parts[i]
        if ((statuses[parts] == Status.MENTION) & (texts[parts] >= ELSEWHERE * texts[i])).any():
            statuses[i] = Status.UNINFORMATIVE
    return found
