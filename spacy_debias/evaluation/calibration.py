"""The search for sigma."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from spacy.training import Example
from spacy.util import minibatch

from ..errors import DebiasError
from ..models.fusion import Effects
from ..pipeline.debiased import DebiasedTextcat
from ..task import Task
from .quality import macro_f1

SIGMAS = np.arange(41) / 20


class SigmaSearch(NamedTuple):
    """`curve` is dev macro-F1 at each of SIGMAS, and `macro_f1` is its value at `sigma`."""

    sigma: float
    macro_f1: float
    curve: list[float]


def search_sigma(task: Task, effects: Effects, truths: np.ndarray) -> SigmaSearch:
    """Ties go to the smallest correction."""
    curve = [macro_f1(task, truths, task.probabilities(effects.corrected(s))) for s in SIGMAS]
    best = int(np.argmax(curve))
    return SigmaSearch(float(SIGMAS[best]), curve[best], curve)


def search_pipe(pipe: DebiasedTextcat, examples: Iterable[Example]) -> SigmaSearch:
    """One pass through the model serves the whole grid."""
    examples = list(examples)
    if not examples:
        raise DebiasError("The search for sigma needs dev examples, and got none.")
    parts = [pipe.effects(eg.predicted for eg in batch) for batch in minibatch(examples, 256)]
    effects = Effects(*(np.concatenate(column) for column in zip(*parts)))
    return search_sigma(pipe.task, effects, pipe.task.truths(eg.reference.cats for eg in examples))


def calibrate(pipe: DebiasedTextcat, examples: Iterable[Example]) -> SigmaSearch:
    """Set the component's sigma to the one with the best macro-F1 on these dev examples."""
    search = search_pipe(pipe, examples)
    pipe.sigma = search.sigma
    return search
