"""Calibration on dev: the mention levels, then the search for sigma."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from spacy.training import Example
from spacy.util import minibatch

from ..errors import DebiasError
from ..models.fusion import Effects, Levels, fit_levels
from ..pipeline.debiased import DebiasedTextcat
from ..task import Task
from .quality import macro_f1

SIGMAS = np.arange(41) / 20


class SigmaSearch(NamedTuple):
    """`curve` is dev macro-F1 at each of SIGMAS, and `macro_f1` is its value at `sigma`."""

    sigma: float
    macro_f1: float
    curve: list[float]
    levels: Levels


def search_sigma(
    task: Task, effects: Effects, truths: np.ndarray, strength: float = 1.0
) -> SigmaSearch:
    """Ties go to the smallest correction."""
    levels = fit_levels(effects, truths, strength)
    logits = (effects.corrected(sigma, levels) for sigma in SIGMAS)
    curve = [macro_f1(task, truths, task.probabilities(own)) for own in logits]
    best = int(np.argmax(curve))
    return SigmaSearch(float(SIGMAS[best]), curve[best], curve, levels)


def search_pipe(pipe: DebiasedTextcat, examples: Iterable[Example]) -> SigmaSearch:
    """One pass through the model serves the whole grid."""
    examples = list(examples)
    if not examples:
        raise DebiasError("The search for sigma needs dev examples, and got none.")
    parts = [pipe.effects(eg.predicted for eg in batch) for batch in minibatch(examples, 256)]
    columns: list[Any] = [None if own[0] is None else np.concatenate(own) for own in zip(*parts)]
    truths = pipe.task.truths(eg.reference.cats for eg in examples)
    return search_sigma(pipe.task, Effects(*columns), truths, pipe.cfg["strength"])


def calibrate(pipe: DebiasedTextcat, examples: Iterable[Example]) -> SigmaSearch:
    """Fit the component's levels on these dev examples, and set sigma by their macro-F1."""
    search = search_pipe(pipe, examples)
    pipe.sigma, pipe.cfg["levels"] = search.sigma, search.levels
    return search
