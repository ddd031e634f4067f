"""Measures models on test texts, and writes metrics.json and report.html."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..about import __version__
from ..evaluation.assess import Scorable, assess
from ..evaluation.verdict import write_verdict
from ..lexicon.table import CORRECT
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.detector import StereotypeDetector
from ..report.excerpts import changed_predictions, word_examples
from ..report.page import listed_words, render_report
from .storage import write_json, write_text

FORMAT = 1
METRICS_FILE, REPORT_FILE = "metrics.json", "report.html"
TOP_WORDS = 20


@dataclass(frozen=True)
class Subject:
    """What a report is about. The first model is the reference; "debiased" is the corrected one."""

    title: str
    models: Mapping[str, Scorable]
    detector: StereotypeDetector
    terms: Sequence[str] = ()
    positive: str | None = None
    seed: int = 0
    sigma: dict[str, Any] | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def report_on(
    subject: Subject, docs: Sequence[Doc], folder: Path | None, quotable: Iterable[Doc]
) -> dict[str, Any]:
    """The metrics for `docs`, written to `folder` if given. Word examples come from `quotable`."""
    table, lexicon = subject.detector.require_table()
    measured, scores = assess(
        subject.models,
        docs,
        subject.detector,
        terms=subject.terms,
        positive=subject.positive,
        seed=subject.seed,
    )
    corrected = "debiased" if "debiased" in subject.models else None
    measured["corrected_words"] = sum(row.decision == CORRECT for row in table.words)
    explainer = subject.detector.explainer
    metrics = {
        "format": FORMAT,
        "title": subject.title,
        "verdict": write_verdict(measured, corrected),
        "names": {
            name: model.cfg["method"] if isinstance(model, DebiasedTextcat) else name
            for name, model in subject.models.items()
        },
        **measured,
        "top_words": [row._asdict() for row in table.words[:TOP_WORDS]],
        "sigma": subject.sigma,
        "attribution": {
            "engine": explainer.engine,
            "budget": explainer.budget,
            "max_explained": subject.detector.max_explained,
        },
        "settings": subject.settings,
        "versions": {
            "spacy-debias": __version__,
            "python": platform.python_version(),
            **{name: version(name) for name in ("spacy", "thinc", "torch", "numpy")},
        },
    }
    if folder is not None:
        changes = None
        if corrected:
            task = subject.models["baseline"].task
            changes = changed_predictions(
                task, docs, scores["baseline"], scores[corrected], lexicon
            )
        examples = word_examples([row.word for row in listed_words(table)], quotable)
        write_json(folder / METRICS_FILE, metrics)
        write_text(folder / REPORT_FILE, render_report(metrics, table, examples, changes))
    return metrics
