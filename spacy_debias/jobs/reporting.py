"""Measures models on texts, and makes the report."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version

from spacy.tokens import Doc

from ..about import __version__
from ..attribution.explainer import Explainer
from ..checks.assess import assess
from ..checks.base import Subject
from ..pipeline.debiased import DebiasedTextcat
from ..report.excerpts import changed_predictions, word_examples
from ..report.facts import BASELINE, DEBIASED, Effort, Tuning
from ..report.page import listed_words
from ..report.result import Report

# Intervals are narrow enough with this many texts, and resampling more takes much memory.
MAX_TEST_TEXTS = 50_000


def make_report(
    subject: Subject,
    title: str,
    effort: Effort,
    settings: Mapping[str, object],
    warnings: Sequence[str] = (),
    quotable: Iterable[Doc] | None = None,
) -> Report:
    """The word table's examples come from `quotable`, or else from the subject's texts."""
    table = subject.words.table
    words = [row.word for row in listed_words(table)]
    versions = {"spacy-debias": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in ("spacy", "thinc", "torch", "numpy")}
    return Report(
        title,
        assess(subject),
        table,
        effort,
        versions,
        settings,
        warnings=warnings,
        examples=word_examples(words, subject.docs if quotable is None else quotable),
    )


def with_correction(
    report: Report, subject: Subject, methods: Mapping[str, str], tuning: Tuning
) -> Report:
    """A report on a baseline and its corrected models, with what the chosen one changed."""
    changes = None
    if errors := report.assessment.errors:
        before, after = errors.models[BASELINE].scores, errors.models[DEBIASED].scores
        marker = subject.words.marker
        changes = changed_predictions(subject.task, subject.docs, before, after, marker)
    return replace(report, methods=methods, tuning=tuning, changes=changes)


def effort_of(explainer: Explainer, max_explained: int | None) -> Effort:
    return Effort(explainer.engine, explainer.budget, max_explained)


def tuning_of(pipe: DebiasedTextcat) -> Tuning:
    given = pipe.settings.sigma is not None
    return Tuning(
        pipe.calibration,
        pipe.strength_search,
        sigma_was_given=given,
        removal_search=pipe.removal_search,
    )
