"""Reads and checks all that `fit` was given, before anything is trained or written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from ...adapters.loading import load_pipeline
from ...adapters.spacy_pipeline import classifier_of
from ...checks.groups import from_column
from ...correction.methods import TRAINED_METHODS
from ...data.demo import DEMO_TITLE, is_demo
from ...data.docs import as_examples, make_docs
from ...data.label_columns import merge_spellings
from ...data.reader import read_records
from ...data.records import Record, Splits, in_hash_order
from ...data.source import listed
from ...data.splits import (
    check_sizes,
    fit_to_task,
    infer_task,
    make_splits,
    match_label,
    refuse_unsettled_shares,
)
from ...errors import DebiasError, check_choice
from ...mentions.language import check_language, choose_language
from ...pipeline.assembly import (
    DEBIASED,
    DETECTOR,
    add_debiased,
    add_detector,
    blank_pipeline,
    sharing_copy,
)
from ...progress import logger
from ...shortcuts.association import LabelCounts
from ...shortcuts.encoder import load_word_encoder
from ...shortcuts.sources import has_several_labels, labels_by_source, source_column, sources_of
from ...shortcuts.words import needs_encoder
from ...task import Task
from ..label_order import MAX_TEXTS, is_matched_by_position, labelled_docs
from .configs import baseline_config, method_config
from .data_faults import data_faults
from .settings import Settings
from .shards import make_shards


@dataclass(frozen=True)
class Inputs:
    """The splits and the pipeline that the settings list as `in_memory`."""

    data: Mapping[str, Any] = field(default_factory=dict)
    base: Language | None = None


@dataclass(frozen=True)
class Summary:
    """What reading the data showed. `texts` counts each split's."""

    title: str
    labels: list[str]
    exclusive: bool
    positive_label: str | None
    texts: dict[str, int]
    warnings: list[str] = field(default_factory=list)
    lang: str | None = None

    @property
    def task(self) -> Task:
        return Task(tuple(self.labels), self.exclusive)


def starting_pipeline(
    settings: Settings, exclusive: bool, lang: str | None, base: Language | None
) -> Language:
    """The user's pipeline, or an untrained one from the backbone's config."""
    if base is not None:
        return sharing_copy(base, (DETECTOR, DEBIASED))
    if settings.base:
        return load_pipeline(settings.base)
    if settings.has_base:
        raise DebiasError(
            "This run's `base` was a Python object, and is not in its folder. Run `fit` again."
        )
    config = baseline_config(
        settings.backbone or "textcnn",
        lang=settings.lang or lang or "en",
        exclusive=exclusive,
        vectors=settings.vectors,
        encoder=settings.encoder,
        overrides=settings.overrides,
    )
    return blank_pipeline(config)


def prepare(settings: Settings, inputs: Inputs) -> tuple[Summary, dict[str, Iterator[bytes]]]:
    """Returns each split as shards, which are made as they are read."""
    check_choice("method", settings.method, TRAINED_METHODS)
    splits, name, base = (
        _read(settings, inputs),
        str(settings.name_of("train")),
        settings.name_of("base"),
    )
    if not base:
        refuse_unsettled_shares(splits["train"], name)
    task = infer_task(splits, name)
    lang = None if base else choose_language((r.text for r in splits["train"]), settings.lang)
    nlp = starting_pipeline(settings, task.exclusive, lang, inputs.base)
    if base:
        if settings.lang not in (None, nlp.lang):
            raise DebiasError(f"The `base` is for the language {nlp.lang!r}. Leave out `lang`.")
        classifier = classifier_of(nlp, settings.textcat)
        task = classifier.task
        if is_matched_by_position(splits["train"], classifier):
            labelled_docs(nlp, classifier, splits["train"][:MAX_TEXTS])
    origin = f"the pipeline {settings.base}" if settings.base else base or "the training data"
    for split in splits:
        splits[split] = fit_to_task(splits[split], task, origin)
    check_sizes(splits, name)
    truths = task.truths(record.cats for record in splits["train"])
    positive = match_label(task, settings.positive_label) or task.default_positive(truths)
    task.focus(truths, positive)
    source = None if settings.source is None else _source(settings.source, splits["train"], task)
    _check_components(settings, nlp, task, splits)
    sizes = {split: len(records) for split, records in splits.items()}
    logger.info(
        "Texts: %s. Labels: %d.", ", ".join(f"{n} {s}" for s, n in sizes.items()), len(task.labels)
    )
    title = "/".join(Path(settings.train).parts[-2:]) if settings.train else name
    summary = Summary(
        DEMO_TITLE if is_demo(splits["train"]) else title,
        list(task.labels),
        task.exclusive,
        positive,
        sizes,
        check_language((record.text for record in splits["train"]), str(nlp.lang))
        + data_faults(splits, task, source),
        lang,
    )
    return summary, {
        split: make_shards(make_docs(nlp, of_split, source=source))
        for split, of_split in splits.items()
    }


def _read(settings: Settings, inputs: Inputs) -> Splits:
    tested, label_files = (
        "test" if "test" in settings.splits else "train",
        listed(settings.layout.labels_file),
    )
    if label_files and len(label_files) != len(settings.splits):
        raise DebiasError(
            "Give one `labels_file` for each file of texts, in the order train, dev, test."
        )
    records = {}
    for i, split in enumerate(settings.splits):
        layout = replace(settings.layout, labels_file=label_files[i : i + 1])
        data = inputs.data.get(split, settings.files.get(split))
        name = str(settings.name_of(split))
        records[split] = in_hash_order(read_records(data, layout, split == tested, name=name))
    names = sorted(
        {label for of_split in records.values() for record in of_split for label in record.cats}
    )
    merged = merge_spellings(str(settings.name_of("train")), names)
    if len(set(merged.values())) < len(merged):
        for of_split in records.values():
            of_split[:] = [
                replace(r, cats={merged[k]: v for k, v in r.cats.items()}) for r in of_split
            ]
    splits = make_splits(records.pop("train"), records, settings.seed)
    from_column([record.group for record in splits["test"]])
    return splits


def _source(given: str, train: list[Record], task: Task) -> str:
    """The column's key. Raises if no source has texts of two labels."""
    column = source_column(train, given)
    labels = LabelCounts(task, task.answers(task.truths(record.cats for record in train)))
    if not any(
        map(has_several_labels, labels_by_source(sources_of(train, column), labels).values())
    ):
        raise DebiasError(
            f"Each value of the column {given!r} has only one label, so source and label cannot be "
            "separated. Add texts of the other labels from the same sources, or leave out `source`."
        )
    return column


def _check_components(settings: Settings, nlp: Language, task: Task, splits: Splits) -> None:
    """Build every component once, so that a bad setting or model name fails before training."""
    if not settings.has_base:
        sample = as_examples(make_docs(nlp, splits["train"][:2]))
        nlp.get_pipe("textcat").initialize(lambda: sample, nlp=nlp, labels=task.labels)  # type: ignore[attr-defined]
    classifier = classifier_of(nlp, settings.textcat)
    for method in settings.methods:
        config = method_config(
            nlp, classifier, method, settings.overrides, True, settings.components
        )
        detector = add_detector(nlp, config)
        add_debiased(nlp, config)
    detector.explainer  # noqa: B018
    detector.setup.category_vectors(classifier.vectors)
    finds_shortcuts = detector.policy.shortcuts is True and detector.policy.looks_for_shortcuts
    if finds_shortcuts and needs_encoder(task, str(nlp.lang), len(splits["train"])):
        load_word_encoder()
