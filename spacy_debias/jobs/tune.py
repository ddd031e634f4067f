"""The functions that take a trained pipeline."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..data.rows import is_path
from ..data.splits import rows_of_split
from ..pipeline.assembly import adjustable_copy, corrected_component
from .arguments import Pipeline, pipeline_of, records_of
from .label_order import labelled_docs
from .training.run_folder import corpus_shards
from .training.shards import MAX_DEV_TEXTS, sample_docs
from .tuning import Wishes, tune_component


def tune(
    pipeline: Pipeline,
    texts: Any = None,
    labels: Any = None,
    *,
    strength: float | None = None,
    threshold: float | Mapping[str, float] | None = None,
    max_false_positive_rate: float | None = None,
    min_recall: float | None = None,
    positive_label: Any = None,
    removal: float | None = None,
    **reading: Any,
) -> Language:
    """A copy of a corrected pipeline with another strength, removal or threshold. Nothing trains.

    Args:
        pipeline: What `correct` or `fit` made, or the folder of either.
        texts: Labelled texts that the model was not trained on, as `audit` takes them. The output
            folder of `fit` brings its own.
        strength: From 0 to 1.
        threshold: The score that the positive label needs, or a score for each label.
        max_false_positive_rate: Set the threshold to flag at most this share of negative texts.
        min_recall: Set the threshold to flag at least this share of positive texts.
        removal: From 0 to 1, as in `correct`.

    The other arguments are those of `audit`.
    """
    wishes = Wishes(
        strength, threshold, max_false_positive_rate, min_recall, positive_label, removal
    )
    records = rows_of_split(records_of(texts, labels, None, reading, needs_labels=True), "dev")
    nlp = adjustable_copy(pipeline) if isinstance(pipeline, Language) else pipeline_of(pipeline)
    pipe = corrected_component(nlp)
    docs = labelled_docs(nlp, pipe.as_classifier(), records)
    if not docs and is_path(pipeline) and (shards := corpus_shards(Path(str(pipeline)), "dev")):
        docs = sample_docs(nlp, shards, MAX_DEV_TEXTS)
    tune_component(pipe, docs, wishes)
    return nlp
