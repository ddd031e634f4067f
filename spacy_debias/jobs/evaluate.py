"""`evaluate`: a corrected pipeline against the model inside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.duplicates import seen_by_split_column
from ..data.splits import rows_of_split
from ..errors import DebiasError
from ..pipeline.assembly import corrected_component, last_of
from ..pipeline.detector import StereotypeDetector
from ..report.facts import DEBIASED
from ..report.result import Report
from .arguments import Pipeline, path_of, pipeline_of, records_of, word_list
from .label_order import labelled_docs
from .reporting import report_on_correction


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
    records = records_of(texts, labels, groups, reading, needs_labels=True)
    records = rows_of_split(seen_by_split_column(records), "test")
    if not records:
        raise DebiasError("`texts` is empty. Give labelled texts to compare the models on.")
    nlp, name, data = pipeline_of(pipeline), path_of(pipeline), path_of(texts)
    pipe, detector = corrected_component(nlp), last_of(nlp, StereotypeDetector)
    if detector is None:
        raise DebiasError("The pipeline has no stereotype_detector, so its baseline is not known.")
    terms = word_list(terms) or []
    return report_on_correction(
        detector,
        {DEBIASED: pipe},
        labelled_docs(nlp, detector.classifier, records),
        Path(data).name if data else name or "the corrected pipeline",
        {"pipeline": name, "data": data, "terms": terms},
        terms=terms,
        positive_label=positive_label,
    )
