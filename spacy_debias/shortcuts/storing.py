"""Spells the shortcuts that were found in a way that a pipeline may save. See `privacy`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..privacy import redact
from .findings import SearchResult, Shortcut

DIGITS = re.compile(r"\d(?:[\d ./()-]*\d)?")


def storable(search: SearchResult, texts: Sequence[str], min_texts: int) -> SearchResult:
    """The result with a placeholder for each address and long number in a listed shortcut.

    A spelling that fewer than `min_texts` distinct texts have is left out. The patterns of other
    kinds have no address or number, and come from more texts than that.
    """
    if not search.listed:
        return search
    texts = [redact(text) for text in {" ".join(text.lower().split()) for text in texts}]

    def safe_spelling(spelling: str) -> str | None:
        # The second is for a spelling that holds only a part of a long number.
        for candidate in (redact(spelling), DIGITS.sub("<number>", redact(spelling))):
            if sum(candidate in text for text in texts) >= min_texts:
                return candidate
        return None

    kept: dict[str, Shortcut] = {}
    for shortcut in search.listed:
        if not shortcut.spellings:
            kept[shortcut.text] = shortcut
        elif text := safe_spelling(shortcut.text):
            forms = dict.fromkeys(filter(None, map(safe_spelling, shortcut.forms)))
            kept.setdefault(text, replace(shortcut, text=text, forms=tuple(forms)))
    unlisted = (word for word in search.shortcuts if not word.status.is_listed)
    return replace(search, shortcuts=(*kept.values(), *unlisted))
