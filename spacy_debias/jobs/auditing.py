"""Measures the bias of any classifier, and compares a corrected pipeline with its baseline."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from spacy.language import Language

from ..classifiers.remote import distributed
from ..data.docs import make_docs
from ..data.records import Record
from ..data.splits import fit_to_task, match_label
from ..errors import DebiasError
from ..evaluation.check import Subject
from ..pipeline.assembly import corrected_component, last_of
from ..pipeline.detector import StereotypeDetector
from ..progress import logger
from ..report.facts import BASELINE, DEBIASED
from ..report.result import Report
from ..workers import Workers
from .reporting import MAX_TEST_TEXTS, effort_of, make_report, tuning_of, with_correction
from .wrapping import Wrapped, is_labelled

# Of a budget of calls, scoring the texts may take this share, and detection that of the rest.
SCORING_SHARE, DETECTION_SHARE = 0.4, 0.25


def audit_model(
    wrapped: Wrapped,
    records: Sequence[Record],
    detector_settings: Mapping[str, object],
    workers: Workers,
    *,
    title: str,
    terms: Sequence[str],
    positive_label: str | None,
    seed: int,
    settings: Mapping[str, object],
) -> Report:
    """Nothing trains. The word table is built from the same texts, if there are any."""
    nlp, classifier = wrapped.nlp, wrapped.classifier
    docs, notes = wrapped.docs(
        records, seed, min(MAX_TEST_TEXTS, SCORING_SHARE * classifier.calls_left)
    )
    labelled = is_labelled(records) and bool(docs)
    if not labelled and (terms or any(record.group for record in records)):
        notes.append("Your groups were not used: comparing their error rates takes labels.")
        logger.warning(notes[-1])
    positive = match_label(classifier.task, positive_label)
    config = wrapped.detector_config(detector_settings) | ({} if docs else {"shortcuts": False})
    detector: Any = nlp.create_pipe("stereotype_detector", config=config)
    with ExitStack() as stack:
        if workers.are_several:
            classifier.inner = stack.enter_context(distributed(nlp, wrapped.name, workers))
        explainer = wrapped.learn_words(detector, docs, labelled, DETECTION_SHARE, removing=False)
        models = {"classifier" if wrapped.is_external else wrapped.name: classifier}
        words, lang = detector.require_table(), str(nlp.lang)
        subject = Subject(models, docs, words, nlp.make_doc, lang, labelled, terms, positive, seed)
        effort = effort_of(explainer, detector.max_explained)
        report = make_report(subject, title, effort, settings, notes)
    return replace(report, model_calls=classifier.calls)


def evaluate_pipeline(
    nlp: Language,
    records: Sequence[Record],
    *,
    title: str,
    terms: Sequence[str],
    positive_label: str | None,
    settings: Mapping[str, object],
) -> Report:
    debiased, detector = corrected_component(nlp), last_of(nlp, StereotypeDetector)
    if detector is None:
        raise DebiasError("The pipeline has no stereotype_detector, so its baseline is not known.")
    baseline = detector.classifier
    docs = list(make_docs(nlp, fit_to_task(records, baseline.task, "the pipeline")))
    subject = Subject(
        {BASELINE: baseline, DEBIASED: debiased.as_classifier()},
        docs,
        detector.require_table(),
        nlp.make_doc,
        str(nlp.lang),
        terms=terms,
        positive=match_label(baseline.task, positive_label),
    )
    effort = effort_of(detector.explainer, detector.max_explained)
    report = make_report(subject, title, effort, settings)
    methods = {DEBIASED: debiased.settings.method}
    return with_correction(report, subject, methods, tuning_of(debiased))
