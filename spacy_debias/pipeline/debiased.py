"""The `debiased_textcat` component. How a score is made is in correction/corrector.py."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..adapters.base import Adapter
from ..adapters.branch import Branch
from ..correction.calibration import Calibration, check_strength
from ..correction.corrector import CorrectedModel, Corrector, PaperModel
from ..correction.methods import PAPER, SUBSTITUTE, InvariantLearner, Learner, PaperLearner
from ..correction.offsets import recalibrated
from ..correction.removal import RemovalSearch
from ..correction.repairing import repair_docs
from ..correction.search import StrengthSearch
from ..correction.settings import CorrectionSettings, make_corrector, replacement_for
from ..correction.sources import source_logits
from ..correction.untrained import around_classifier, for_branches
from ..correction.view_cache import ViewCache
from ..errors import DebiasError
from ..models.tokens import Tokens, batches_by_size
from ..sampling import example_key, sample
from ..storage import StoredInOneFile, reading
from ..task import Task
from . import branches as networks
from .adjustable import Adjustable
from .detector import StereotypeDetector
from .examples import truths_of, whole_corpus
from .explaining_after import write_values_after
from .extensions import explain_correction_later
from .migrations.formats import may_be_loading, upgrade_config
from .safe_io import with_safe_io
from .saving import SavedState, dump_state, load_state

# The class prior and the stereotype branch are settled by this many texts.
PREPARED_TEXTS = 50_000


class DebiasedTextcat(Adjustable, StoredInOneFile, TrainablePipe):
    """Writes corrected `doc.cats`.

    `model.layers` are the text branch, y_x, and the stereotype branch, y_s. With them it needs no
    other component. The substitute method has none, and calls the pipeline's classifier. So
    does any other while it `awaits_training`.
    """

    state_file = "debiased.msgpack"

    def __init__(
        self,
        vocab: Vocab,
        branches: list[Model],
        name: str,
        *,
        nlp: Language,
        scorer: Callable | None,
        **settings: Any,
    ) -> None:
        self.vocab = vocab
        self.name = name
        self.scorer = scorer
        self.model: Model = networks.hold_branches(branches)
        self.settings = CorrectionSettings(**settings)
        self.corrector = None
        self.strength_search: StrengthSearch | None = None
        self.removal_search: RemovalSearch | None = None
        self._nlp = with_safe_io(nlp)
        # The latest `debiased_calibrated_f`, and the calibration that gave it.
        self.last_scored: tuple[float, Calibration] | None = None
        self._branches: list[Branch] = []
        self.awaits_training = False
        # The training texts, as this corrector reads them.
        self._remembered: tuple[Corrector | None, ViewCache] = None, ViewCache()
        # What each source adds to the logits in training. It is not saved.
        self.source_logits: dict[str, np.ndarray] = {}
        if not may_be_loading(nlp):
            check_strength(self.settings.strength)

    def as_classifier(self) -> CorrectedModel:
        """The corrected model as it is now. Later changes to the component do not reach it."""
        corrector = self._require_corrector()
        inner: Adapter | PaperModel
        if self.awaits_training or not self.is_trainable:
            inner = self._detector.classifier
        elif self.settings.method == PAPER:
            inner = PaperModel(self._branches[0], self._branches[1])
        else:
            inner = self._branches[0]
        return CorrectedModel(corrector, inner, self._nlp.make_doc, self.name)

    def logits(self, docs: Iterable[Doc] | Tokens) -> np.ndarray:
        if isinstance(docs, Tokens):
            return self.as_classifier().logits(docs)
        docs = list(docs)
        return self.as_classifier().logits(Tokens.of(docs), docs)

    def repaired(self, docs: list[Doc]) -> list[Doc]:
        """The Docs with their leaks repaired. Those that change are new ones."""
        return repair_docs(self._require_corrector().marker, docs, self._nlp.make_doc)

    def predict(self, docs: Iterable[Doc]) -> np.ndarray:
        return self.task.probabilities(self.logits(docs))

    def set_annotations(self, docs: Iterable[Doc], scores: np.ndarray) -> None:
        labels, docs = self.labels, list(docs)
        for doc, row in zip(docs, scores.tolist()):
            doc.cats.update(zip(labels, row))
        explain_correction_later(docs, self)

    def explain(self, doc: Doc) -> None:
        """Write the SHAP values for the corrected score. Reading one of them calls this."""
        write_values_after(doc, self.as_classifier(), self._detector.budget)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batches_by_size(stream, batch_size):
            yield from super().pipe(docs, batch_size=batch_size)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.scorer(examples, **kwargs | {"pipe": self}) if self.scorer else {}

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        for_training: bool = False,
    ) -> None:
        """Take the detector's word table, which is built if need be, and set up the branches.

        Until it is trained, the component gives the pipeline's own classifier corrected texts.
        `for_training` spares the work that this takes.
        """
        validate_get_examples(get_examples, "DebiasedTextcat.initialize")
        self._nlp = with_safe_io(nlp or self._nlp)
        # A sourced detector still points at the pipeline that it came from.
        self._detector.nlp = self._nlp
        if self._detector.words is None:
            self._detector.initialize(get_examples, nlp=self._nlp)
        examples = sample(whole_corpus(self._nlp, get_examples)(), PREPARED_TEXTS, example_key)
        classifier = self._detector.classifier
        docs, truths = [eg.predicted for eg in examples], truths_of(classifier.task, examples)
        self.start(docs, truths, classifier)
        corrector = self._require_corrector()
        if not (for_training or (self.is_trainable and corrector.model_has_prior)):
            neutral = replacement_for(classifier, self.settings, str(self._nlp.lang))
            shortcuts, make_doc = self._detector.require_table().table.shortcuts, self._nlp.make_doc
            self.corrector = around_classifier(
                corrector, classifier, neutral, docs, truths, shortcuts, make_doc
            )
            self.awaits_training = self.is_trainable

    def start(self, docs: list[Doc], truths: np.ndarray, classifier: Adapter) -> None:
        """Make an uncalibrated corrector for the classifier, and give the branches weights.

        `truths` are the Docs' labels, as (texts, labels). The substitute method needs none.
        """
        nlp, settings = self._nlp, self.settings
        table, marker = self._detector.require_table()
        self.awaits_training = False
        corrector = make_corrector(classifier, marker, str(nlp.lang), truths, settings)
        if self.is_trainable:
            self._hold_branches(classifier.task)
            self.source_logits = source_logits(classifier.task, docs, truths)
            warm = settings.warm_start or not self.has_anything_to_unlearn
            copied = networks.initialize(self.model, nlp, classifier, docs, warm)
            corrector = replace(corrector, model_has_prior=copied)
        else:
            corrector = recalibrated(
                corrector, classifier, docs, truths, table.shortcuts, nlp.make_doc
            )
        self.corrector = replace(corrector, calibration=self.calibration)
        self._branches = [Branch(network, corrector.task) for network in self.model.layers]
        self._adjust(settings.adjustable())
        if self.is_trainable:
            self._learner.prepare(docs, truths)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, "DebiasedTextcat.update")
        if examples and self.is_trainable:
            if self.awaits_training:
                signs = replacement_for(None, self.settings, str(self._nlp.lang))
                self.corrector = for_branches(self._require_corrector(), signs)
                self.awaits_training = False
            set_dropout_rate(self.model, drop)
            truths = truths_of(self.task, examples)
            loss = self._learner.learn([eg.predicted for eg in examples], truths)
            losses[self.name] += loss / len(examples)
            if sgd:
                self.finish_update(sgd)
        return losses

    @property
    def has_anything_to_unlearn(self) -> bool:
        return bool(self.source_logits) or self._detector.require_table().table.corrects_anything

    @property
    def is_trainable(self) -> bool:
        return self.settings.method != SUBSTITUTE

    @property
    def _detector(self) -> StereotypeDetector:
        detector = dict(self._nlp.components).get(self.settings.detector)
        if not isinstance(detector, StereotypeDetector):
            raise DebiasError(
                f"{self.name!r} takes its words from a detector named {self.settings.detector!r}, "
                "and the pipeline has none. Add a classifier and a stereotype_detector before it."
            )
        return detector

    @property
    def _learner(self) -> Learner:
        corrector, (text, stereotype) = self._require_corrector(), self._branches
        if self._remembered[0] is not corrector:
            self._remembered = corrector, ViewCache()
        settings, views = self.settings, self._remembered[1]
        shared = corrector, text, stereotype, views, self._nlp.make_doc, self.source_logits
        if settings.method == PAPER:
            return PaperLearner(*shared)
        return InvariantLearner(*shared, settings.strength, settings.word_dropout)

    def _hold_branches(self, task: Task) -> None:
        networks.complete(self.model, self._nlp, self.name, self.settings.method, task.exclusive)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return dump_state(self._state())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "DebiasedTextcat":
        return self._restore(load_state(data, self.settings.adjustable()))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self._calibrate_checkpoint()
        names, components = self._nlp.component_names, dict(self._nlp.components)
        earlier = names[: names.index(self.name)] if self.name in names else []
        # Only the folder of a classifier that was saved before this component can be referred to.
        shares = self.settings.detector in components and self._detector.textcat in earlier
        shared = Path(path).parent / self._detector.textcat if shares else None
        self._write(path, dump_state(self._state(), shared))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "DebiasedTextcat":
        with reading(Path(path) / self.state_file) as data:
            return self._restore(load_state(data, self.settings.adjustable(), Path(path)))

    def _calibrate_checkpoint(self) -> None:
        """`spacy train` puts a checkpoint's scores in the meta, and then saves it.

        It gets the calibration at which it was scored, or it would not reach that score.
        """
        recorded = self._nlp.meta.get("performance", {}).get("debiased_calibrated_f")
        # An equal number that an earlier training left in the meta is another object.
        if self.last_scored is not None and self.last_scored[0] is recorded:
            self.calibration, self.last_scored = self.last_scored[1], None

    def _restore(self, state: SavedState) -> "DebiasedTextcat":
        # A setting that differs from the saved config is an override, given on loading.
        configured = self.settings.adjustable()
        given: Any = {k: v for k, v in configured.items() if v != state.configured[k]}
        self.settings, self.corrector = replace(state.settings, **given), state.corrector
        self.strength_search, self.removal_search = state.strength_search, state.removal_search
        self.awaits_training, self.summary = state.awaits_training, state.summary
        upgrade_config(self._nlp, self.name, configured, self.settings.adjustable())
        if self.corrector is not None:
            self._hold_branches(self.task)
            networks.load(self.model, self._nlp, state.branches)
            self._branches = [Branch(network, self.task) for network in self.model.layers]
            self._adjust(given)
        return self

    def _state(self) -> SavedState:
        return SavedState(
            self.settings,
            self.settings.adjustable(),
            self.corrector,
            self.strength_search,
            self.removal_search,
            networks.weights(self.model) if self.corrector else [],
            self.awaits_training,
            self.summary,
        )


@Language.factory(
    "debiased_textcat",
    assigns=["doc.cats"],
    default_config={
        "method": "invariant",
        "detector": "stereotype_detector",
        "model": {"@architectures": "spacy_debias.TextCNN.v1"},
        "stereotype_model": None,
        "sigma": None,
        "alpha": 0.1,
        "warm_start": True,
        "strength": None,
        "removal": None,
        # As a section, it can be overridden by a mapping as well as by a number.
        "threshold": {},
        "positive_label": None,
        "placeholders": "shared",
        "word_dropout": 0.2,
        "scorer": {"@scorers": "spacy_debias.debiased_textcat_scorer.v1"},
    },
    default_score_weights={
        "debiased_calibrated_f": 1.0,
        "debiased_macro_f": 0.0,
        "debiased_word_fairness": 0.0,
        "debiased_best_sigma": None,
    },
)
def make_debiased_textcat(
    nlp: Language,
    name: str,
    method: str,
    detector: str,
    model: Model,
    stereotype_model: Model | None,
    sigma: float | None,
    alpha: float,
    warm_start: bool,
    strength: float | None,
    placeholders: str,
    word_dropout: float,
    scorer: Callable | None,
    threshold: float | dict[str, float] | None = None,
    positive_label: str | None = None,
    removal: float | None = None,
) -> DebiasedTextcat:
    """A classifier that cannot tell one group from another. It assigns `doc.cats`.

    Args:
        method: "invariant" trains a model that reads no mention, "paper" is that of Shen et al.,
            and "substitute" gives the pipeline's own classifier texts with neutral words.
        detector: The stereotype_detector whose word table is taken on initialising.
        model: The text branch: any textcat architecture with an encoder of its own.
        stereotype_model: The branch that reads only the stereotype words. None is the usual one.
        sigma: How much of the class prior is taken away. None leaves it to calibration.
        alpha: The paper's weight of the stereotype branch.
        warm_start: Whether the text branch starts from the classifier's weights.
        strength: How much of what mentions add is taken away, from 0 to 1. None is chosen on dev.
        placeholders: What replaces a mention: one "shared" sign, its "category", a "neutral" word,
            or by "kind" a sign for names or for groups, which encoders read as the neutral word.
        word_dropout: The share of a long text's tokens that is masked in training.
        scorer: The scoring function.
        threshold: The score that the positive label needs, or a score for each label.
        positive_label: The label that is flagged. None is the clearly rarer of two.
        removal: At 0 shortcuts count in full, at 0.5 they do not count, and at 1 only the words
            that meaning backs do. None is chosen on dev.
    """
    branches = [model] if stereotype_model is None else [model, stereotype_model]
    return DebiasedTextcat(
        nlp.vocab,
        [] if method == SUBSTITUTE else branches,
        name,
        nlp=nlp,
        scorer=scorer,
        method=method,
        detector=detector,
        sigma=sigma,
        alpha=alpha,
        warm_start=warm_start,
        strength=strength,
        threshold=threshold,
        positive_label=positive_label,
        removal=removal,
        placeholders=placeholders,
        word_dropout=word_dropout,
    )
