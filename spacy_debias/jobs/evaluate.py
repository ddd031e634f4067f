"""`evaluate`: a corrected pipeline against the model inside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.rows import is_path
from ..data.splits import rows_of_split
from ..errors import DebiasError
from ..report.result import Report
from .arguments import Pipeline, pipeline_of, records_of, word_list
from .auditing import evaluate_pipeline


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
