"""Finds shortcuts of any kind in texts, takes them out, and puts them in."""

import re
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from ..data.words import count_words, split_words
from ..models.tokens import Tokenize
from .findings import LENGTH, Shortcut
from .hiding import spans_in
from .length import cut_to
from .repairs import DELETE, LOWER, Repair, deletions, edited, repaired


def repairs_of(shortcuts: Sequence[Shortcut]) -> list[Repair]:
    return [repair for shortcut in shortcuts for repair in shortcut.repairs]


def texts_with(
    shortcuts: Sequence[Shortcut], texts: Sequence[str], tokenize: Tokenize
) -> list[np.ndarray]:
    """For each shortcut, the indices of the texts that change when it is taken out."""

    def holds(shortcut: Shortcut, text: str) -> bool:
        if shortcut.repairs:
            return any(repair.changes(text) for repair in shortcut.repairs)
        return bool(spans_in(shortcut.spellings, text, tokenize))

    return [np.flatnonzero([holds(shortcut, text) for text in texts]) for shortcut in shortcuts]


def without(shortcuts: Sequence[Shortcut], texts: Sequence[str], tokenize: Tokenize) -> list[str]:
    spellings = [spelling for shortcut in shortcuts for spelling in shortcut.spellings]
    return [
        edited(text, deletions(text, spans_in(spellings, text, tokenize))) if spellings else text
        for text in repaired(texts, repairs_of(shortcuts))
    ]


def pasted(shortcut: Shortcut, texts: Sequence[str], donors: Sequence[str]) -> list[str]:
    """Each text with the shortcut in it, in the form that one of the `donors` has."""
    if shortcut.kind == LENGTH:
        return [_as_long_as(donor, text, texts) for text, donor in zip(texts, cycle(donors))]
    if not shortcut.repairs:
        spelled = re.compile(r"\s+".join(map(re.escape, shortcut.text.split())), re.IGNORECASE)
        found = (match[0] for donor in donors if (match := spelled.search(donor)))
        spelling = next(found, shortcut.text)
        return [f"{text} {spelling}" for text in texts]
    stripped = repaired(texts, shortcut.repairs)
    return [
        _with_parts(text, donor, shortcut.repairs) for text, donor in zip(stripped, cycle(donors))
    ]


def _as_long_as(donor: str, text: str, fillers: Sequence[str]) -> str:
    """A text grows by others that have its own labels."""
    wanted, parts = count_words(donor), [text]
    missing = wanted - count_words(text)
    for filler in fillers:
        if missing > 0:
            parts.append(filler)
            missing -= count_words(filler)
    return cut_to(max(wanted, 1))(" ".join(parts))


def _with_parts(text: str, donor: str, repairs: Sequence[Repair]) -> str:
    """Undo in this text what the repairs would do to the donor."""
    for repair in repairs:
        if repair.action == LOWER:
            return _in_case_of(donor, text)
        edits, before, after = list(repair.edits(donor)), "", ""
        for start, end, new in edits:
            if repair.action != DELETE and new and new in text:
                text = text.replace(new, donor[start:end], 1)
            elif start < len(donor) - end:
                before += donor[start:end]
            else:
                after += donor[start:end]
        text, donor = before + text + after, repair(donor)
    return text


def _in_case_of(donor: str, text: str) -> str:
    if donor.isupper():
        return text.upper()
    capitalised = np.mean([word[0].isupper() for word in split_words(donor)] or [False])
    return text.title() if capitalised > 0.5 else text
