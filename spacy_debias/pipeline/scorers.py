"""Registered scorers, for `spacy train` and `spacy evaluate`."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from spacy import registry
from spacy.scorer import Scorer
from spacy.training import Example

from ..checks.quality import macro_f1, word_fairness, word_incidence
from ..models.tokens import Tokens
from ..task import Task
from .debiased import DebiasedTextcat
from .tuning import search_pipe

Scores = dict[str, Any]


def _read(examples: list[Example], settings: Scores) -> tuple[Task, np.ndarray, np.ndarray]:
    """The task, truths and scores. spaCy passes a textcat's `labels` to its scorer."""
    labels = settings.get("labels") or sorted({c for eg in examples for c in eg.reference.cats})
    rows = [[eg.predicted.cats.get(label, 0.0) for label in labels] for eg in examples]
    scores = np.array(rows).reshape(len(examples), len(labels))
    sums = scores.sum(axis=1)
    exclusive = len(labels) > 1 and np.allclose(sums[sums > 0], 1, atol=1e-4)
    exclusive = settings.get("exclusive", exclusive)
    threshold = 0.5 if exclusive else settings.get("threshold") or 0.5
    task = settings.get("task") or Task(tuple(labels), exclusive, threshold)
    return task, task.truths(eg.reference.cats for eg in examples), scores


def score_macro_f1(examples: Iterable[Example], **settings: Any) -> Scores:
    return {"cats_macro_f": macro_f1(*_read(list(examples), settings))}


def score_word_fairness(examples: Iterable[Example], **settings: Any) -> Scores:
    examples = list(examples)
    task, _, scores = _read(examples, settings)
    incidence = word_incidence(Tokens.of([eg.predicted for eg in examples]))
    return {"word_fairness": word_fairness(task, incidence, scores)}


def score_debiased(examples: Iterable[Example], *, pipe: DebiasedTextcat, **_: Any) -> Scores:
    """spaCy's `cats_*` scores, and ours under names that another classifier cannot overwrite."""
    examples, task = list(examples), pipe.task
    if not examples:
        return {}
    settings = {"labels": task.labels, "task": task}
    calibration, search = search_pipe(pipe, examples)
    pipe.last_scored = search.macro_f1, calibration
    return {
        **Scorer.score_cats(
            examples,
            "cats",
            labels=task.labels,
            multi_label=not task.exclusive,
            # spaCy takes one threshold for all labels.
            threshold=None if task.exclusive else float(np.median(task.threshold)),
        ),
        "debiased_macro_f": score_macro_f1(examples, **settings)["cats_macro_f"],
        "debiased_word_fairness": score_word_fairness(examples, **settings)["word_fairness"] / 100,
        "debiased_calibrated_f": search.macro_f1,
        "debiased_best_sigma": search.sigma,
    }


@registry.scorers("spacy_debias.macro_f1_scorer.v1")
def make_macro_f1_scorer() -> Callable[..., Scores]:
    return score_macro_f1


@registry.scorers("spacy_debias.word_fairness_scorer.v1")
def make_word_fairness_scorer() -> Callable[..., Scores]:
    return score_word_fairness


@registry.scorers("spacy_debias.debiased_textcat_scorer.v1")
def make_debiased_scorer() -> Callable[..., Scores]:
    return score_debiased
