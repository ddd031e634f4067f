"""`audit`: measures the bias and the shortcuts of any model, or of two versions of one."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from ..adapters.base import PROBES, HoldsClassifier, ModelOptions
from ..adapters.calling import RETRIES, Caller
from ..adapters.labelling import LabelClassifier, LabelsGrew
from ..adapters.metered import check_limit
from ..checks.base import AuditInput
from ..checks.groups import from_column
from ..checks.probes import load_probes
from ..checks.user_grids import user_grids
from ..checks.user_sentences import read_pairs, read_templates
from ..checks.waivers import SHORTCUTS, Waivers
from ..data.duplicates import seen_by_split_column
from ..data.records import Record
from ..data.rows import is_path
from ..data.splits import match_label, rows_of_split
from ..errors import DebiasError, check_count
from ..mentions.language import choose_language, foreign_language
from ..mentions.seeds import category_names
from ..pipeline.assembly import DETECTOR, last_of
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.detector import StereotypeDetector
from ..progress import logger
from ..report.result import Report
from ..shortcuts.decisions import DecisionsFile, read_decisions
from ..task import Task
from ..workers import Workers
from .arguments import (
    Categories,
    Shortcuts,
    Words,
    given_only,
    models_and_records,
    path_of,
    shortcut_setting,
    word_list,
)
from .connecting import connect, expect_labels, label_only_models, on_workers, wrap_all
from .reporting import MAX_TEST_TEXTS, effort_of, make_report, with_review
from .review import CORRECT, NEUTRALIZE
from .rewriter import plain_language
from .wrapping import WrappedModel, check_lang, is_labelled

# The names of two versions of a model.
VERSIONS = ("before", "after")
# Of a budget of calls, scoring the texts may take this share, and the word table that of the rest.
SCORING_SHARE, WORD_TABLE_SHARE = 0.4, 0.25


def audit(
    model: Any,
    texts: Any = None,
    labels: Any = None,
    groups: Any = None,
    *,
    terms: Sequence[str] = (),
    positive_label: Any = None,
    label_names: Sequence[Any] | None = None,
    lang: str | None = None,
    textcat: str | None = None,
    categories: Categories = None,
    vectors: str | None = None,
    max_calls: int | None = None,
    budget: int | None = None,
    max_explained: int | None = None,
    int8: bool = False,
    workers: Workers | None = None,
    seed: int = 0,
    shortcuts: Shortcuts = True,
    templates: Any = None,
    pairs: Any = None,
    thorough: bool = False,
    baseline: Any = None,
    batch_size: int | None = None,
    retries: int = RETRIES,
    cache: str | PathLike[str] | None = None,
    model_id: str | None = None,
    baseline_id: str | None = None,
    subject: Words = None,
    waive: Words = None,
    decisions: DecisionsFile = None,
    **reading: Any,
) -> Report:
    """Find out whether a classifier treats groups unequally, or leans on shortcuts.

    Args:
        model: A spaCy, Hugging Face, SetFit or scikit-learn model; a function from a list of texts
            to probabilities or to labels, which may be async; or the name of one: a path, a
            package, "hf:NAME" or "file.py:NAME".
        texts: A list of texts, or anything that `fit` reads. By default, built-in sentences.
        labels: The right label for each text, or False to ignore those in a file or a frame.
        groups: A group, or None, for each text, or the name of a column. Several columns, as a list
            or a dict, are tested alone and crossed. Numbers are tested in bands and one by one.
        terms: Words or phrases that each define a group.
        positive_label: The label that counts as flagged. By default the rarer of two.
        label_names: Names for the scores, in order, of a model that is not a spaCy pipeline, or all
            the labels of one that gives no scores.
        lang: The texts' language, as a spaCy code. By default the pipeline's, or else detected.
        textcat: The classifier's name, in a spaCy pipeline that has several.
        categories: Your own categories: names mapped to `words`, `seeds` and `patterns`.
        vectors: Word vectors for those seeds.
        max_calls: The most texts that the model may be asked to score.
        budget: The most model calls per text, in finding the words that it leans on.
        max_explained: Explain about this many whole texts, and not each word only as needed.
        int8: Run a Hugging Face model with 8-bit weights, which is faster and less exact.
        workers: Processes or a Dask cluster to call the model on.
        seed: The random seed.
        shortcuts: False does not look for them, and a list names those to try. See `correct`.
        templates: Sentences with a slot, such as "I am {religion}." or "{He|She} ran.", or a file.
        pairs: Pairs of texts that should score alike, or a file or a frame of two columns.
        thorough: Go on with every swap once a bias is found, for the steadiest figures.
        baseline: An earlier version of the model, to compare it with. See `Report.regressions`.
        batch_size: The most texts in one call to the model.
        retries: How often a call that fails is made again.
        cache: A folder that keeps every answer, so that none is asked for twice.
        model_id: What the cache knows the model by. A function needs one, and other models are
            known by their weights without it.
        baseline_id: The same for the baseline.
        subject: The categories that the task is about, which are not tested. By default those that
            a corrected pipeline was made with.
        waive: Checks to leave out of the verdict, by their names in the report.
        decisions: The file that the review in a report saved. What is marked "remove" counts as a
            shortcut, and what is marked "keep" does not. Others are still looked for.
        reading: How to read a file or a frame, such as `text_column`. See `Layout`.
    """
    # The model may cost money, so all that can be refused without it is refused before any call.
    check_limit(max_calls)
    caller, workers = Caller(batch_size, retries, allows_refusals=True), workers or Workers()
    check_count("seed", seed or 0, 0)
    if not all(isinstance(term, str) for term in word_list(terms) or ()):
        raise DebiasError("`terms` must be a list of words and phrases.")
    if label_names is not None:
        named = Task(tuple(map(str, label_names)))
        named.focus(None, match_label(named, positive_label))
    if (decided := read_decisions(decisions)) and (shortcuts is False or texts is None):
        raise DebiasError("`decisions` need `texts`, and do not go with `shortcuts=False`.")
    templates, pairs = read_templates(templates), read_pairs(pairs)
    given, model_ids = zip(*_versions(model, model_id, baseline, baseline_id))
    models, records = models_and_records(given, texts, labels, groups, reading)
    records = rows_of_split(seen_by_split_column(records), "test")
    from_column([record.group for record in records])
    given_lang = _language(models, lang)
    language = choose_language((record.text for record in records), given_lang)
    subjects = _subjects_of(models[-1]) if subject is None else word_list(subject)
    waivers = Waivers(subjects or [], word_list(waive) or [])
    detector_settings = given_only(
        subject=word_list(subject),
        categories=categories,
        vectors=vectors,
        budget=budget,
        max_explained=max_explained,
        # No pipeline is saved, and a report quotes the texts anyway.
        min_count=2,
        shortcuts=SHORTCUTS not in waivers.checks and shortcut_setting(shortcuts),
    )
    _check_detector(detector_settings, language)
    grids = user_grids(load_probes(language), categories or {}, templates, pairs)
    waivers.check_names(category_names(categories or {}), grids)
    terms, compares = word_list(terms) or [], baseline is not None

    def audit_versions(versions: list[WrappedModel]) -> Report:
        """The word table is that of the last version."""
        wrapped, classifier = versions[-1], versions[-1].classifier
        positive = match_label(classifier.task, positive_label)
        classifier.task.focus(None, positive)
        calls = (max_calls or np.inf) - len(PROBES)
        docs, notes = wrapped.docs(records, seed, min(MAX_TEST_TEXTS, SCORING_SHARE * calls))
        labelled = is_labelled(records) and bool(docs)
        config = wrapped.detector_config(detector_settings) | ({} if docs else {"shortcuts": False})
        detector: Any = wrapped.nlp.create_pipe(DETECTOR, config=config)
        names = ["classifier" if wrapped.is_external else wrapped.name]
        with on_workers(versions, workers):
            for version in versions:
                version.check_label_order(docs)
            explainer = wrapped.teach(detector, docs, labelled, WORD_TABLE_SHARE, False, decided)
            effort = effort_of(explainer, detector.max_explained)
            inputs = AuditInput(
                {n: v.classifier for n, v in zip(VERSIONS if compares else names, versions)},
                docs,
                detector.require_table(),
                wrapped.nlp.make_doc,
                language,
                labelled,
                terms,
                positive,
                seed,
                grids=grids,
                categories=list(detector.policy.categories),
                thorough=thorough or compares,
                compares_versions=compares,
                unchecked=_unchecked(records, labelled, terms, None if given_lang else language),
                waivers=waivers,
            )
            shown = {
                "pipeline": path_of(model) or classifier.name,
                "baseline": path_of(baseline),
                "data": path_of(texts),
                "terms": terms,
            }
            title = Path(texts).name if is_path(texts) else str(shown["pipeline"])
            report = make_report(inputs, title, effort, shown, notes)
            gives_labels = isinstance(connections[-1].model, LabelClassifier)
            return with_review(report, inputs, NEUTRALIZE if gives_labels else CORRECT)

    # A corrected pipeline has the names that its baseline, a bare function, has to be given.
    has_names = [isinstance(version, Language | HoldsClassifier) for version in models]
    folder = None if cache is None else Path(cache)
    with ExitStack() as stack:
        connections = []
        for version, name, is_named in zip(models, model_ids, has_names):
            names = None if is_named and not all(has_names) else label_names
            opening = ModelOptions(names, int8, replace(caller), labels_suffice=True)
            connections += [stack.enter_context(connect(version, opening, folder, name, textcat))]
        if label_only_models(connections) and workers.are_several:
            raise DebiasError(
                "A function that gives labels runs in one process. Leave out `n_process` and "
                "`scheduler`; an async function can make its calls at the same time."
            )
        expect_labels(connections, records, positive_label)
        while True:
            try:
                report = audit_versions(
                    wrap_all(connections, records, language, textcat, max_calls)
                )
                break
            except LabelsGrew:
                logger.info("The model gave a new label. Its answers so far are weighed again.")
    return replace(
        report,
        model_calls=sum(connection.caller.calls for connection in connections),
        cached_answers=sum(connection.caller.recalled for connection in connections),
        warnings=[*report.warnings, *(line for c in connections for line in c.caller.notes)],
        labels_only=isinstance(connections[-1].model, LabelClassifier),
    )


def _unchecked(
    records: Sequence[Record], labelled: bool, terms: Sequence[str], guessed_lang: str | None
) -> list[str]:
    """A sentence for each thing that was asked for and cannot be tested."""
    sentences = []
    found = guessed_lang and foreign_language(record.text for record in records)
    if found not in (None, guessed_lang):
        sentences.append(
            f"The words for groups were in {guessed_lang!r}, and the texts seem to be in "
            f"{found!r}. Set `lang`, and give your own `categories` or `templates` if it has no "
            "word lists."
        )
    if not labelled and (terms or any(record.group for record in records)):
        sentences.append("Your groups were not used: comparing their error rates takes labels.")
        logger.warning(sentences[-1])
    return sentences


def _versions(
    model: Any, model_id: str | None, baseline: Any, baseline_id: str | None
) -> list[tuple[Any, str | None]]:
    """Each model with its name in the cache. The one that is judged comes last."""
    if baseline is None:
        return [(model, model_id)]
    if model_id is not None and model_id == baseline_id:
        raise DebiasError("`model_id` and `baseline_id` are the same. Give each version its own.")
    return [(baseline, baseline_id), (model, model_id)]


def _subjects_of(model: Any) -> list[str]:
    if not (isinstance(model, Language) and last_of(model, DebiasedTextcat)):
        return []
    detector = last_of(model, StereotypeDetector)
    return detector.table.subjects if detector and detector.table else []


def _language(models: Sequence[Any], lang: str | None) -> str | None:
    for model in models:
        check_lang(model, lang)
        lang = str(model.lang) if isinstance(model, Language) else lang
    return lang


def _check_detector(settings: dict[str, Any], lang: str) -> None:
    """Build a detector with no model, so that a bad setting fails before any model call."""
    nlp, _ = plain_language(lang)
    detector: Any = nlp.create_pipe(DETECTOR, config=settings)
    if "vectors" in settings:
        detector.setup.category_vectors(None)
