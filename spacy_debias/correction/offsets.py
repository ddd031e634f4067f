"""Keeps labels as common as they were, when a model that learned a shortcut no longer reads it."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter, all_logits
from ..models.tokens import Tokens
from ..shortcuts.findings import Shortcut
from ..task import Task
from .corrector import Corrector
from .fusion import shift_to

# A mean over this many texts is settled.
MAX_TEXTS = 2000


def fit_offsets(
    corrector: Corrector, model: Adapter, docs: Sequence[Doc], shortcuts: Sequence[Shortcut]
) -> dict[str, list[float]]:
    """Each shortcut's part of the whole shift, so that a review can take one back.

    `shortcuts` were counted in `docs`, or in texts like them.
    """
    if not (shortcuts and docs):
        return {}
    task, texts = corrector.task, max(len(docs), *(shortcut.count for shortcut in shortcuts))
    parts = {
        shortcut.text: _effect(task, shortcut) * shortcut.count / texts for shortcut in shortcuts
    }
    if removed := [s.text for s in shortcuts if s.text in corrector.marker.shortcuts and s.count]:
        docs = docs[:MAX_TEXTS]
        tokens = Tokens.of(docs)
        before, after = (
            all_logits(model, t) for t in (tokens, corrector.read(tokens, docs).tokens)
        )
        rest = shift_to(task, task.probabilities(before).mean(axis=0), after) - sum(
            parts[text] for text in removed
        )
        parts |= {text: parts[text] + rest / len(removed) for text in removed}
    return {text: part.tolist() for text, part in parts.items()}


def _effect(task: Task, shortcut: Shortcut) -> np.ndarray:
    """What it adds to the logits of a text that holds it."""
    pushed = shortcut.lean * (np.array(task.answer_names) == shortcut.label)
    return task.centre(pushed) if task.exclusive else pushed[1::2] - pushed[::2]
