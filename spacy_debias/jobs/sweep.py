"""The paper's method at several proportions of stereotype words, judged on dev."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..adapters.base import probabilities
from ..adapters.spacy_pipeline import classifier_of
from ..checks.quality import word_fairness, word_incidence
from ..correction.methods import PAPER
from ..errors import DebiasError
from ..models.tokens import Tokens
from ..pipeline.assembly import DEBIASED, DETECTOR
from .training.run_folder import Run
from .training.stages import BASELINE, CORRECTING, Fitting


class Point(NamedTuple):
    proportion: float
    sigma: float
    macro_f1: float
    word_fairness: float


def sweep(run: Run, proportions: Sequence[float]) -> Iterator[Point]:
    """Train once per proportion from the run's baseline. It writes nothing and reads no test."""
    if not all(0 <= proportion <= 1 for proportion in proportions):
        raise DebiasError("Give `proportions` as numbers from 0 to 1, such as 0.05,0.2,0.5.")
    run.require(BASELINE)
    shared = run.fitting()
    tokens = Tokens.of([eg.predicted for eg in shared.corpus.dev])
    for proportion in proportions:
        overrides = run.settings.overrides | {f"components.{DETECTOR}.proportion": proportion}
        settings = replace(run.settings, method=PAPER, compare=False, overrides=overrides)
        fitting = Fitting(settings, shared.nlp, shared.corpus).run(CORRECTING)
        model, search = classifier_of(fitting.nlp, DEBIASED), fitting.store.sigma_search(PAPER)
        fairness = word_fairness(model.task, word_incidence(tokens), probabilities(model, tokens))
        yield Point(proportion, search.sigma, search.macro_f1, fairness)
