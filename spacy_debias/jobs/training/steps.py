"""Trains the baseline and the corrected model, each in a pipeline in memory."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ...correction.methods import INVARIANT
from ...pipeline.assembly import DEBIASED, add_debiased
from ...pipeline.debiased import PREPARED_TEXTS, DebiasedTextcat
from ...progress import logger
from ...task import Task
from .loop import Examples, start_training, train_component


def train_baseline(
    nlp: Language, task: Task, train: Examples, dev: Sequence[Example], seed: int
) -> float:
    """Train the pipeline's `textcat` by its config. Returns the best dev score."""
    training = start_training(nlp.config.interpolate()["training"], seed)
    pipe: Any = nlp.get_pipe("textcat")
    sample = list(islice(filter(len, train), 10))
    pipe.initialize(lambda: sample, nlp=nlp, labels=task.labels)
    return train_component(nlp, "textcat", train, dev, training, "Baseline")


def train_debiased(
    nlp: Language,
    config: Mapping[str, Any],
    train: Examples,
    dev: Sequence[Example],
    seed: int,
) -> DebiasedTextcat:
    """Add and train the fused model. Checkpoints are compared each at its own best calibration."""
    training = start_training(config["training"], seed)
    pipe = add_debiased(nlp, config)
    # spaCy checks every example that it is given, which for a large corpus is a pass of its own.
    sample = list(islice(train, PREPARED_TEXTS))
    pipe.initialize(lambda: sample, nlp=nlp)
    copied = pipe.as_classifier().corrector.model_has_prior
    if pipe.settings.method == INVARIANT and copied and not pipe.has_anything_to_unlearn:
        logger.info("No word is corrected, so the classifier is kept as it is.")
    elif pipe.is_trainable:
        train_component(
            nlp, DEBIASED, train, dev, training, f"Corrected model ({pipe.settings.method})"
        )
    return pipe
