"""Runs classifiers over labelled Docs, and compares them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import DebiasError
from ..models.tokens import Tokens
from ..pipeline.classifier import Classifier
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.detector import StereotypeDetector
from ..progress import progress
from ..task import Task
from . import groups as grouping
from .compare import RESAMPLES, Comparison, Json, Predictions
from .quality import word_incidence
from .swaps import make_swaps

GROUP_KEY = "spacy_debias.group"
BATCH_SIZE = 256
Scorable = Classifier | DebiasedTextcat


class Assessment(NamedTuple):
    metrics: Json
    scores: dict[str, np.ndarray]


def probabilities(model: Scorable, tokens: Tokens) -> np.ndarray:
    """Scores of fresh copies, so that the Docs keep their gold `cats`."""
    parts = [np.zeros((0, len(model.task.labels)))]
    for start in progress(range(0, len(tokens), BATCH_SIZE), "Scoring", None, "batch"):
        batch = tokens.take(np.arange(start, min(start + BATCH_SIZE, len(tokens))))
        if isinstance(model, DebiasedTextcat):
            parts.append(model.predict(batch.docs()))
        else:
            parts.append(model.task.probabilities(model.logits(batch)))
    return np.concatenate(parts)


def assess(
    models: Mapping[str, Scorable],
    docs: Sequence[Doc],
    detector: StereotypeDetector,
    *,
    terms: Sequence[str] = (),
    positive: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Assessment:
    """`docs` hold gold `cats`. Groups come from their group column, `terms`, or the categories."""
    table, lexicon = detector.require_table()
    task, tokens = next(iter(models.values())).task, Tokens.of(docs)
    swaps = make_swaps(tokens, table, lexicon, seed)
    predictions = {
        name: Predictions(*(_aligned(model, task, texts) for texts in (tokens, swaps.tokens)))
        for name, model in models.items()
    }
    groups = _groups(detector.nlp, docs, terms) or grouping.from_categories(tokens, table, lexicon)
    truths = task.truths(doc.cats for doc in docs)
    comparison = Comparison(
        task, truths, groups, swaps, word_incidence(tokens), positive, resamples, seed
    )
    metrics: dict[str, Any] = comparison.run(predictions)
    metrics["categories"] = [category._asdict() for category in table.categories]
    return Assessment(metrics, {name: own.scores for name, own in predictions.items()})


def _groups(nlp: Language, docs: Sequence[Doc], terms: Sequence[str]) -> grouping.Groups | None:
    column = [doc.user_data.get(GROUP_KEY) for doc in docs]
    if any(column):
        return grouping.from_column(column)
    return grouping.from_terms(nlp, docs, terms) if terms else None


def _aligned(model: Scorable, task: Task, tokens: Tokens) -> np.ndarray:
    labels = model.task.labels
    if set(labels) != set(task.labels):
        raise DebiasError(
            f"The models have different labels, {list(task.labels)} and {list(labels)}. "
            "Compare classifiers for the same task."
        )
    return probabilities(model, tokens)[:, [labels.index(label) for label in task.labels]]
