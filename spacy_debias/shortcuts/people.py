"""Leaves words for people to the correction of mentions, which treats all groups alike."""

from collections import Counter

import numpy as np

from ..mentions.base import NAME, PLACE
from .dataset import ShortcutData
from .findings import Status
from .terms import Terms


def leave_mentions(statuses: np.ndarray, terms: Terms, data: ShortcutData) -> dict[int, str]:
    """Set their `statuses` to MENTION. Returns the category of each listed term that has one.

    A neutral name hides nothing if having a name at all gives the label away. Such names, which are
    often brands, stay shortcuts.
    """
    if not any(status.is_listed for status in statuses):
        return {}
    categories, limits = data.categorize(data.tokens)[terms.index.positions], data.thresholds
    has_name = terms.index.matrix_of([np.flatnonzero((categories == NAME) | (categories == PLACE))])
    names_tell = data.label_counts.association(has_name).share[0] >= limits.strong_share
    found = {}
    for i in np.flatnonzero([status.is_listed for status in statuses]).tolist():
        uses = categories[terms.places[i]]
        for category, count in Counter(filter(None, uses)).most_common(1):
            if count < len(uses) * (
                limits.mentioned if i < terms.n_words else limits.always_mentioned
            ):
                continue
            found[i] = category
            is_hidden = count >= len(uses) * limits.always_mentioned and not names_tell
            if category not in (NAME, PLACE) or is_hidden or not statuses[i].is_sure:
                statuses[i] = Status.MENTION
    return found
