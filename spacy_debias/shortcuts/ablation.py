"""Runs a model on texts with and without a shortcut."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..adapters.base import Adapter, Scorer, all_logits
from ..models.tokens import Tokens
from .findings import Flip, Shortcut
from .kinds import texts_with, without

# Each shortcut is tried in up to this many texts, and all of them in this many calls. The last
# figure is for a transformer.
MAX_TEXTS, CALLS, COSTLY_CALLS = 100, 3000, 600


def ablate_shortcuts(
    shortcuts: Sequence[Shortcut], model: Adapter, tokens: Tokens
) -> list[Shortcut]:
    """Each shortcut with the model's `lean` on it in these texts.

    Empty if too few calls are left.
    """
    calls = min(model.calls_left, COSTLY_CALLS if model.costly else CALLS)
    if not (count := int(min(calls // (2 * max(len(shortcuts), 1)), MAX_TEXTS))):
        return []
    found = []
    for shortcut, texts in zip(shortcuts, texts_with(shortcuts, tokens)):
        if len(texts) and shortcut.label:
            chosen = np.random.default_rng(0).permutation(texts)[:count]
            shortcut = _ablated(shortcut, model, tokens.take(chosen))
        found.append(shortcut)
    return found


def _ablated(shortcut: Shortcut, model: Scorer, texts: Tokens) -> Shortcut:
    """Its example becomes the shortest text whose decision flips, or else the shortest."""
    task, edited = model.task, without([shortcut], texts)
    before, after = all_logits(model, texts), all_logits(model, edited)
    question, answer = divmod(task.answer_names.index(shortcut.label), task.shape[1])
    effect = task.per_answer((before - after).mean(axis=0)[None])[0, question]
    # Centred logits add up to 0, so this is the label's gain on the mean of the others.
    lean = effect[answer] * (len(effect) / (len(effect) - 1) if task.exclusive else 1)
    was, now = (task.answers(task.probabilities(logits))[:, question] for logits in (before, after))
    flipped = (was == answer) & (now != answer)
    i = np.lexsort((texts.lengths, ~flipped))[0]
    text, rest = (batch.take([i]).texts()[0].strip() for batch in (texts, edited))
    flip = Flip(text, rest, shortcut.label, task.answer_names[question * len(effect) + now[i]])
    return replace(shortcut, lean=float(lean), example=text, flip=flip if flipped[i] else None)
