"""The output folder of `fit`. It is the store in which each stage leaves its results."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from spacy.language import Language

from ...adapters.loading import load_pipeline
from ...correction.methods import TRAINED_METHODS
from ...correction.search import SigmaSearch
from ...data.manifest import Manifest, locked
from ...data.outputs import damaged, read_json, write_json
from ...data.overwriting import files_under
from ...data.records import SPLITS
from ...errors import DebiasError
from ...pipeline.assembly import DEBIASED
from ...pipeline.debiased import DebiasedTextcat
from ...pipeline.detector import StereotypeDetector
from ...pipeline.migrations.runs import written_by_a_run
from ...pipeline.safe_io import with_safe_io
from ...progress import logger
from ...report.result import Report
from ...workers import Workers
from ..output_folders import METRICS_FILE, REPORT_FILE, write_report_file
from ..words_csv import write_words
from .corpora import ShardedCorpus
from .preparing import Summary, starting_pipeline
from .settings import Settings
from .shards import shard_paths
from .stages import BASELINE, STAGES, TRAIN, Component, Fitting, Step, steps_of

# A run that replaces another is made in this sub-folder, and takes its place once it is whole.
NEXT_RUN = ".next-run"
REVIEW_FILE = "review.json"
METHOD_OUTPUTS = [
    f"{stem}-{m}{end}"
    for m in TRAINED_METHODS
    for stem, end in (("debiased", ""), ("words", ".csv"))
]
OUTPUTS = ("baseline", "debiased", "words.csv", METRICS_FILE, REPORT_FILE, "work", *METHOD_OUTPUTS)


def manifest_of(folder: Path) -> Manifest:
    """A run with no manifest gets one, of the files that runs are known to write."""
    manifest = Manifest(folder, folder / "work" / "manifest.json")
    if not manifest.file.exists() and (folder / "work" / "run.json").exists():
        inner = [f"{name}/{file}" for name in OUTPUTS for file in files_under(folder / name)]
        manifest.add(written_by_a_run(inner) + [n for n in OUTPUTS if (folder / n).is_file()])
    return manifest


def lock_on(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / "work" / "lock")


def corpus_shards(folder: Path, split: str) -> list[Path]:
    return shard_paths(folder / "work" / "corpus" / split)


@dataclass
class Run:
    """A folder whose data is converted. `work/` holds what only the stages read.

    `base` is the user's pipeline, if they gave it as a Python object.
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
        record = read_json(self.work / "run.json")
        try:
            self.settings = Settings.from_dict(record["settings"])
            self.summary = Summary(
                **{k: v for k, v in record.items() if k in Summary.__dataclass_fields__}
            )
            self.digests: dict[str, str] = record["digests"]
        except (KeyError, TypeError):
            raise damaged(self.work / "run.json") from None

    def fitting(self, afresh: bool = False) -> Fitting:
        """The driver, on the folder's baseline unless that is still to be trained."""
        if afresh or not self.is_done(Step(BASELINE)):
            summary = self.summary
            nlp = starting_pipeline(self.settings, summary.exclusive, summary.lang, self.base)
        else:
            nlp = load_pipeline(self.folder / "baseline")
        shards = {split: corpus_shards(self.folder, split) for split in SPLITS}
        corpus = ShardedCorpus(nlp, self.summary, shards, self.workers)
        return Fitting(self.settings, nlp, corpus, self)

    def finish(self) -> Fitting:
        """Run the stages that have not finished."""
        with lock_on(self.folder):
            return self.fitting().run()

    def run_stage(self, stage: str) -> Fitting:
        """Run one stage, in place of its earlier result."""
        self.require(*STAGES[: STAGES.index(stage)])
        with lock_on(self.folder):
            return self.fitting(afresh=stage == BASELINE).run([stage], again=True)

    def require(self, *stages: str) -> None:
        for step in steps_of(self.settings):
            if step.stage in stages and not self.is_done(step):
                raise DebiasError(
                    f"The stage {step.stage!r} has not finished in {self.folder}. Run it first, "
                    "or run `fit` again to resume."
                )

    def is_done(self, step: Step) -> bool:
        return self._done_file(step).exists()

    def undo(self, step: Step) -> None:
        self._done_file(step).unlink(missing_ok=True)

    @contextmanager
    def doing(self, step: Step) -> Iterator[None]:
        self.undo(step)
        yield
        with self.writing(self._done_file(step)) as scratch:
            scratch.touch()

    def keep_baseline(self, nlp: Language) -> None:
        self._save(self.folder / "baseline", nlp)

    def keep_detector(self, method: str, detector: StereotypeDetector) -> None:
        self._save(self.detector_folder(method), detector)
        with self.writing(self._output("words", method, ".csv")) as scratch:
            write_words(detector.require_table().table, scratch)
        self._announce(self._output("words", method, ".csv").name)

    def keep_trained(self, method: str, pipe: DebiasedTextcat) -> None:
        self._save(self.work / f"fused-{method}", pipe)

    def keep_calibrated(self, method: str, nlp: Language, search: SigmaSearch) -> None:
        self.save_json(self.work / f"sigma-{method}.json", search._asdict())
        self._save(self._output("debiased", method), nlp)

    def keep_report(self, report: Report) -> None:
        for name in (METRICS_FILE, REPORT_FILE):
            with self.writing(self.folder / name) as scratch:
                write_report_file(report, scratch)
        self._announce(REPORT_FILE)

    def restore(self, stage: str, method: str, component: Component) -> None:
        """The chosen method's detector comes back with the user's review, if there is one."""
        if isinstance(component, StereotypeDetector):
            component.from_disk(self.detector_folder(method))
            if method == self.settings.method and (self.work / REVIEW_FILE).exists():
                component.review(read_json(self.work / REVIEW_FILE))
        elif stage == TRAIN:
            component.from_disk(self.work / f"fused-{method}")
        else:
            component.from_disk(self._output("debiased", method) / DEBIASED)

    def sigma_search(self, method: str) -> SigmaSearch:
        return SigmaSearch(**read_json(self.work / f"sigma-{method}.json"))

    def detector_folder(self, method: str) -> Path:
        return self.work / f"detector-{method}"

    def writing(self, path: Path) -> AbstractContextManager[Path]:
        return manifest_of(self.folder).writing(path)

    def save_json(self, path: Path, data: object) -> None:
        with self.writing(path) as scratch:
            write_json(scratch, data)

    def _save(self, path: Path, thing: Language | Component) -> None:
        with self.writing(path) as scratch:
            (with_safe_io(thing) if isinstance(thing, Language) else thing).to_disk(scratch)

    def _announce(self, name: str) -> None:
        if self.folder.name != NEXT_RUN:
            logger.info("Wrote %s.", self.folder / name)

    def _done_file(self, step: Step) -> Path:
        return self.work / "done" / step.name

    def _output(self, stem: str, method: str, suffix: str = "") -> Path:
        """`debiased` and `words.csv` for the chosen method; `debiased-paper` for a compared one."""
        return self.folder / (stem + f"-{method}" * (method != self.settings.method) + suffix)
