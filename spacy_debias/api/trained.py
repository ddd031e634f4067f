"""The functions that take a trained pipeline."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..adapters.components import writers_after
from ..adapters.export import export_model
from ..data.reader import read_texts
from ..data.rows import is_path
from ..data.splits import rows_of_split
from ..errors import DebiasError
from ..jobs import serving
from ..jobs.auditing import evaluate_pipeline
from ..jobs.label_order import labelled_docs
from ..jobs.tuning import Wishes, tune_component
from ..pipeline.assembly import adjustable_copy, corrected_component
from ..pipeline.detaching import detach
from ..report.result import Report
from ..runs.run import corpus_shards
from ..training.corpus import MAX_DEV_TEXTS, sample_docs
from ..workers import Workers
from .arguments import Pipeline, layout_of, pipeline_of, records_of, word_list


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


def evaluate(
    pipeline: Pipeline,
    texts: Any,
    labels: Any = None,
    groups: Any = None,
    *,
    terms: Sequence[str] = (),
    positive_label: Any = None,
    **reading: Any,
) -> Report:
    """Compare a corrected pipeline with the model inside it, on labelled texts.

    The arguments are those of `tune` and `audit`.
    """
    records = rows_of_split(records_of(texts, labels, groups, reading, needs_labels=True), "test")
    if not records:
        raise DebiasError("`texts` is empty. Give labelled texts to compare the models on.")
    name, data = (str(own) if is_path(own) else None for own in (pipeline, texts))
    return evaluate_pipeline(
        pipeline_of(pipeline),
        records,
        title=Path(data).name if data else name or "the corrected pipeline",
        terms=word_list(terms) or (),
        positive_label=positive_label,
        settings={"pipeline": name, "data": data, "terms": word_list(terms)},
    )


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
    return serving.predict(pipeline_of(pipeline), rows, textcat, explain, workers or Workers())


def export(pipeline: Pipeline, to: str | None = None) -> Any:
    """The corrected model, in a form that can stand where the uncorrected one stood.

    Its scores are the pipeline's `doc.cats`. Later changes to the pipeline do not reach it.

    Args:
        pipeline: What `correct` or `fit` made, or the folder of either.
        to: "sklearn" for a scikit-learn classifier, "transformers" for a text-classification
            pipeline, "setfit" or "function". By default it is the form of the model that was
            corrected, and a function for a spaCy model.
    """
    nlp = pipeline_of(pipeline)
    model = detach(nlp)
    if later := writers_after(nlp, model.name):
        raise DebiasError(
            f"The component {later[0]!r} changes doc.cats after the correction, and would be left "
            "out. Disable it before you export, and apply it to the exported scores."
        )
    return export_model(model, to)
