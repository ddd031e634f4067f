"""Calibrates on cross-validated training texts, where dev is too small to show where gaps close."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.training import Example

from ...adapters.components import component_named
from ...correction.fusion import Effects
from ...correction.methods import INVARIANT
from ...correction.search import DevSet, SigmaSearch, StrengthBasis
from ...data.docs import SOURCE_KEY
from ...pipeline.assembly import DEBIASED, DETECTOR, sharing_copy
from ...pipeline.debiased import DebiasedTextcat
from ...pipeline.tuning import calibrate_on
from ...progress import logger
from .loop import Examples
from .steps import train_debiased

FOLDS = 3
# With this many texts of each kind, a gap on dev is known to within .07, and folds add little.
ENOUGH_TEXTS = 100
# Copies of a text are neighbours in hash order, so rows go to a fold in runs of this many.
RUN = 20
# A fold's model takes steps this many times as long as the final model's, and as many times fewer.
HASTE = 3


def calibrate_trained(
    nlp: Language,
    config: Mapping[str, Any],
    train: Examples,
    dev: Sequence[Example],
    seed: int,
) -> SigmaSearch:
    """Calibrate the pipeline's corrected component, which `config` and `train` gave."""
    pipe = component_named(nlp, DEBIASED)
    known = DevSet.of(pipe.as_classifier(), dev, pipe.settings.removal)
    # Training texts with a source are skewed by it, and dev has been balanced.
    is_like_dev = SOURCE_KEY not in dev[0].reference.user_data
    if (
        isinstance(train, Sequence)
        and len(train) > len(dev)
        and is_like_dev
        and _folds_would_help(pipe, known)
    ):
        logger.info("Dev is small, so %d more models score the training texts.", FOLDS)
        folds = [_held_out(nlp, config, train, dev, known, fold, seed) for fold in range(FOLDS)]
        effects, truths = zip((known.effects, known.truths), *folds)
        known = replace(
            known,
            effects=Effects.join(effects),
            truths=np.concatenate(truths),
            cross_validated=True,
        )
    return calibrate_on(pipe, known)


def _folds_would_help(pipe: DebiasedTextcat, dev: DevSet) -> bool:
    """Weights that were copied have seen every fold, and a large network takes too long."""
    corrector, network = pipe.as_classifier().corrector, pipe.model.layers
    if pipe.settings.method != INVARIANT or corrector.model_has_prior:
        return False
    if pipe.settings.strength is not None or any(node.shims for node in network[0].walk()):
        return False
    fewest = min((texts.sum() for cells in dev.cells.values() for texts in cells), default=0)
    return fewest < ENOUGH_TEXTS and dev.choose_strength()[1] is StrengthBasis.BALANCED


def _hurried(training: Mapping[str, Any]) -> dict[str, Any]:
    """A fold's model need only err where the final one does. Its last weights are taken."""
    optimizer, steps = training["optimizer"], training["max_steps"] * (FOLDS - 1) // FOLDS
    if isinstance(rate := optimizer.get("learn_rate"), float):
        optimizer, steps = optimizer | {"learn_rate": rate * HASTE}, -(-steps // HASTE)
    once = {"eval_frequency": steps, "patience": 0} if steps else {}
    return {**training, "optimizer": optimizer, "max_steps": steps, **once}


def _held_out(
    nlp: Language,
    config: Mapping[str, Any],
    train: Sequence[Example],
    dev: Sequence[Example],
    known: DevSet,
    fold: int,
    seed: int,
) -> tuple[Effects, np.ndarray]:
    """One fold's effects and truths, from a model that was trained on the others."""
    run = min(RUN, len(train) // FOLDS)
    held, rest = (
        [eg for i, eg in enumerate(train) if (i // run % FOLDS == fold) == wanted]
        for wanted in (True, False)
    )
    config = {**config, "training": _hurried(config["training"])}
    try:
        model = train_debiased(sharing_copy(nlp, [DEBIASED]), config, rest, dev, seed)
    finally:
        component_named(nlp, DETECTOR).nlp = nlp
    on_held, on_dev = (
        DevSet.of(model.as_classifier(), part, known.removal) for part in (held, dev)
    )
    # Both models have scored dev, which shows how this one's logits map to the final model's.
    final, trial = known.effects.factual, on_dev.effects.factual
    scale = final.std(axis=0) / np.maximum(trial.std(axis=0), 1e-9)
    factual = (on_held.effects.factual - trial.mean(axis=0)) * scale + final.mean(axis=0)
    prior = np.broadcast_to(known.effects.counterfactual[0], factual.shape)
    return on_held.effects._replace(factual=factual, counterfactual=prior), on_held.truths
