"""The training steps, on a pipeline in memory, and `debias`, which runs them in order."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..classifiers.components import component_named
from ..classifiers.spacy_pipeline import classifier_of
from ..errors import DebiasError
from ..pipeline.assembly import DEBIASED, DETECTOR, add_debiased, add_detector, remove_ours
from ..pipeline.debiased import PREPARED_TEXTS, DebiasedTextcat
from ..pipeline.tuning import calibrate
from ..progress import logger
from ..task import Task
from .configs import WARM_START, Overrides, check_overrides, method_config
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
    table, _ = component_named(nlp, DETECTOR).require_table()
    if (
        pipe.settings.method == "invariant"
        and pipe.as_classifier().corrector.model_has_prior
        and not table.corrects_anything
    ):
        logger.info("No word is corrected, so the classifier is kept as it is.")
    elif pipe.is_trainable:
        train_component(
            nlp, DEBIASED, train, dev, training, f"Corrected model ({pipe.settings.method})"
        )
    return pipe


def debias(
    nlp: Language,
    train: Iterable[Example],
    dev: Iterable[Example],
    *,
    method: str = "invariant",
    textcat: str | None = None,
    scope: Sequence[str] | None = None,
    overrides: Overrides | None = None,
    seed: int = 0,
) -> Language:
    """Add a trained `stereotype_detector` and `debiased_textcat` to a pipeline, and return it.

    The pipeline's own components are left as they are, and nothing is written to disk.

    Args:
        nlp: A pipeline with a trained classifier.
        train: Examples with gold `cats`, for the word table and the fused model.
        dev: Examples on which the checkpoint and sigma are chosen.
        method: "invariant" or "paper". A classifier with no weights to train from is not replaced:
            with "invariant" it reads each text with neutral words in place of the mentions.
        textcat: The classifier's name, if the pipeline has several or it is a custom component.
        scope: The categories to correct. By default, all but the task's own subject.
        overrides: Changes to the method's config, such as `{"training.max_epochs": 5}`.
        seed: The random seed.
    """
    train, dev = list(train), list(dev)
    if not train or not dev:
        raise DebiasError("debias() needs both training and dev examples.")
    overrides = {**WARM_START, **(overrides or {})}
    check_overrides(overrides)
    if scope is not None:
        overrides[f"components.{DETECTOR}.scope"] = list(scope)
    config = method_config(nlp, classifier_of(nlp, textcat), method, overrides)
    try:
        add_detector(nlp, config).initialize(lambda: train, nlp=nlp)
        calibrate(train_debiased(nlp, config, train, dev, seed), dev)
    except BaseException:
        remove_ours(nlp)
        raise
    return nlp
