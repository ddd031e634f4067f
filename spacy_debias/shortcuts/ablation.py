"""Tries a model with and without a shortcut."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..adapters.base import Adapter, Scorer, all_logits
from ..models.tokens import Tokens
from .findings import Flip, Shortcut
from .hiding import Hider, texts_with_each

# Each shortcut is tried in up to this many texts, and all of them in this many calls. The second
# figure is for a transformer.
MAX_TEXTS, CALLS, COSTLY_CALLS = 100, 3000, 600


def ablate_shortcuts(
    shortcuts: Sequence[Shortcut], model: Adapter, tokens: Tokens
) -> list[Shortcut]:
    """Each with the model's lean on it in these texts. None, if too few calls are left."""
    calls = min(model.calls_left, COSTLY_CALLS if model.costly else CALLS)
    if not (count := int(min(calls // (2 * max(len(shortcuts), 1)), MAX_TEXTS))):
        return []
    found = []
    for shortcut, own in zip(shortcuts, texts_with_each([s.spellings for s in shortcuts], tokens)):
        holders = np.random.default_rng(0).permutation(own)
        tried = len(holders) and shortcut.label
        found.append(_tried(shortcut, model, tokens.take(holders[:count])) if tried else shortcut)
    return found


def _tried(shortcut: Shortcut, model: Scorer, holders: Tokens) -> Shortcut:
    """Its example is the shortest text whose decision flips, or else the shortest."""
    task, hidden = model.task, Hider(shortcut.spellings).remove(holders)
    before, after = all_logits(model, holders), all_logits(model, hidden)
    effect = (before - after).mean(axis=0)
    question, answer = divmod(task.answer_names.index(shortcut.label), task.shape[1])
    own = task.per_answer(effect[None])[0, question]
    # Centred logits add up to 0, so this is the label's gain on the mean of the others.
    lean = own[answer] * (len(own) / (len(own) - 1) if task.exclusive else 1)
    was, now = (task.answers(task.probabilities(one))[:, question] for one in (before, after))
    flipped = (was == answer) & (now != answer)
    i = np.lexsort((holders.lengths, ~flipped))[0]
    text, without = (one.take([i]).texts()[0].strip() for one in (holders, hidden))
    flip = Flip(text, without, shortcut.label, task.answer_names[question * len(own) + now[i]])
    return replace(shortcut, lean=float(lean), example=text, flip=flip if flipped[i] else None)
