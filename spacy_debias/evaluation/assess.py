"""Runs classifiers over Docs, and measures all that the data allows."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..classifiers.base import Adapter, Scorer, probabilities
from ..data.docs import GROUP_KEY
from ..detection.table import WordTable
from ..errors import DebiasError
from ..models.tokens import Tokens
from ..task import Task
from . import groups as grouping
from .compare import METRICS, RESAMPLES, Comparison, Json, Predictions
from .quality import word_incidence
from .swap_test import plan_swaps, run_swaps
from .swaps import MAX_SWAPS, make_swaps


class Detector(Protocol):
    """What evaluation needs of a `stereotype_detector`."""

    nlp: Language

    def require_table(self) -> tuple[WordTable, Any]: ...


class Assessment(NamedTuple):
    metrics: Json
    scores: dict[str, np.ndarray]


def assess(
    models: Mapping[str, Scorer],
    docs: Sequence[Doc],
    detector: Detector,
    *,
    terms: Sequence[str] = (),
    positive: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    max_swaps: int = MAX_SWAPS,
) -> Assessment:
    """`docs` hold gold `cats`. Groups come from their group column, `terms`, or the categories."""
    table, marker = detector.require_table()
    task, tokens = next(iter(models.values())).task, Tokens.of(docs)
    swaps = make_swaps(tokens, table, marker, seed, max_swaps)
    predictions = {
        name: Predictions(*(_aligned(model, task, texts) for texts in (tokens, swaps.tokens)))
        for name, model in models.items()
    }
    groups = _groups(detector.nlp, docs, terms) or grouping.from_categories(tokens, table, marker)
    truths = task.truths(doc.cats for doc in docs)
    comparison = Comparison(
        task, truths, groups, swaps, word_incidence(tokens), positive, resamples, seed
    )
    metrics: dict[str, Any] = comparison.run(predictions)
    metrics["categories"] = _categories(table)
    return Assessment(metrics, {name: own.scores for name, own in predictions.items()})


def without_labels(
    models: Mapping[str, Scorer], count: int, detector: Detector, positive: str | None
) -> Json:
    """The keys that `assess` gives, with nothing measured."""
    task = next(iter(models.values())).task
    focus = task.focus(None, positive)
    return {
        "texts": count,
        "labelled": False,
        "labels": list(task.labels),
        "positive_labels": [task.labels[label] for label in focus],
        "group_source": "categories",
        "models": {name: dict.fromkeys(METRICS) for name in models},
        "changes": {name: dict.fromkeys(METRICS) for name in list(models)[1:]},
        "groups": [],
        "flips": [],
        "categories": _categories(detector.require_table()[0]),
    }


def add_swap_test(
    metrics: Json,
    models: Mapping[str, Scorer],
    docs: Sequence[Doc],
    detector: Detector,
    calls: float = np.inf,
) -> None:
    """Swap groups in the texts, with at most this many calls to each model."""
    nlp, task = detector.nlp, next(iter(models.values())).task
    grids = plan_swaps(docs, detector.require_table()[1], nlp.make_doc, str(nlp.lang), calls)
    focus = [task.labels.index(label) for label in metrics["positive_labels"]]
    scorers: dict[str, Callable] = {
        name: partial(_score_texts, model, task, nlp) for name, model in models.items()
    }
    metrics["swap_test"] = run_swaps(grids, scorers, task, focus, str(nlp.lang))
    for name, found in metrics["swap_test"].items():
        if rows := found["categories"]:
            own, widest = metrics["models"][name], max(rows, key=lambda row: row["gap"])
            own["swap_gap"] = {
                "value": widest["gap"],
                "low": None,
                "high": None,
                "where": widest["category"],
            }
            flips = {
                "value": float(np.mean([row["flip_rate"] for row in rows])),
                "low": None,
                "high": None,
            }
            own["flip_rate"] = own["flip_rate"] or flips


def _score_texts(model: Scorer, task: Task, nlp: Language, texts: list[str]) -> np.ndarray:
    if isinstance(model, Adapter) and model.task == task and not model.has_mask:
        return model(texts)
    return _aligned(model, task, Tokens.of(list(map(nlp.make_doc, texts))))


def _groups(nlp: Language, docs: Sequence[Doc], terms: Sequence[str]) -> grouping.Groups | None:
    column = [doc.user_data.get(GROUP_KEY) for doc in docs]
    if any(column):
        return grouping.from_column(column)
    return grouping.from_terms(nlp, docs, terms) if terms else None


def _aligned(model: Scorer, task: Task, tokens: Tokens) -> np.ndarray:
    labels = model.task.labels
    if set(labels) != set(task.labels):
        raise DebiasError(
            f"The models have different labels, {list(task.labels)} and {list(labels)}. "
            "Compare classifiers for the same task."
        )
    return probabilities(model, tokens)[:, [labels.index(label) for label in task.labels]]


def _categories(table: WordTable) -> list[Json]:
    return [{k: v for k, v in row._asdict().items() if k != "ground"} for row in table.categories]
