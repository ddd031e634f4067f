"""Trains the baseline and the corrected model, each in a pipeline in memory."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ...adapters.base import Adapter, all_logits
from ...adapters.components import component_named
from ...correction.methods import INVARIANT
from ...correction.sources import balanced_by_source, next_weight, source_effect, source_terms
from ...models.tokens import Tokens
from ...pipeline.assembly import DEBIASED, DETECTOR, add_debiased
from ...pipeline.debiased import PREPARED_TEXTS, DebiasedTextcat
from ...pipeline.examples import truths_of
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
    """Add and train the fused model, again if it still follows the source of the dev texts."""
    balanced = balanced_by_source(dev)
    pipe = _train_once(nlp, config, train, balanced, seed, 1.0)
    if not pipe.source_logits:
        return pipe
    docs = [eg.predicted for eg in dev]
    terms, truths = source_terms(pipe.source_logits, docs, pipe.task), truths_of(pipe.task, dev)

    def effect(model: Adapter) -> float:
        return source_effect(all_logits(model, Tokens.of(docs)), terms, truths)

    effects = {
        0.0: effect(component_named(nlp, DETECTOR).classifier),
        1.0: effect(pipe.as_classifier()),
    }
    while (weight := next_weight(effects)) is not None and weight not in effects:
        logger.info("Scores still follow the source. Training with its term at %.2f.", weight)
        nlp.remove_pipe(DEBIASED)
        pipe = _train_once(nlp, config, train, balanced, seed, weight)
        effects[weight] = effect(pipe.as_classifier())
    return pipe


def _train_once(
    nlp: Language,
    config: Mapping[str, Any],
    train: Examples,
    dev: Sequence[Example],
    seed: int,
    source_weight: float,
) -> DebiasedTextcat:
    """Checkpoints are compared each at its own best calibration."""
    training = start_training(config["training"], seed)
    pipe = add_debiased(nlp, config)
    # spaCy checks every example that it is given, which for a large corpus is a pass of its own.
    sample = list(islice(train, PREPARED_TEXTS))
    pipe.initialize(lambda: sample, nlp=nlp, for_training=True)
    pipe.source_logits = {name: source_weight * row for name, row in pipe.source_logits.items()}
    copied = pipe.as_classifier().corrector.model_has_prior
    if pipe.settings.method == INVARIANT and copied and not pipe.has_anything_to_unlearn:
        logger.info("No word is corrected, so the classifier is kept as it is.")
    elif pipe.is_trainable:
        train_component(
            nlp, DEBIASED, train, dev, training, f"Corrected model ({pipe.settings.method})"
        )
    return pipe
