"""The stages of a run. Each reads what earlier ones left in the output folder."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..errors import DebiasError
from ..evaluation.calibration import calibrate
from ..lexicon.review import write_words
from ..pipeline.classifier import Classifier
from ..progress import logger
from ..task import Task
from .configs import WARM_START, baseline_config, method_config
from .docs import as_examples, read_shards, shard_paths
from .reporting import METRICS_FILE, REPORT_FILE, Subject, report_on
from .settings import Settings
from .shards import Workers, survey_shards
from .storage import load_pipeline, read_json, replacing, write_json
from .training import (
    DEBIASED,
    DETECTOR,
    add_debiased,
    add_detector,
    blank_pipeline,
    train_baseline,
    train_debiased,
)

STAGES = ("baseline", "detect", "train", "calibrate", "evaluate")
PER_METHOD = ("train", "calibrate")


def starting_pipeline(settings: Settings, exclusive: bool) -> Language:
    """The user's pipeline, or an untrained one from the backbone's config."""
    if settings.base:
        return load_pipeline(settings.base)
    config = baseline_config(
        settings.backbone or "textcnn",
        lang=settings.lang or "en",
        exclusive=exclusive,
        vectors=settings.vectors,
        encoder=settings.encoder,
        overrides=settings.overrides,
    )
    return blank_pipeline(config)


@dataclass
class Run:
    """An output folder whose data is converted. `work/` holds what only the stages read."""

    folder: Path
    workers: Workers = field(default_factory=Workers)

    def __post_init__(self) -> None:
        self.work = self.folder / "work"
        if not (self.work / "run.json").is_file():
            raise DebiasError(
                f"{self.folder} is not an output folder of `fit`: it has no work/run.json."
            )
        self.record: dict[str, Any] = read_json(self.work / "run.json")
        self.settings = Settings.from_dict(self.record["settings"])
        self.task = Task(tuple(self.record["labels"]), self.record["exclusive"])
        self._examples: dict[str, list[Example]] = {}

    @property
    def steps(self) -> list[tuple[str, str | None]]:
        """Each (stage, method), in order."""
        methods: Any = self.settings.methods
        return [(s, m) for s in STAGES for m in (methods if s in PER_METHOD else [None])]

    def marker(self, stage: str, method: str | None) -> Path:
        return self.work / "done" / "-".join(filter(None, (stage, method)))

    def output(self, stem: str, method: str, suffix: str = "") -> Path:
        """`debiased` and `words.csv` for the chosen method; `debiased-paper` for a compared one."""
        return self.folder / (stem + f"-{method}" * (method != self.settings.method) + suffix)

    def run_step(self, stage: str, method: str | None = None) -> None:
        for earlier, other in self.steps[: self.steps.index((stage, method))]:
            relevant = method is None or other in (None, method)
            if relevant and not self.marker(earlier, other).exists():
                raise DebiasError(
                    f"The stage {earlier!r} has not finished in {self.folder}. Run it first."
                )
        self.marker(stage, method).unlink(missing_ok=True)
        getattr(self, f"_{stage}")(*filter(None, [method]))
        self.marker(stage, method).parent.mkdir(exist_ok=True)
        self.marker(stage, method).touch()

    def finish(self) -> dict[str, Any]:
        """Run the stages that have not finished, and return the metrics."""
        for stage, method in self.steps:
            if self.marker(stage, method).exists():
                logger.info("Already done: %s.", self.marker(stage, method).name)
            else:
                self.run_step(stage, method)
        return self.metrics

    @property
    def metrics(self) -> dict[str, Any]:
        return read_json(self.folder / METRICS_FILE)

    @cached_property
    def nlp(self) -> Language:
        return load_pipeline(self.folder / "baseline")

    def shards(self, split: str) -> list[Path]:
        return shard_paths(self.work / "corpus" / split)

    def examples(self, split: str) -> list[Example]:
        if split not in self._examples:
            self._examples[split] = as_examples(read_shards(self.nlp, self.shards(split)))
        return self._examples[split]

    def config(self, method: str) -> dict[str, Any]:
        classifier = Classifier(self.nlp, self.settings.textcat)
        overrides = (WARM_START if self.settings.base else {}) | self.settings.overrides
        return method_config(self.nlp, classifier, method, overrides)

    def detector(self, method: str, reviewed: bool = True) -> Any:
        """Put the method's detector in the pipeline, with the user's review if there is one."""
        detector = add_detector(self.nlp, self.config(method)).from_disk(
            self.work / f"detector-{method}"
        )
        if reviewed and method == self.settings.method and (self.work / "review.json").exists():
            detector.review(read_json(self.work / "review.json"))
        return detector

    def _save(self, path: Path, thing: Any) -> None:
        with replacing(path) as scratch:
            thing.to_disk(scratch)

    def _baseline(self) -> None:
        self.nlp = starting_pipeline(self.settings, self.task.exclusive)
        if not self.settings.base:
            train_baseline(
                self.nlp,
                self.task,
                self.examples("train"),
                self.examples("dev"),
                self.settings.seed,
            )
        self._save(self.folder / "baseline", self.nlp)

    def _detect(self) -> None:
        stats = None
        for method in self.settings.methods:
            detector = add_detector(self.nlp, self.config(method))
            stats = stats or survey_shards(detector, self.shards("train"), self.workers)
            detector.set_stats(stats)
            self._save(self.work / f"detector-{method}", detector)
            with replacing(self.output("words", method, ".csv")) as scratch:
                write_words(detector.require_table()[0], scratch)
            logger.info("Wrote %s.", self.output("words", method, ".csv"))

    def _train(self, method: str) -> None:
        self.detector(method)
        examples = self.examples("train"), self.examples("dev")
        pipe = train_debiased(self.nlp, self.config(method), *examples, self.settings.seed)
        self._save(self.work / f"fused-{method}", pipe)

    def _calibrate(self, method: str) -> None:
        self.detector(method)
        pipe = add_debiased(self.nlp, self.config(method)).from_disk(self.work / f"fused-{method}")
        search = calibrate(pipe, self.examples("dev"))
        logger.info("Chose sigma = %.2f on dev, for %s.", search.sigma, method)
        write_json(self.work / f"sigma-{method}.json", search._asdict())
        self._save(self.output("debiased", method), self.nlp)

    def _evaluate(self) -> None:
        settings, corrected = self.settings, {}
        # The chosen method goes last, so that its detector is the one left in the pipeline.
        for method in sorted(settings.methods, key=lambda method: method == settings.method):
            self.detector(method)
            folder = self.output("debiased", method)
            corrected[method] = (
                folder.name,
                add_debiased(self.nlp, self.config(method)).from_disk(folder / DEBIASED),
            )
        models: dict[str, Any] = {
            "baseline": Classifier(self.nlp, settings.textcat),
            **dict(corrected[m] for m in settings.methods),
        }
        subject = Subject(
            title=settings.title or self.record["title"],
            models=models,
            detector=self.nlp.get_pipe(DETECTOR),  # type: ignore[arg-type]
            terms=settings.terms,
            positive=self.record["positive_label"],
            seed=settings.seed,
            sigma=read_json(self.work / f"sigma-{settings.method}.json"),
            settings=settings.to_dict() | {"texts": self.record["texts"]},
        )
        test = list(read_shards(self.nlp, self.shards("test")))
        report_on(subject, test, self.folder, read_shards(self.nlp, self.shards("train")))
        logger.info("Wrote %s.", self.folder / REPORT_FILE)
