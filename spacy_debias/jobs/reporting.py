"""Measures models on texts, and makes the report."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..about import __version__
from ..classifiers.base import Scorer
from ..classifiers.metered import Metered
from ..detection.table import CORRECT
from ..evaluation import findings, verdict
from ..evaluation.assess import add_swap_test, assess, without_labels
from ..evaluation.swaps import MAX_SWAPS
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.detector import StereotypeDetector
from ..report.calibration import STRENGTH_BASES
from ..report.excerpts import changed_predictions, word_examples
from ..report.page import listed_words
from ..report.result import FORMAT, Report

TOP_WORDS = 20
# Enough to put a flip rate within two points, where each call is dear.
COSTLY_SWAPS = 400
# Intervals are narrow enough with this many texts, and resampling more takes much memory.
MAX_TEST_TEXTS = 50_000


@dataclass(frozen=True)
class ReportPlan:
    """What a report is about. The first model is the reference; "debiased" is the corrected one."""

    title: str
    models: Mapping[str, Scorer]
    detector: StereotypeDetector
    terms: Sequence[str] = ()
    positive: str | None = None
    seed: int = 0
    sigma: dict[str, Any] | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    labelled: bool = True
    notes: Sequence[str] = ()
    tuned_baseline_macro_f1: float | None = None


def make_report(plan: ReportPlan, docs: Sequence[Doc], quotable: Iterable[Doc]) -> Report:
    """`docs` are the test texts. The word table's examples come from `quotable`."""
    table, marker = plan.detector.require_table()
    first = next(iter(plan.models))
    corrected = "debiased" if "debiased" in plan.models and len(plan.models) > 1 else None
    measured, scores = _measure(plan, docs)
    measured["corrected_words"] = sum(row.decision == CORRECT for row in table.words)
    measured["tuned_baseline_macro_f1"] = plan.tuned_baseline_macro_f1
    measured["biased"] = findings.is_biased(measured, corrected or first)
    reference, explainer = plan.models[first], plan.detector.explainer
    metrics = {
        "format": FORMAT,
        "title": plan.title,
        "judged": corrected or first,
        "verdict": verdict.write_verdict(measured, corrected),
        "example": findings.example(measured, first),
        "next": verdict.next_step(measured, corrected),
        "notes": [
            *plan.notes,
            *verdict.write_notes(measured, corrected),
            *_left_alone(measured, corrected),
        ],
        "names": {
            name: model.settings.method if isinstance(model, DebiasedTextcat) else name
            for name, model in plan.models.items()
        },
        **measured,
        "model_calls": reference.calls if isinstance(reference, Metered) else None,
        "top_words": [row._asdict() for row in table.words[:TOP_WORDS]],
        "sigma": plan.sigma,
        "calibration": _calibration(plan.models[corrected]) if corrected else None,
        "attribution": {
            "engine": explainer.engine,
            "budget": explainer.budget,
            "max_explained": plan.detector.max_explained,
        },
        "settings": plan.settings,
        "versions": {
            "spacy-debias": __version__,
            "python": platform.python_version(),
            **{name: version(name) for name in ("spacy", "thinc", "torch", "numpy")},
        },
    }
    if isinstance(reference, Metered):
        metrics["notes"].append(f"The model was called on {reference.calls:,} texts.")
    changes = None
    if corrected:
        changes = changed_predictions(
            reference.task, docs, scores[first], scores[corrected], marker
        )
    examples = word_examples([row.word for row in listed_words(table)], quotable)
    return Report(metrics, table, examples, changes)


def _measure(plan: ReportPlan, docs: Sequence[Doc]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    def calls_left() -> float:
        return min(getattr(model, "calls_left", np.inf) for model in plan.models.values())

    if plan.labelled:
        options: Any = {"terms": plan.terms, "positive": plan.positive, "seed": plan.seed}
        costly = any(getattr(model, "costly", False) for model in plan.models.values())
        most = int(min(COSTLY_SWAPS if costly else MAX_SWAPS, calls_left() / 8))
        measured, scores = assess(plan.models, docs, plan.detector, max_swaps=most, **options)
    else:
        measured, scores = without_labels(plan.models, len(docs), plan.detector, plan.positive), {}
    add_swap_test(measured, plan.models, docs, plan.detector, calls_left())
    return measured, scores


def _left_alone(measured: dict[str, Any], corrected: str | None) -> list[str]:
    return [
        (
            f"Words for {category['name']} are not corrected: {category['reason']}. `scope` "
            "overrules that."
        )
        for category in measured["categories"]
        if corrected and not category["corrected"] and "subject" in category["reason"]
    ]


def _calibration(pipe: Any) -> dict[str, Any]:
    search = pipe.strength_search
    return pipe.calibration.to_dict() | {
        "reason": STRENGTH_BASES[search.basis] if search else "",
        "points": [point._asdict() for point in search.points] if search else [],
    }
