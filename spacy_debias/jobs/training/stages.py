"""The one driver of `fit`: which stages there are, in which order, and what each one needs."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from spacy.language import Language

from ...adapters.components import component_named
from ...adapters.spacy_pipeline import classifier_of
from ...correction.search import SigmaSearch
from ...correction.sources import balanced_by_source
from ...pipeline.assembly import DEBIASED, DETECTOR, add_debiased, add_detector, sharing_copy
from ...pipeline.debiased import DebiasedTextcat
from ...pipeline.detector import StereotypeDetector
from ...progress import logger
from ...report.result import Report
from .configs import WARM_START, method_config
from .corpora import Corpus, ShardedCorpus
from .fit_report import report_on_fit
from .folds import calibrate_trained
from .loop import before_saving
from .settings import Settings
from .steps import train_baseline, train_debiased

BASELINE, DETECT, TRAIN, CALIBRATE, EVALUATE = STAGES = (
    "baseline",
    "detect",
    "train",
    "calibrate",
    "evaluate",
)
# The stages that take a trained classifier to a corrected one.
CORRECTING = (DETECT, TRAIN, CALIBRATE)
Component = StereotypeDetector | DebiasedTextcat


class Step(NamedTuple):
    """Training and calibrating take a step for each method. The other stages take one in all."""

    stage: str
    method: str | None = None

    @property
    def name(self) -> str:
        return "-".join(filter(None, self))


def steps_of(settings: Settings) -> list[Step]:
    return [
        Step(stage, method)
        for stage in STAGES
        for method in (settings.methods if stage in (TRAIN, CALIBRATE) else [None])
    ]


@dataclass(frozen=True)
class FitResult:
    """`nlp` is the corrected pipeline, and `baseline` the same one without the correction."""

    nlp: Language
    baseline: Language
    report: Report


class Store(Protocol):
    """Where each stage leaves its results for later ones."""

    def is_done(self, step: Step) -> bool: ...

    def doing(self, step: Step) -> AbstractContextManager[None]:
        """The step counts as done once this block has ended without an error."""

    def keep_baseline(self, nlp: Language) -> None: ...

    def keep_detector(self, method: str, detector: StereotypeDetector) -> None: ...

    def keep_trained(self, method: str, pipe: DebiasedTextcat) -> None: ...

    def keep_calibrated(self, method: str, nlp: Language, search: SigmaSearch) -> None: ...

    def keep_report(self, report: Report) -> None: ...

    def restore(self, stage: str, method: str, component: Component) -> None:
        """Load what a stage kept into a new component."""

    def sigma_search(self, method: str) -> SigmaSearch: ...


class MemoryStore:
    """Holds the components themselves, so one that is never displaced is never copied."""

    def __init__(self) -> None:
        self._components: dict[tuple[str, str], Component] = {}
        self._searches: dict[str, SigmaSearch] = {}

    def is_done(self, step: Step) -> bool:
        return False

    @contextmanager
    def doing(self, step: Step) -> Iterator[None]:
        yield

    def keep_baseline(self, nlp: Language) -> None:
        """It stays in the pipeline."""

    def keep_detector(self, method: str, detector: StereotypeDetector) -> None:
        self._components[DETECT, method] = detector

    def keep_trained(self, method: str, pipe: DebiasedTextcat) -> None:
        self._components[TRAIN, method] = pipe

    def keep_calibrated(self, method: str, nlp: Language, search: SigmaSearch) -> None:
        self._components[CALIBRATE, method] = component_named(nlp, DEBIASED)
        self._searches[method] = search

    def keep_report(self, report: Report) -> None:
        """The driver holds it."""

    def restore(self, stage: str, method: str, component: Component) -> None:
        component.from_bytes(self._components[stage, method].to_bytes())

    def sigma_search(self, method: str) -> SigmaSearch:
        return self._searches[method]


@dataclass
class Fitting:
    """Runs the stages in `nlp`, which holds the baseline and one method's components at a time."""

    settings: Settings
    nlp: Language
    corpus: Corpus
    store: Store = field(default_factory=MemoryStore)
    report: Report | None = None
    # The stage and the method whose components are in the pipeline.
    _holds: tuple[str, str] | None = None

    def run(self, stages: Collection[str] = STAGES, again: bool = False) -> "Fitting":
        """Steps that are done are skipped, unless they are to be run `again`."""
        actions: dict[str, Any] = {
            BASELINE: self._train_baseline,
            DETECT: self._detect,
            TRAIN: self._train,
            CALIBRATE: self._calibrate,
            EVALUATE: self._evaluate,
        }
        for step in (step for step in steps_of(self.settings) if step.stage in stages):
            if self.store.is_done(step) and not again:
                logger.info("Already done: %s.", step.name)
                continue
            with self.store.doing(step):
                actions[step.stage](*filter(None, [step.method]))
        return self

    def result(self) -> FitResult:
        assert self.report is not None, "The last stage has not been run."
        return FitResult(self.nlp, sharing_copy(self.nlp, (DETECTOR, DEBIASED)), self.report)

    def config(self, method: str, quiet: bool = True) -> dict[str, Any]:
        settings = self.settings
        overrides = (WARM_START if settings.has_base else {}) | settings.overrides
        baseline = classifier_of(self.nlp, settings.textcat)
        return method_config(self.nlp, baseline, method, overrides, quiet, settings.components)

    def _train_baseline(self) -> None:
        if not self.settings.has_base:
            corpus = self._sharded
            task, seed = corpus.summary.task, self.settings.seed
            train_baseline(self.nlp, task, corpus.train, corpus.dev, seed)
            self.nlp = before_saving(self.nlp, self.nlp.config.interpolate()["training"])
        self.store.keep_baseline(self.nlp)

    def _detect(self) -> None:
        for method in self.settings.methods:
            detector = add_detector(self.nlp, self.config(method))
            self.corpus.teach(detector)
            self.store.keep_detector(method, detector)
            self._holds = DETECT, method

    def _train(self, method: str) -> None:
        self._bring_back(DETECT, method)
        config, corpus = self.config(method, quiet=False), self.corpus
        pipe = train_debiased(self.nlp, config, corpus.train, corpus.dev, self.settings.seed)
        self.store.keep_trained(method, pipe)
        self._holds = TRAIN, method

    def _calibrate(self, method: str) -> None:
        pipe = self._bring_back(TRAIN, method)
        # A label that the config names comes before the one that the data suggests.
        positive = pipe.settings.positive_label or self.corpus.positive_label
        if positive is not None:
            pipe.positive_label = positive
        config, corpus = self.config(method), self.corpus
        dev = balanced_by_source(corpus.dev)
        search = calibrate_trained(self.nlp, config, corpus.train, dev, self.settings.seed)
        self.nlp = before_saving(self.nlp, config["training"])
        logger.info("Sigma is %.2f, for %s.", search.sigma, pipe.settings.method)
        self.store.keep_calibrated(method, self.nlp, search)
        self._holds = CALIBRATE, method

    def _evaluate(self) -> None:
        chosen = self.settings.method
        # The chosen method goes last, so that its components are the ones left in the pipeline.
        methods = sorted(self.settings.methods, key=lambda method: method == chosen)
        corrected = {method: self._bring_back(CALIBRATE, method) for method in methods}
        detector, search = component_named(self.nlp, DETECTOR), self.store.sigma_search(chosen)
        self.report = report_on_fit(self.settings, self._sharded, detector, corrected, search)
        self.store.keep_report(self.report)

    def _bring_back(self, stage: str, method: str) -> Any:
        """Put a method's components in the pipeline as a stage left them, and return the last."""
        if self._holds != (stage, method):
            config = self.config(method)
            self.store.restore(DETECT, method, add_detector(self.nlp, config))
            if stage != DETECT:
                self.store.restore(stage, method, add_debiased(self.nlp, config))
            self._holds = stage, method
        return component_named(self.nlp, DETECTOR if stage == DETECT else DEBIASED)

    @property
    def _sharded(self) -> ShardedCorpus:
        assert isinstance(self.corpus, ShardedCorpus), "Examples come with no task or test texts."
        return self.corpus
