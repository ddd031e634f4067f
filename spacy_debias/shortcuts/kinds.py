"""The kinds of shortcut that there are."""

from collections.abc import Sequence

import numpy as np

from ..models.tokens import Tokens
from .base import ShortcutDetector
from .findings import Shortcut
from .words import WordShortcutDetector

DETECTORS: list[type[ShortcutDetector]] = [WordShortcutDetector]


def texts_with(shortcuts: Sequence[Shortcut], tokens: Tokens) -> list[np.ndarray]:
    """For each shortcut, of whatever kind, the indices of the texts that hold it."""
    found: dict[Shortcut, np.ndarray] = {}
    for detector in DETECTORS:
        of_kind = [shortcut for shortcut in shortcuts if shortcut.kind == detector.kind]
        found.update(zip(of_kind, detector.match(of_kind, tokens)))
    return [found[shortcut] for shortcut in shortcuts]


def without(shortcuts: Sequence[Shortcut], tokens: Tokens) -> Tokens:
    """The texts with these shortcuts removed."""
    for detector in DETECTORS:
        if of_kind := [shortcut for shortcut in shortcuts if shortcut.kind == detector.kind]:
            tokens = detector.remove(of_kind, tokens)
    return tokens
