"""What the package does, as functions. The command line only calls these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from thinc.api import Config

from .data.objects import has_columns, has_splits
from .data.reader import read_records
from .data.records import Record
from .data.rows import is_path
from .data.source import Layout
from .data.splits import rows_of_split
from .errors import DebiasError, check_choice
from .jobs.auditing import audit_model
from .jobs.corpora import ExampleCorpus, ShardedCorpus
from .jobs.correcting import correct_model
from .jobs.fitting import CORRECTING, FitResult, Fitting
from .jobs.preparing import Inputs, prepare, starting_pipeline
from .jobs.wrapping import wrap
from .mentions.base import Mention
from .mentions.finder import LexiconFinder
from .mentions.language import check_language
from .pipeline.assembly import blank_pipeline, remove_ours
from .report.result import Report
from .runs.starting import running
from .training.configs import STRENGTH, Overrides, detector_overrides
from .training.settings import Settings
from .workers import Workers

Words = Sequence[str] | None
Categories = Mapping[str, Any] | None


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
    **reading: Any,
) -> Report:
    """Find out whether a classifier treats groups of people differently. Nothing is trained.

    Args:
        model: A spaCy, Hugging Face or scikit-learn pipeline; a function from a list of texts to
            probabilities; or the name of one: a path, a package, "hf:NAME" or "file.py:NAME".
        texts: A list of texts, or anything that `fit` reads. By default, built-in sentences.
        labels: The right label for each text, or False to ignore those in a file or a frame.
        groups: A group, or None, for each text. By default groups come from the mentions.
        terms: Words or phrases that each define a group.
        positive_label: The label that counts as flagged. By default the rarer of two.
        label_names: Names for the scores, in order, of a model that is not a spaCy pipeline.
        lang: The texts' language, as a spaCy code. By default English, or the pipeline's.
        textcat: The classifier's name, in a spaCy pipeline that has several.
        categories: Your own categories: names mapped to `words`, `seeds` and `patterns`.
        vectors: Word vectors for those seeds.
        max_calls: The most texts that the model may be asked to score.
        budget: The most model calls per text, in finding the words that it leans on.
        max_explained: Explain about this many whole texts, and not each word only as needed.
        int8: Run a Hugging Face model with 8-bit weights, which is faster and less exact.
        workers: Processes or a Dask cluster to call the model on.
        seed: The random seed.
        reading: How to read a file or a frame, such as `text_column`. See `Layout`.
    """
    records = rows_of_split(_records(texts, labels, groups, reading), "test")
    options: Any = {"lang": lang, "textcat": textcat, "label_names": label_names, "int8": int8}
    wrapped = wrap(model, records, max_calls=max_calls, **options)
    name = str(model) if is_path(model) else wrapped.classifier.name
    data = str(texts) if is_path(texts) else None
    return audit_model(
        wrapped,
        records,
        detector_overrides(
            categories=categories, vectors=vectors, budget=budget, max_explained=max_explained
        ),
        workers or Workers(),
        title=Path(data).name if data else name,
        terms=_words(terms) or (),
        positive_label=positive_label,
        seed=seed,
        settings={"pipeline": name, "data": data, "terms": _words(terms)},
    )


def correct(
    model: Any,
    texts: Any = None,
    labels: Any = None,
    *,
    scope: Words = None,
    categories: Categories = None,
    never_correct: Words = None,
    positive_label: Any = None,
    label_names: Sequence[Any] | None = None,
    lang: str | None = None,
    textcat: str | None = None,
    vectors: str | None = None,
    max_calls: int | None = None,
    budget: int | None = None,
    int8: bool = False,
    seed: int = 0,
    **reading: Any,
) -> Language:
    """A spaCy pipeline in which the model reads a neutral word in place of each mention.

    The model is not changed. With texts, the pipeline also knows the words that the model leans on.
    With labels too, it evens out the errors on texts with and without mentions, and tunes the
    threshold; without them, a text that mentions nobody keeps its score.

    Args:
        scope: The categories to correct, or ["all"]. By default all but the task's own subject.
        never_correct: Words that are left as they are.

    The other arguments are those of `audit`.
    """
    records = rows_of_split(_records(texts, labels, None, reading), "dev")
    options: Any = {"lang": lang, "textcat": textcat, "label_names": label_names, "int8": int8}
    wrapped = wrap(model, records, max_calls=max_calls, uncorrected=True, **options)
    overrides = detector_overrides(
        scope=_words(scope),
        categories=categories,
        protect=_words(never_correct),
        vectors=vectors,
        budget=budget,
    )
    return correct_model(wrapped, records, overrides, positive_label, seed)


def fit(
    data: Any,
    dev: Any = None,
    test: Any = None,
    *,
    output: str | PathLike[str] | None = None,
    overwrite: bool = False,
    backbone: str | None = None,
    encoder: str | None = None,
    vectors: str | None = None,
    lang: str | None = None,
    base: Language | str | PathLike[str] | None = None,
    textcat: str | None = None,
    method: str = "invariant",
    compare: bool = False,
    scope: Words = None,
    categories: Categories = None,
    never_correct: Words = None,
    strength: float | None = None,
    terms: Sequence[str] = (),
    positive_label: Any = None,
    budget: int | None = None,
    max_explained: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    title: str | None = None,
    workers: Workers | None = None,
    seed: int = 0,
    convert_only: bool = False,
    **reading: Any,
) -> FitResult:
    """Train a classifier that cannot tell one group from another, and compare it with a plain one.

    Args:
        data: Labelled texts: a pandas or polars DataFrame, a `datasets.Dataset`, a list of
            (text, label) pairs or of dicts, or a path.
        dev: Texts on which settings are chosen. By default 15% of `data`.
        test: Texts for the report. By default 15% of `data`.
        output: A folder for the pipelines, the word table and the report. With none, nothing is
            written. A run from files that was interrupted resumes.
        overwrite: Replace the earlier run in `output`.
        backbone: "textcnn" (the default), "hybrid" (slower and more accurate), "textrcnn",
            "roberta", "transformer", "bow" or "ensemble".
        encoder: The Hugging Face encoder of a backbone that has one.
        vectors: A Hugging Face encoder or a spaCy pipeline to take word vectors from.
        base: A spaCy pipeline whose classifier is the baseline. It is not changed.
        method: "invariant", or "paper" for that of Shen et al.
        compare: Train the other method too.
        strength: From 0 to 1. By default it is chosen on `dev`.
        overrides: Config values, such as {"training.max_epochs": 5}.
        title: The data's name in the report.
        convert_only: Check the input, save it in `output`, and return None.

    The other arguments are those of `audit` and `correct`.
    """
    if data is None:
        raise DebiasError("`data` is None. Give labelled texts to train on.")
    if dev is None and test is None and has_splits(data) and "train" in data:
        data, dev, test = data["train"], data.get("validation", data.get("dev")), data.get("test")
    given = {"train": data, "dev": dev, "test": test}
    paths = {split: str(own) for split, own in given.items() if is_path(own)}
    inputs = Inputs(
        {split: own for split, own in given.items() if own is not None and split not in paths},
        base if isinstance(base, Language) else None,
    )
    chosen = detector_overrides(
        scope=_words(scope),
        categories=categories,
        protect=_words(never_correct),
        vectors=vectors,
        budget=budget,
        max_explained=max_explained,
    )
    if strength is not None:
        chosen[STRENGTH] = strength
    settings = Settings(
        train=paths.get("train"),
        dev=paths.get("dev"),
        test=paths.get("test"),
        layout=_layout(reading),
        method=method,
        compare=compare,
        backbone=backbone,
        vectors=vectors,
        encoder=encoder,
        lang=lang,
        base=str(base) if base and inputs.base is None else None,
        textcat=textcat,
        terms=_words(terms) or [],
        positive_label=None if positive_label is None else str(positive_label),
        overrides=chosen | dict(overrides or {}),
        title=title,
        seed=seed,
        in_memory=[*inputs.data, *["base"] * (inputs.base is not None)],
    )
    if output is None:
        if convert_only:
            raise DebiasError("`convert_only` needs an `output` folder.")
        summary, shards = prepare(settings, inputs)
        held = {split: list(own) for split, own in shards.items()}
        nlp = starting_pipeline(settings, summary.exclusive, inputs.base)
        corpus = ShardedCorpus(nlp, summary, held, workers or Workers())
        return Fitting(settings, nlp, corpus).run().result()
    with running(settings, Path(output), workers or Workers(), overwrite, inputs) as run:
        if convert_only:
            return None  # type: ignore[return-value]
        return run.finish().result()


def debias(
    nlp: Language,
    train: Iterable[Example],
    dev: Iterable[Example],
    *,
    method: str = "invariant",
    textcat: str | None = None,
    scope: Sequence[str] | None = None,
    overrides: Overrides | None = None,
    seed: int = 0,
) -> Language:
    """Add a trained `stereotype_detector` and `debiased_textcat` to a pipeline, and return it.

    The pipeline's own components are left as they are, and nothing is written to disk.

    Args:
        nlp: A pipeline with a trained classifier.
        train: Examples with gold `cats`, for the word table and the fused model.
        dev: Examples on which the checkpoint and sigma are chosen.
        method: "invariant" or "paper". A classifier with no weights to train from is not replaced:
            with "invariant" it reads each text with neutral words in place of the mentions.
        textcat: The classifier's name, if the pipeline has several or it is a custom component.
        scope: The categories to correct. By default, all but the task's own subject.
        overrides: Changes to the method's config, such as `{"training.max_epochs": 5}`.
        seed: The random seed.
    """
    train, dev = list(train), list(dev)
    if not train or not dev:
        raise DebiasError("debias() needs both training and dev examples.")
    settings = Settings(
        method=method,
        textcat=textcat,
        overrides=dict(overrides or {}) | detector_overrides(scope=_words(scope)),
        seed=seed % 2**32,
        in_memory=["train", "dev", "base"],
    )
    fitting = Fitting(settings, nlp, ExampleCorpus(train, dev))
    # A mistake in the arguments must not cost the pipeline the components that it has.
    fitting.config(method)
    try:
        return fitting.run(CORRECTING).nlp
    except BaseException:
        remove_ours(nlp)
        raise


def find_mentions(texts: Iterable[str], lang: str = "en") -> list[list[Mention]]:
    """For each text, the stretches that name a group of people, a person or a place."""
    if isinstance(texts, str):
        raise DebiasError("`texts` must be a list. Give [text] for a single one.")
    texts = list(texts)
    check_language(texts, lang)
    nlp, finder = _finder(lang)
    return list(finder(map(nlp.make_doc, texts)))


@lru_cache(maxsize=8)
def _finder(lang: str) -> tuple[Language, LexiconFinder]:
    return blank_pipeline(Config({"nlp": {"lang": lang}})), LexiconFinder()


def _words(given: Words) -> list[str] | None:
    return None if given is None else [given] if isinstance(given, str) else list(given)


def _layout(reading: Mapping[str, Any]) -> Layout:
    for name in reading:
        check_choice("argument", name, Layout.__dataclass_fields__)
    return Layout(**reading)


def _records(texts: Any, labels: Any, groups: Any, reading: Mapping[str, Any]) -> list[Record]:
    """`labels` and `groups` hold a value for each text, or name a column."""
    layout = _layout(reading)
    lists: dict[str, Any] = {}
    for key, given in (("label", None if labels is False else labels), ("group", groups)):
        if given is not None and texts is None:
            raise DebiasError(f"`{key}s` were given with no `texts`.")
        if given is not None:
            layout = replace(layout, **{f"{key}_column": given if isinstance(given, str) else key})  # type: ignore[arg-type]
            lists |= {} if isinstance(given, str) else {key: given}
    if texts is None or (isinstance(texts, list | tuple) and not texts and not lists):
        return []
    if lists and (is_path(texts) or has_columns(texts)):
        raise DebiasError(
            "With a file or a frame, give `labels` and `groups` as the names of columns."
        )
    data = {"text": texts, **lists} if lists else texts
    return read_records(data, layout, labels=False if labels is False else None)
