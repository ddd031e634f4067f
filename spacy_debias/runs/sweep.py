"""The paper's method at several proportions of stereotype words, judged on dev."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..classifiers.base import probabilities
from ..errors import DebiasError
from ..evaluation.quality import word_fairness, word_incidence
from ..models.tokens import Tokens
from ..pipeline.assembly import DETECTOR, add_detector
from ..pipeline.tuning import calibrate
from ..training.parallel import survey_shards
from ..training.steps import train_debiased
from .run import Run


class Point(NamedTuple):
    proportion: float
    sigma: float
    macro_f1: float
    word_fairness: float


def sweep(run: Run, proportions: Sequence[float]) -> Iterator[Point]:
    """Train once per proportion from the run's baseline. It writes nothing and reads no test."""
    if not all(0 <= proportion <= 1 for proportion in proportions):
        raise DebiasError("Give `proportions` as numbers from 0 to 1, such as 0.05,0.2,0.5.")
    config, train, dev = run.stages.config("paper"), run.stages.train, run.stages.dev
    stats = survey_shards(add_detector(run.nlp, config), run.stages.shards["train"], run.workers)
    tokens = Tokens.of([eg.predicted for eg in dev])
    for proportion in proportions:
        config["components"][DETECTOR]["proportion"] = proportion
        add_detector(run.nlp, config).set_stats(stats)
        pipe = train_debiased(run.nlp, config, train, dev, run.settings.seed)
        search = calibrate(pipe, dev)
        fairness = word_fairness(pipe.task, word_incidence(tokens), probabilities(pipe, tokens))
        yield Point(proportion, search.sigma, search.macro_f1, fairness)
