"""A run of `fit` in a folder. Each stage reads what earlier ones left there."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..classifiers.loading import load_pipeline
from ..data.records import SPLITS
from ..errors import DebiasError
from ..jobs.fitting import FitResult, Stages, starting_pipeline
from ..pipeline.assembly import DEBIASED, DETECTOR, add_debiased, add_detector, sharing_copy
from ..progress import logger
from ..report.result import Report
from ..training.corpus import shard_paths
from ..training.settings import Settings
from ..workers import Workers
from .files import damaged, files_under, read_json, write_json
from .manifest import Manifest, locked
from .outputs import METRICS_FILE, REPORT_FILE, save_report
from .review import write_words

STAGES = ("baseline", "detect", "train", "calibrate", "evaluate")
PER_METHOD = ("train", "calibrate")
METHOD_OUTPUTS = [
    f"{stem}-{m}{end}"
    for m in ("invariant", "paper")
    for stem, end in (("debiased", ""), ("words", ".csv"))
]
OUTPUTS = ("baseline", "debiased", "words.csv", METRICS_FILE, REPORT_FILE, "work", *METHOD_OUTPUTS)
# What spaCy and the stages name their files, by which those of a run with no manifest are known.
OWN_NAMES = (
    *(
        "config.cfg",
        "meta.json",
        "tokenizer",
        "cfg",
        "model",
        "moves",
        "patterns",
        "patterns.jsonl",
    ),
    *("key2row", "lookups.bin", "strings.json", "vectors", "vectors.cfg", "detector.msgpack"),
    *("debiased.msgpack", "run.json", "review.json", "words-before-review.csv"),
    *("sigma-invariant.json", "sigma-paper.json"),
)


def manifest_of(folder: Path) -> Manifest:
    """A run with no manifest gets one, of the files that runs are known to write."""
    manifest = Manifest(folder, folder / "work" / "manifest.json")
    if not manifest.file.exists() and (folder / "work" / "run.json").exists():
        inner = [f"{name}/{file}" for name in OUTPUTS for file in files_under(folder / name)]
        known = [
            n
            for n in inner
            if Path(n).name in OWN_NAMES
            or n.startswith("work/done/")
            or (n.startswith("work/corpus/") and n.endswith(".spacy"))
        ]
        manifest.add(known + [name for name in OUTPUTS if (folder / name).is_file()])
    return manifest


def lock_on(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / "work" / "lock")


@dataclass
class Run:
    """An output folder whose data is converted. `work/` holds what only the stages read.

    `base` stands in for the pipeline that the settings name, if that is a Python object.
    """

    folder: Path
    workers: Workers = field(default_factory=Workers)
    base: Language | None = None

    def __post_init__(self) -> None:
        self.work = self.folder / "work"
        if not (self.work / "run.json").is_file():
            raise DebiasError(
                f"{self.folder} is not an output folder of `fit`: it has no work/run.json."
            )
        self.record: dict[str, Any] = read_json(self.work / "run.json")
        try:
            self.settings = Settings.from_dict(self.record["settings"])
            self.exclusive: bool = self.record["exclusive"]
        except (KeyError, TypeError):
            raise damaged(self.work / "run.json") from None
        self.report: Report | None = None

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

    def writing(self, path: Path) -> AbstractContextManager[Path]:
        return manifest_of(self.folder).writing(path)

    def run_step(self, stage: str, method: str | None = None) -> None:
        for earlier, other in self.steps[: self.steps.index((stage, method))]:
            relevant = method is None or other in (None, method)
            if relevant and not self.marker(earlier, other).exists():
                raise DebiasError(
                    f"The stage {earlier!r} has not finished in {self.folder}. Run it first."
                )
        with lock_on(self.folder):
            self.marker(stage, method).unlink(missing_ok=True)
            getattr(self, f"_{stage}")(*filter(None, [method]))
            with self.writing(self.marker(stage, method)) as scratch:
                scratch.touch()

    def finish(self) -> dict[str, Any]:
        """Run the stages that have not finished, and return the metrics."""
        with lock_on(self.folder):
            for stage, method in self.steps:
                if self.marker(stage, method).exists():
                    logger.info("Already done: %s.", self.marker(stage, method).name)
                else:
                    self.run_step(stage, method)
        return self.metrics

    def result(self) -> FitResult:
        if self.report is None:
            raise DebiasError(
                f"The run in {self.folder} has not been evaluated by this object. Finish it."
            )
        return FitResult(self.nlp, sharing_copy(self.nlp, (DETECTOR, DEBIASED)), self.report)

    @property
    def metrics(self) -> dict[str, Any]:
        return read_json(self.folder / METRICS_FILE)

    @cached_property
    def stages(self) -> Stages:
        return self._stages(load_pipeline(self.folder / "baseline"))

    def _stages(self, nlp: Language) -> Stages:
        shards = {split: shard_paths(self.work / "corpus" / split) for split in SPLITS}
        return Stages(self.settings, self.record, shards, nlp, self.workers)

    @property
    def nlp(self) -> Language:
        return self.stages.nlp

    def detector(self, method: str, reviewed: bool = True) -> Any:
        """Put the method's detector in the pipeline, with the user's review if there is one."""
        detector = add_detector(self.nlp, self.stages.config(method))
        detector.from_disk(self.work / f"detector-{method}")
        if reviewed and method == self.settings.method and (self.work / "review.json").exists():
            detector.review(read_json(self.work / "review.json"))
        return detector

    def debiased(self, method: str, folder: Path) -> Any:
        """Put the method's detector in the pipeline, and the corrected component that was saved."""
        self.detector(method)
        return add_debiased(self.nlp, self.stages.config(method)).from_disk(folder)

    def save(self, path: Path, thing: Any) -> None:
        with self.writing(path) as scratch:
            thing.to_disk(scratch) if hasattr(thing, "to_disk") else write_json(scratch, thing)

    def _baseline(self) -> None:
        self.stages = self._stages(starting_pipeline(self.settings, self.exclusive, self.base))
        self.stages.train_baseline()
        self.save(self.folder / "baseline", self.nlp)

    def _detect(self) -> None:
        for method, detector in self.stages.detect():
            self.save(self.work / f"detector-{method}", detector)
            with self.writing(self.output("words", method, ".csv")) as scratch:
                write_words(detector.require_table()[0], scratch)
            logger.info("Wrote %s.", self.output("words", method, ".csv"))

    def _train(self, method: str) -> None:
        self.detector(method)
        self.save(self.work / f"fused-{method}", self.stages.train_debiased(method))

    def _calibrate(self, method: str) -> None:
        search = self.stages.calibrate(self.debiased(method, self.work / f"fused-{method}"))
        self.save(self.work / f"sigma-{method}.json", search._asdict())
        self.save(self.output("debiased", method), self.nlp)

    def _evaluate(self) -> None:
        chosen = self.settings.method
        # The chosen method goes last, so that its components are the ones left in the pipeline.
        corrected = {
            method: self.debiased(method, self.output("debiased", method) / DEBIASED)
            for method in sorted(self.settings.methods, key=lambda method: method == chosen)
        }
        self.report = self.stages.evaluate(corrected, read_json(self.work / f"sigma-{chosen}.json"))
        save_report(self.report, self.folder, writing=self.writing)
        logger.info("Wrote %s.", self.folder / REPORT_FILE)
