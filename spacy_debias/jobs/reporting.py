"""Measures models on texts, and makes the report."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version

from spacy.tokens import Doc

from ..about import __version__
from ..attribution.explainer import Explainer
from ..checks.assess import assess
from ..checks.base import AuditInput
from ..checks.probes import load_probes
from ..checks.user_grids import user_grids
from ..data.docs import raw_texts
from ..data.splits import match_label
from ..models.tokens import tokenizer_of
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.detector import StereotypeDetector
from ..report.excerpts import changed_predictions, word_examples
from ..report.facts import BASELINE, DEBIASED, AttributionSettings, Tuning
from ..report.page import listed_words
from ..report.result import Report
from .review import CORRECT, FIT, review_on_model

# Intervals are narrow enough with this many texts, and resampling more takes much memory.
MAX_TEST_TEXTS = 50_000


def make_report(
    inputs: AuditInput,
    title: str,
    effort: AttributionSettings,
    settings: Mapping[str, object],
    warnings: Sequence[str] = (),
    quotable: Iterable[Doc] | None = None,
) -> Report:
    """The word table's examples come from `quotable`, or else from the tested texts."""
    table = inputs.words.table
    words = [row.word for row in listed_words(table)]
    versions = {"spacy-debias": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in ("spacy", "thinc", "torch", "numpy")}
    return Report(
        title,
        assess(inputs),
        table,
        effort,
        versions,
        settings,
        warnings=warnings,
        examples=word_examples(words, inputs.docs if quotable is None else quotable),
    )


def with_review(report: Report, inputs: AuditInput, command: str) -> Report:
    """A score is predicted only for `correct`, since any other `command` leads to training."""
    if (test := report.assessment.shortcuts) is None:
        return report
    model, texts = inputs.models[inputs.shown], raw_texts(inputs.docs)
    tokenize = tokenizer_of(inputs.make_doc, zip(texts, inputs.docs))
    predicts = inputs.labelled and command == CORRECT
    truths = model.task.truths(doc.cats for doc in inputs.docs) if predicts else None
    return replace(
        report,
        review=review_on_model(
            test.shortcuts, model, texts, tokenize, inputs.lang, truths, command
        ),
    )


def report_on_correction(
    detector: StereotypeDetector,
    pipes: Mapping[str, DebiasedTextcat],
    docs: Sequence[Doc],
    title: str,
    settings: Mapping[str, object],
    *,
    terms: Sequence[str],
    positive_label: str | None,
    seed: int = 0,
    warnings: Sequence[str] = (),
    quotable: Iterable[Doc] | None = None,
) -> Report:
    """Compare the detector's classifier with its corrected models, on Docs with gold `cats`.

    `pipes` are by their names in the report. The one named "debiased" is judged.
    """
    baseline, lang, pipe = detector.classifier, str(detector.nlp.lang), pipes[DEBIASED]
    words = detector.require_table()
    inputs = AuditInput(
        {BASELINE: baseline, **{name: pipe.as_classifier() for name, pipe in pipes.items()}},
        docs,
        words,
        detector.nlp.make_doc,
        lang,
        terms=terms,
        positive=match_label(baseline.task, positive_label),
        seed=seed,
        grids=user_grids(load_probes(lang), detector.policy.categories),
    )
    effort = effort_of(detector.explainer, detector.max_explained)
    report, changes = make_report(inputs, title, effort, settings, warnings, quotable), None
    if errors := report.assessment.errors:
        before, after = errors.models[BASELINE].scores, errors.models[DEBIASED].scores
        changes = changed_predictions(baseline.task, docs, before, after, words.marker)
    tuning = Tuning(
        pipe.calibration,
        pipe.strength_search,
        sigma_was_given=pipe.settings.sigma is not None,
        removal_search=pipe.removal_search,
    )
    methods = {name: pipe.settings.method for name, pipe in pipes.items()}
    return with_review(
        replace(report, methods=methods, tuning=tuning, changes=changes), inputs, FIT
    )


def effort_of(explainer: Explainer, max_explained: int | None) -> AttributionSettings:
    return AttributionSettings(explainer.engine, explainer.budget, max_explained)
