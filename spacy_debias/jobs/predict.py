"""`predict` and `explain`: run texts through a trained pipeline."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from spacy.language import Language

from ..adapters.components import deciding_classifier, find_classifier
from ..adapters.spacy_pipeline import classifier_of
from ..data.reader import read_texts
from ..models.tokens import BATCH_TEXTS, batches_by_size
from ..pipeline.assembly import DETECTOR, last_of, sharing_copy
from ..pipeline.detector import StereotypeDetector
from ..pipeline.extensions import Stereotype
from ..workers import Workers, run_on_workers
from .arguments import Pipeline, layout_of, pipeline_of

BATCH_CHARACTERS = 100_000
# spaCy keeps every word that it has met. After this many new ones, a batch's are freed again.
KEPT_WORDS = 300_000


def predict(
    pipeline: Pipeline,
    texts: Any,
    *,
    explain: bool = False,
    textcat: str | None = None,
    workers: Workers | None = None,
    **reading: Any,
) -> Iterator[dict[str, Any]]:
    """For each text, a dict of its `text`, its `label` or `labels`, and its `cats`.

    Only a few batches are in memory at a time, so a file may have any size.

    Args:
        pipeline: Any spaCy pipeline with a classifier.
        texts: A file, a frame, or any iterable of texts.
        explain: Add each token's values for the baseline, under `stereotype`.

    The other arguments are those of `audit`.
    """
    layout = layout_of(reading)
    rows = iter(()) if isinstance(texts, list | tuple) and not texts else read_texts(texts, layout)
    return _predict(pipeline_of(pipeline), rows, textcat, explain, workers or Workers())


def explaining(nlp: Language, textcat: str | None) -> Language:
    """The pipeline, or a copy with a detector added if it has none."""
    if last_of(nlp, StereotypeDetector) is None:
        nlp, name = sharing_copy(nlp), find_classifier(nlp, textcat)
        nlp.add_pipe(DETECTOR, after=name, config={"textcat": name})
    return nlp


def explain(nlp: Language, texts: Iterable[str], textcat: str | None) -> list[Stereotype]:
    """Why the component that has the last word, or the one that is named, decides as it does."""
    existing, name = last_of(nlp, StereotypeDetector), deciding_classifier(nlp, textcat)
    if existing is not None and find_classifier(nlp, existing.textcat) == name:
        return [doc._.stereotype for doc in nlp.pipe(texts)]
    detector: Any = nlp.create_pipe(DETECTOR, config={"textcat": name})
    if existing is not None:
        detector.table, detector.marker = existing.table, existing.marker
    return [doc._.stereotype for doc in detector.pipe(map(nlp.make_doc, texts))]


def _predict(
    nlp: Language, texts: Iterable[str], textcat: str | None, explain: bool, workers: Workers
) -> Iterator[dict[str, Any]]:
    """A result per text, in order. Only a few batches are in memory at a time."""
    name = deciding_classifier(nlp, textcat)
    nlp = explaining(nlp, textcat) if explain else nlp
    batches = batches_by_size(texts, BATCH_TEXTS, BATCH_CHARACTERS)
    with run_on_workers(nlp, partial(_Predictor, name, explain), workers) as run:
        for results in run(batches):
            yield from results


class _Predictor:
    """Without `explain`, only the components that decide the scores run."""

    def __init__(self, name: str, explain: bool, nlp: Language) -> None:
        self.nlp, self.explain, self.classifier = nlp, explain, classifier_of(nlp, name)
        self.limit = len(nlp.vocab.strings) + KEPT_WORDS

    def __call__(self, texts: list[str]) -> list[dict[str, Any]]:
        if len(self.nlp.vocab.strings) < self.limit:
            return self._results(texts)
        with self.nlp.memory_zone():
            return self._results(texts)

    def _results(self, texts: list[str]) -> list[dict[str, Any]]:
        task, results = self.classifier.task, []
        docs = list(self.nlp.pipe(texts)) if self.explain else []
        scores = (
            np.array([[doc.cats.get(k, 0.0) for k in task.labels] for doc in docs])
            if docs
            else self.classifier(texts)
        )
        for i, (text, row, chosen) in enumerate(
            zip(texts, scores.tolist(), task.decisions(scores))
        ):
            labels = [label for label, yes in zip(task.labels, chosen) if yes and text]
            result: dict[str, Any] = (
                {"label": next(iter(labels), None)} if task.exclusive else {"labels": labels}
            )
            result = {"text": text, **result, "cats": dict(zip(task.labels, row))}
            results.append(
                result | ({"stereotype": docs[i]._.stereotype.to_dict()} if docs else {})
            )
        return results
