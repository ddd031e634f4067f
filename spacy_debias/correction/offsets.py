"""Keeps labels as common as they were, when a model that learned a shortcut no longer reads it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter, all_logits
from ..models.tokens import MakeDoc, Tokens
from ..shortcuts.findings import Shortcut
from ..task import Task
from .corrector import Corrector
from .fusion import cross_entropy, shift_to
from .repairing import repair_docs

# A mean over this many texts is settled.
MAX_TEXTS = 2000
# It keeps a rescaling near to none, where there are few texts for each label.
PENALTY = 1.0


def recalibrated(
    corrector: Corrector,
    model: Adapter,
    docs: Sequence[Doc],
    truths: np.ndarray,
    shortcuts: Sequence[Shortcut],
    make_doc: MakeDoc,
) -> Corrector:
    """The corrector with its `offsets`, and with a `rescaling` if it repairs leaks.

    `shortcuts` were counted in `docs`, or in texts like them. `truths` may be empty.
    """
    if not (shortcuts and docs):
        return corrector
    task, texts = corrector.task, max(len(docs), *(shortcut.count for shortcut in shortcuts))
    # Each shortcut has its part of the whole shift, so that a review can take one back.
    parts = {s.text: _effect(task, s) * s.count / texts for s in shortcuts if s.is_editable}
    if removed := [s.text for s in shortcuts if s.text in corrector.removed and s.count]:
        docs, truths = docs[:MAX_TEXTS], truths[:MAX_TEXTS]
        edited = repair_docs(corrector.marker, docs, make_doc)
        before = all_logits(model, Tokens.of(docs))
        after = all_logits(model, corrector.read(Tokens.of(edited), edited).tokens)
        rescales = corrector.marker.repairs and len(truths)
        shift, rescaling = recalibration(task, before, after, truths if rescales else None)
        rest = shift - sum(parts[text] for text in removed)
        parts |= {text: parts[text] + rest / len(removed) for text in removed}
        corrector = replace(corrector, rescaling=rescaling or corrector.rescaling)
    return replace(corrector, offsets={text: part.tolist() for text, part in parts.items()})


def recalibration(
    task: Task, before: np.ndarray, after: np.ndarray, truths: np.ndarray | None
) -> tuple[np.ndarray, list[float] | None]:
    """The shift that restores each label's mean score, and with `truths` the rescaling after it."""
    shift = shift_to(task, task.probabilities(before).mean(axis=0), after)
    return shift, None if truths is None else fit_rescaling(task, after + shift, truths)


def fit_rescaling(task: Task, logits: np.ndarray, truths: np.ndarray) -> list[float]:
    """Platt scaling: a logistic regression of the labels on the logits, with one shared slope."""
    # It takes half a second to import, and serving does not need it.
    from scipy.optimize import minimize

    mean = logits.mean(axis=0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(weights[0]) * (logits - mean)
        total, slopes = cross_entropy(task, scaled + mean + weights[1:], truths)
        gradient = np.array([np.sum(slopes * scaled), *slopes.sum(axis=0)])
        return total + PENALTY * weights @ weights / 2, gradient + PENALTY * weights

    weights = minimize(loss, np.zeros(1 + len(task.labels)), jac=True, method="L-BFGS-B").x
    scale = float(np.exp(weights[0]))
    return [scale, *((1 - scale) * mean + weights[1:]).tolist()]


def _effect(task: Task, shortcut: Shortcut) -> np.ndarray:
    """What it adds to the logits of a text that holds it."""
    pushed = shortcut.lean * (np.array(task.answer_names) == shortcut.label)
    return task.centre(pushed) if task.exclusive else pushed[1::2] - pushed[::2]
