"""The function that audits any model."""

from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..adapters.base import HoldsClassifier
from ..adapters.loading import load_model
from ..checks.groups import from_column
from ..checks.probes import load_probes
from ..checks.user_grids import user_grids
from ..checks.user_sentences import read_pairs, read_templates
from ..data.rows import is_path
from ..data.splits import match_label, rows_of_split
from ..errors import DebiasError, check_count
from ..mentions.language import choose_language
from ..pipeline.assembly import DETECTOR
from ..report.result import Report
from ..task import Task
from ..workers import Workers
from .arguments import Categories, Shortcuts, records_of, shortcut_setting, word_list
from .auditing import Audit, audit_models
from .connecting import Calling, connect
from .neutralizing import plain_language
from .wrapping import check_lang

# With the waits doubling from half a second, a fault of up to 7 seconds passes unnoticed.
RETRIES = 4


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
        shortcuts: False does not look for them, and a list names the words and phrases to try.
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
        reading: How to read a file or a frame, such as `text_column`. See `Layout`.
    """
    # The model may cost money, so all that can be refused without it is refused before any call.
    calling = Calling(max_calls, batch_size, retries, None if cache is None else Path(cache))
    check_count("seed", seed or 0, 0)
    if not all(isinstance(term, str) for term in word_list(terms) or ()):
        raise DebiasError("`terms` must be a list of words and phrases.")
    if label_names is not None:
        named = Task(tuple(map(str, label_names)))
        named.focus(None, match_label(named, positive_label))
    records = rows_of_split(records_of(texts, labels, groups, reading), "test")
    from_column([record.group for record in records])
    templates, pairs = read_templates(templates), read_pairs(pairs)
    versions = _versions(model, model_id, baseline, baseline_id)
    given_lang = _language([own for own, _ in versions], lang)
    lang = choose_language((record.text for record in records), given_lang)
    detector = {
        "categories": categories,
        "vectors": vectors,
        "budget": budget,
        "max_explained": max_explained,
        # No pipeline is saved, and a report quotes the texts anyway.
        "min_count": 2,
        "shortcuts": shortcut_setting(shortcuts),
    }
    _check_detector(detector, lang)
    shown = {
        "pipeline": str(model) if is_path(model) else None,
        "baseline": str(baseline) if is_path(baseline) else None,
        "data": str(texts) if is_path(texts) else None,
        "terms": word_list(terms),
    }
    job = Audit(
        records,
        lang,
        detector,
        user_grids(load_probes(lang), categories or {}, templates, pairs),
        shown,
        word_list(terms) or (),
        positive_label,
        textcat,
        max_calls,
        workers or Workers(),
        thorough,
        seed,
        given_lang is not None,
    )
    # A corrected pipeline has the names that its baseline, a bare function, has to be given.
    has_names = [isinstance(own, Language | HoldsClassifier) for own, _ in versions]
    with ExitStack() as stack:
        connections = []
        for (own, name), is_named in zip(versions, has_names):
            names = None if is_named and not all(has_names) else label_names
            connections.append(
                stack.enter_context(connect(own, name, calling, names, int8, textcat))
            )
        return audit_models(connections, job)


def _versions(
    model: Any, model_id: str | None, baseline: Any, baseline_id: str | None
) -> list[tuple[Any, str | None]]:
    """Each model, loaded, with its name in the cache. The one that is judged comes last."""
    if baseline is None:
        return [(load_model(model), model_id)]
    if model_id is not None and model_id == baseline_id:
        raise DebiasError("`model_id` and `baseline_id` are the same. Give each version its own.")
    return [(load_model(baseline), baseline_id), (load_model(model), model_id)]


def _language(models: list[Any], lang: str | None) -> str | None:
    for model in models:
        check_lang(model, lang)
        lang = str(model.lang) if isinstance(model, Language) else lang
    return lang


def _check_detector(settings: dict[str, Any], lang: str) -> None:
    """Makes one that has no model to explain."""
    nlp, _ = plain_language(lang)
    given = {key: value for key, value in settings.items() if value is not None}
    detector: Any = nlp.create_pipe(DETECTOR, config=given)
    if settings["vectors"] is not None:
        detector.setup.category_vectors(None)
