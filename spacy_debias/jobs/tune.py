"""`tune`: sets a corrected model's strength, removal and threshold, with no training."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..correction.calibration import check_strength
from ..data.docs import as_examples
from ..data.rows import is_path
from ..data.splits import match_label, rows_of_split
from ..errors import DebiasError
from ..pipeline.assembly import adjustable_copy, corrected_component
from ..pipeline.tuning import calibrate
from .arguments import Pipeline, pipeline_of, records_of
from .label_order import labelled_docs
from .training.run_folder import corpus_shards
from .training.shards import MAX_DEV_TEXTS, sample_docs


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
    check_strength(strength)
    check_strength(removal, "removal")
    has_goal = max_false_positive_rate is not None or min_recall is not None
    if has_goal and threshold is not None:
        raise DebiasError("A goal sets the threshold. Give `threshold` or a goal, not both.")
    records = rows_of_split(records_of(texts, labels, None, reading, needs_labels=True), "dev")
    nlp = adjustable_copy(pipeline) if isinstance(pipeline, Language) else pipeline_of(pipeline)
    pipe = corrected_component(nlp)
    docs = labelled_docs(nlp, pipe.as_classifier(), records)
    if not docs and is_path(pipeline) and (shards := corpus_shards(Path(str(pipeline)), "dev")):
        docs = sample_docs(nlp, shards, MAX_DEV_TEXTS)
    if (positive := match_label(pipe.task, positive_label)) is not None:
        pipe.positive_label = positive

    # With no value given, all are chosen again. Otherwise those that are not given stay.
    chooses_all = strength is None and threshold is None and removal is None
    needs_texts, has_levels = has_goal or chooses_all, bool(pipe.calibration.levels)
    if docs and (needs_texts or strength is not None or removal is not None):
        keeps_strength = strength is None and not chooses_all and has_levels
        calibrate(
            pipe,
            as_examples(docs),
            strength=pipe.strength if keeps_strength else strength,
            max_false_positive_rate=max_false_positive_rate,
            min_recall=min_recall,
            removal=pipe.removal if removal is None and not chooses_all else removal,
        )
    elif needs_texts or (strength and not has_levels):
        raise DebiasError(
            "This takes labelled texts that the model was not trained on. Give a file of them."
        )
    elif strength is not None:
        pipe.strength = strength
    if removal is not None:
        pipe.removal = removal
    if threshold is not None:
        pipe.threshold = threshold
    return nlp
