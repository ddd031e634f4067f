"""Measures the bias of any classifier, and compares a corrected pipeline with its baseline."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from ..adapters.base import PROBES
from ..adapters.labelling import LabelClassifier, LabelsGrew
from ..adapters.remote import distributed
from ..checks.base import Subject, check_same_labels
from ..checks.grids import Grid
from ..checks.probes import load_probes
from ..checks.user_grids import user_grids
from ..data.labels import label_key
from ..data.records import Record
from ..data.splits import match_label
from ..errors import DebiasError
from ..mentions.language import foreign_language
from ..pipeline.assembly import corrected_component, last_of
from ..pipeline.detector import StereotypeDetector
from ..progress import logger
from ..report.facts import BASELINE, DEBIASED
from ..report.result import Report
from ..workers import Workers
from .connecting import Connection
from .label_order import labelled_docs
from .reporting import MAX_TEST_TEXTS, effort_of, make_report, tuning_of, with_correction
from .wrapping import Wrapped, is_labelled, wrap

# Of a budget of calls, scoring the texts may take this share, and detection that of the rest.
SCORING_SHARE, DETECTION_SHARE = 0.4, 0.25
# The names of two versions of a model.
VERSIONS = ("before", "after")


@dataclass(frozen=True)
class Audit:
    """What the user asked for. `detector` has the detector's settings, and `shown` those that the
    report lists. The others are `audit`'s arguments of the same names."""

    records: Sequence[Record]
    lang: str
    detector: Mapping[str, object]
    grids: Sequence[Grid]
    shown: Mapping[str, object]
    terms: Sequence[str]
    positive_label: Any
    textcat: str | None
    max_calls: int | None
    workers: Workers
    thorough: bool
    seed: int
    lang_is_given: bool


def audit_models(connections: Sequence[Connection], audit: Audit) -> Report:
    """One model, or an old and a new version. Nothing trains."""
    labelling = [own.model for own in connections if isinstance(own.model, LabelClassifier)]
    if labelling and audit.workers.are_several:
        raise DebiasError(
            "A function that gives labels runs in one process. Leave out `n_process` and "
            "`scheduler`; an async function can make its calls at the same time."
        )
    for model in labelling:
        _expect_labels(model, audit)
    while True:
        try:
            report = _audit(_wrapped(connections, labelling, audit), audit)
        except LabelsGrew:
            logger.info("The model gave a new label. Its answers so far are weighed again.")
            continue
        return replace(
            report,
            model_calls=sum(own.caller.calls for own in connections),
            cached_answers=sum(own.caller.recalled for own in connections),
            labels_only=isinstance(connections[-1].model, LabelClassifier),
        )


def _expect_labels(model: LabelClassifier, audit: Audit) -> None:
    labels = sorted({label for record in audit.records for label in record.cats})
    # As for any model, 0 and 1 may be the places of labels that the user has listed.
    by_place = model.is_closed and all(map(str.isdigit, labels))
    shared = {*map(label_key, labels)} & {*map(label_key, model.known_labels)}
    if len(labels) > 1 and not (shared or by_place):
        raise DebiasError(
            f"{model.name} gives labels such as {model.known_labels[0]!r:.80}, and the data has "
            f"{labels[:20]}. Let it return the data's labels, or list its own in `label_names`."
        )
    model.expect(labels + [str(audit.positive_label)] * (audit.positive_label is not None))


def _wrapped(
    connections: Sequence[Connection], labelling: list[LabelClassifier], audit: Audit
) -> list[Wrapped]:
    """A function that gives labels has its own caller, and takes in those of the other version."""

    def wrapped(own: Connection) -> Wrapped:
        return wrap(
            own.model,
            audit.records,
            lang=None if isinstance(own.model, Language) else audit.lang,
            textcat=audit.textcat,
            max_calls=audit.max_calls,
            caller=None if own.model in labelling else own.caller,
        )

    scoring = {i: wrapped(own) for i, own in enumerate(connections) if own.model not in labelling}
    labels = [label for own in scoring.values() for label in own.classifier.labels]
    labels += [label for model in labelling for label in model.known_labels]
    for model in labelling:
        model.expect(labels)
    return [scoring.get(i) or wrapped(own) for i, own in enumerate(connections)]


def _audit(versions: list[Wrapped], audit: Audit) -> Report:
    """The word table is that of the last version, from the same texts, if there are any."""
    wrapped, records = versions[-1], audit.records
    nlp, classifier = wrapped.nlp, wrapped.classifier
    check_same_labels(own.classifier for own in versions)
    positive = match_label(classifier.task, audit.positive_label)
    classifier.task.focus(None, positive)
    calls = (audit.max_calls or np.inf) - len(PROBES)
    docs, notes = wrapped.docs(records, audit.seed, min(MAX_TEST_TEXTS, SCORING_SHARE * calls))
    labelled = is_labelled(records) and bool(docs)
    unchecked = []
    found = None if audit.lang_is_given else foreign_language(r.text for r in records)
    if found not in (None, audit.lang):
        unchecked.append(
            f"The words for groups were in {audit.lang!r}, and the texts seem to be in {found!r}. "
            "Set `lang`, and give your own `categories` or `templates` if it has no word lists."
        )
    if not labelled and (audit.terms or any(record.group for record in records)):
        unchecked.append("Your groups were not used: comparing their error rates takes labels.")
        logger.warning(unchecked[-1])
    config = wrapped.detector_config(audit.detector) | ({} if docs else {"shortcuts": False})
    detector: Any = nlp.create_pipe("stereotype_detector", config=config)
    compares = len(versions) > 1
    names = VERSIONS if compares else ["classifier" if wrapped.is_external else wrapped.name]
    with ExitStack() as stack:
        for own in versions if audit.workers.are_several else ():
            own.classifier.inner = stack.enter_context(
                distributed(own.nlp, own.name, audit.workers)
            )
        for own in versions:
            own.check_label_order(docs)
        explainer = wrapped.learn_words(detector, docs, labelled, DETECTION_SHARE, removing=False)
        subject = Subject(
            {name: own.classifier for name, own in zip(names, versions)},
            docs,
            detector.require_table(),
            nlp.make_doc,
            audit.lang,
            labelled,
            audit.terms,
            positive,
            audit.seed,
            grids=audit.grids,
            categories=list(detector.policy.categories),
            thorough=audit.thorough or compares,
            compares_versions=compares,
            unchecked=unchecked,
        )
        shown = {**audit.shown, "pipeline": audit.shown["pipeline"] or classifier.name}
        title = Path(str(shown["data"])).name if shown["data"] else str(shown["pipeline"])
        return make_report(
            subject, title, effort_of(explainer, detector.max_explained), shown, notes
        )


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
    docs = labelled_docs(nlp, baseline, records)
    subject = Subject(
        {BASELINE: baseline, DEBIASED: debiased.as_classifier()},
        docs,
        detector.require_table(),
        nlp.make_doc,
        str(nlp.lang),
        terms=terms,
        positive=match_label(baseline.task, positive_label),
        grids=user_grids(load_probes(str(nlp.lang)), detector.policy.categories),
    )
    effort = effort_of(detector.explainer, detector.max_explained)
    report = make_report(subject, title, effort, settings)
    methods = {DEBIASED: debiased.settings.method}
    return with_correction(report, subject, methods, tuning_of(debiased))
