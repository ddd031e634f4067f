"""The stages of `fit`, in memory. A run in a folder saves what each of them returns."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.training import Example

from ..classifiers.base import Adapter
from ..classifiers.loading import load_pipeline
from ..classifiers.spacy_pipeline import classifier_of
from ..correction.fusion import Effects
from ..correction.search import SigmaSearch, search_sigma
from ..data.docs import as_examples, make_docs
from ..data.meanings import merge_spellings
from ..data.reader import read_records
from ..data.records import Splits
from ..data.rows import is_path
from ..data.source import listed
from ..data.splits import check_sizes, fit_to_task, infer_task, make_splits, match_label
from ..datasets.demo import DEMO_TITLE, is_demo
from ..errors import DebiasError
from ..evaluation.check import Subject
from ..evaluation.groups import from_column
from ..mentions.language import check_language
from ..models.tokens import Tokens
from ..pipeline.assembly import (
    DEBIASED,
    DETECTOR,
    add_debiased,
    add_detector,
    blank_pipeline,
    sharing_copy,
)
from ..pipeline.debiased import PREPARED_TEXTS, DebiasedTextcat
from ..pipeline.detector import StereotypeDetector
from ..pipeline.tuning import calibrate
from ..progress import logger
from ..report.result import Report
from ..task import Task
from ..training.configs import WARM_START, baseline_config, method_config
from ..training.corpus import SHARD_SIZE, Shard, make_shards, read_shards, spread, training_examples
from ..training.parallel import survey_shards
from ..training.settings import Settings
from ..training.steps import train_baseline, train_debiased
from ..workers import Workers
from .reporting import MAX_TEST_TEXTS, effort_of, make_report, tuning_of, with_correction

# Calibration is settled by this many dev texts.
MAX_DEV_TEXTS = 20_000
# A sentence encoder is worth its time where the TextCNN's macro-F1 is below this.
HYBRID_ADVISED_BELOW = 0.85


@dataclass(frozen=True)
class FitResult:
    """`nlp` is the corrected pipeline, and `baseline` the same one without the correction."""

    nlp: Language
    baseline: Language
    report: Report


@dataclass(frozen=True)
class Inputs:
    """Python objects that stand in for the files and the pipeline that the settings name."""

    data: Mapping[str, Any] = field(default_factory=dict)
    base: Language | None = None


def starting_pipeline(
    settings: Settings, exclusive: bool, base: Language | None = None
) -> Language:
    """The user's pipeline, or an untrained one from the backbone's config."""
    if settings.base:
        return sharing_copy(base, (DETECTOR, DEBIASED)) if base else load_pipeline(settings.base)
    config = baseline_config(
        settings.backbone or "textcnn",
        lang=settings.lang or "en",
        exclusive=exclusive,
        vectors=settings.vectors,
        encoder=settings.encoder,
        overrides=settings.overrides,
    )
    return blank_pipeline(config)


def prepare(
    settings: Settings, inputs: Inputs
) -> tuple[dict[str, Any], dict[str, Iterator[bytes]]]:
    """Read and check everything. Returns what is known about the run, and each split's shards."""
    splits = _read(settings, inputs)
    task = infer_task(splits, settings.train)
    nlp = starting_pipeline(settings, task.exclusive, inputs.base)
    if settings.base:
        if settings.lang not in (None, nlp.lang):
            raise DebiasError(
                f"{settings.base} is for the language {nlp.lang!r}. Leave out `lang`."
            )
        task = classifier_of(nlp, settings.textcat).task
    origin = f"the pipeline {settings.base}" if settings.base else "the training data"
    for name in splits:
        splits[name] = fit_to_task(splits[name], task, origin)
    check_sizes(splits, settings.train)
    truths = task.truths(record.cats for record in splits["train"])
    focus = task.focus(truths, match_label(task, settings.positive_label))
    _check_components(settings, nlp, task, splits)
    sizes = {name: len(records) for name, records in splits.items()}
    logger.info(
        "Texts: %s. Labels: %d.", ", ".join(f"{n} {s}" for s, n in sizes.items()), len(task.labels)
    )
    record = {
        "settings": settings.to_dict(),
        "title": DEMO_TITLE
        if is_demo(splits["train"])
        else "/".join(Path(settings.train).parts[-2:]),
        "labels": task.labels,
        "exclusive": task.exclusive,
        "positive_label": task.labels[focus[0]] if len(focus) == 1 else None,
        "texts": sizes,
        "warnings": check_language((record.text for record in splits["train"]), str(nlp.lang)),
    }
    # Later stages take the first texts of a large split as a sample, and a file may be sorted.
    for records in splits.values():
        if len(records) > MAX_DEV_TEXTS:
            random.Random(settings.seed).shuffle(records)
    return record, {name: make_shards(make_docs(nlp, own)) for name, own in splits.items()}


def _read(settings: Settings, inputs: Inputs) -> Splits:
    tested, label_files = "test" if settings.test else "train", listed(settings.layout.labels_file)
    if label_files and len(label_files) != len(settings.files):
        raise DebiasError(
            "Give one `labels_file` for each file of texts, in the order train, dev, test."
        )
    records = {}
    for i, (split, path) in enumerate(settings.files.items()):
        layout = replace(settings.layout, labels_file=label_files[i : i + 1])
        data = inputs.data.get(split, path)
        records[split] = read_records(
            data, layout, split == tested, name="" if is_path(data) else str(path)
        )
    names = sorted({label for own in records.values() for record in own for label in record.cats})
    merged = merge_spellings(settings.train, names)
    if len(set(merged.values())) < len(merged):
        for own in records.values():
            own[:] = [replace(r, cats={merged[k]: v for k, v in r.cats.items()}) for r in own]
    splits = make_splits(records.pop("train"), records, settings.seed)
    from_column([record.group for record in splits["test"]])
    return splits


def _check_components(settings: Settings, nlp: Language, task: Task, splits: Splits) -> None:
    """Build every component once, so that a bad setting or model name fails before training."""
    if not settings.base:
        sample = as_examples(make_docs(nlp, splits["train"][:2]))
        nlp.get_pipe("textcat").initialize(lambda: sample, nlp=nlp, labels=task.labels)  # type: ignore[attr-defined]
    classifier = classifier_of(nlp, settings.textcat)
    for method in settings.methods:
        config = method_config(nlp, classifier, method, settings.overrides, quiet=True)
        detector = add_detector(nlp, config)
        add_debiased(nlp, config)
    detector.explainer  # noqa: B018
    detector.setup.category_vectors(classifier.vectors)


@dataclass
class Stages:
    """`record` and `shards` come from `prepare`. `nlp` holds the baseline, once there is one."""

    settings: Settings
    record: dict[str, Any]
    shards: Mapping[str, Sequence[Shard]]
    nlp: Language
    workers: Workers = field(default_factory=Workers)

    @cached_property
    def train(self) -> Iterable[Example]:
        return training_examples(self.nlp, self.shards["train"])

    @cached_property
    def dev(self) -> list[Example]:
        return as_examples(
            read_shards(self.nlp, spread(self.shards["dev"], MAX_DEV_TEXTS // SHARD_SIZE))
        )

    @property
    def baseline(self) -> Adapter:
        return classifier_of(self.nlp, self.settings.textcat)

    def config(self, method: str, quiet: bool = True) -> dict[str, Any]:
        overrides = (WARM_START if self.settings.base else {}) | self.settings.overrides
        return method_config(self.nlp, self.baseline, method, overrides, quiet)

    def train_baseline(self) -> None:
        if not self.settings.base:
            task = Task(tuple(self.record["labels"]), self.record["exclusive"])
            train_baseline(self.nlp, task, self.train, self.dev, self.settings.seed)

    def detect(self) -> Iterator[tuple[str, StereotypeDetector]]:
        """Each method's detector, which is in the pipeline until the next is made."""
        stats = {}
        for method in self.settings.methods:
            detector = add_detector(self.nlp, self.config(method))
            if (races := detector.setup.races(detector.explainer)) not in stats:
                stats[races] = survey_shards(detector, self.shards["train"], self.workers)
            detector.set_stats(stats[races])
            yield method, detector

    def train_debiased(self, method: str) -> DebiasedTextcat:
        """The method's detector must be in the pipeline."""
        config = self.config(method, quiet=False)
        return train_debiased(self.nlp, config, self.train, self.dev, self.settings.seed)

    def calibrate(self, pipe: DebiasedTextcat) -> SigmaSearch:
        search = calibrate(pipe, self.dev, positive_label=self.record["positive_label"])
        logger.info("Chose sigma = %.2f on dev, for %s.", search.sigma, pipe.settings.method)
        return search

    def evaluate(self, corrected: Mapping[str, DebiasedTextcat], sigma: dict[str, Any]) -> Report:
        """`corrected` are by method. The chosen method's detector must be in the pipeline."""
        settings = self.settings
        test = list(
            read_shards(self.nlp, spread(self.shards["test"], MAX_TEST_TEXTS // SHARD_SIZE))
        )
        names = {m: "debiased" + f"-{m}" * (m != settings.method) for m in settings.methods}
        baseline = self.baseline
        on_dev, tuned = self._tuned_macro_f1(baseline, test)
        notes = list(self.record.get("warnings", ()))
        if (
            not settings.base
            and settings.backbone in (None, "textcnn")
            and on_dev < HYBRID_ADVISED_BELOW
        ):
            notes.append(
                "The TextCNN finds this task hard. Setting `backbone` to hybrid adds a model that "
                "reads whole sentences. It is usually more accurate, and takes a few times as long."
            )
        detector: Any = self.nlp.get_pipe(DETECTOR)
        subject = Subject(
            {
                "baseline": baseline,
                **{names[m]: corrected[m].as_classifier() for m in settings.methods},
            },
            test,
            detector.require_table(),
            self.nlp.make_doc,
            str(self.nlp.lang),
            terms=settings.terms,
            positive=self.record["positive_label"],
            seed=settings.seed,
        )
        report = make_report(
            subject,
            settings.title or self.record["title"],
            effort_of(detector.explainer, detector.max_explained),
            settings.to_dict() | {"texts": self.record["texts"]},
            notes,
            read_shards(self.nlp, self.shards["train"]),
        )
        tuning = replace(
            tuning_of(corrected[settings.method]),
            sigma_search=SigmaSearch(**sigma),
            baseline_macro_f1=tuned,
        )
        methods = {names[m]: pipe.settings.method for m, pipe in corrected.items()}
        return with_correction(report, subject, methods, tuning)

    def _tuned_macro_f1(self, baseline: Adapter, test: Sequence[Any]) -> tuple[float, float]:
        """The baseline's scores on dev and on test, with sigma chosen on dev."""
        task = baseline.task
        prior = task.prior_logits(
            task.truths(eg.y.cats for eg in islice(self.train, PREPARED_TEXTS))
        )

        def search(docs: Sequence[Any]) -> SigmaSearch:
            logits = [baseline.logits(batch) for batch in Tokens.of(docs).batches()]
            effects = Effects(np.concatenate(logits), prior)
            return search_sigma(task, effects, task.truths(doc.cats for doc in docs))

        dev = search([eg.reference for eg in self.dev])
        return dev.macro_f1, search(test).curve[dev.curve.index(dev.macro_f1)]


def fit_in_memory(settings: Settings, inputs: Inputs, workers: Workers) -> FitResult:
    record, shards = prepare(settings, inputs)
    held = {name: list(own) for name, own in shards.items()}
    stages = Stages(
        settings,
        record,
        held,
        starting_pipeline(settings, record["exclusive"], inputs.base),
        workers,
    )
    stages.train_baseline()
    corrected, searches = {}, {}
    tables = {method: detector.to_bytes() for method, detector in stages.detect()}
    # The chosen method goes last, so that it is the one left in the pipeline.
    for method in sorted(tables, key=lambda method: method == settings.method):
        add_detector(stages.nlp, stages.config(method)).from_bytes(tables[method])
        corrected[method] = stages.train_debiased(method)
        searches[method] = stages.calibrate(corrected[method])._asdict()
    report = stages.evaluate(corrected, searches[settings.method])
    return FitResult(stages.nlp, sharing_copy(stages.nlp, (DETECTOR, DEBIASED)), report)
