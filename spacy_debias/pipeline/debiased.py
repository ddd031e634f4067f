"""The `debiased_textcat` component."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy import registry
from spacy.language import Language
from spacy.pipeline import TextCategorizer, TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..errors import DebiasError, check_choice, check_format
from ..lexicon.mentions import Lexicon, Marks
from ..models.counts import build_mention_counts
from ..models.fusion import Effects
from ..models.pretrained import offer_vectors
from ..models.tokens import Tokens
from ..progress import logger
from ..task import Task
from .classifier import component_named, find_classifier, listeners
from .detector import StereotypeDetector
from .methods import METHODS, Method
from .warm_start import copy_weights

FORMAT = 1
STATE_FILE = "debiased.msgpack"
PLACEHOLDERS = ("shared", "category")


class DebiasedTextcat(TrainablePipe):
    """Writes corrected `doc.cats`. Once initialised, it needs no other component.

    `model.layers` are the text branch, y_x, and the stereotype branch, y_s.
    """

    def __init__(
        self,
        vocab: Vocab,
        branches: list[Model],
        name: str,
        *,
        nlp: Language,
        scorer: Callable | None,
        **cfg: Any,
    ) -> None:
        check_choice("method", cfg["method"], METHODS)
        check_choice("placeholders setting", cfg["placeholders"], PLACEHOLDERS)
        if not 0 <= cfg["word_dropout"] < 1:
            raise DebiasError("The setting `word_dropout` must be at least 0 and below 1.")
        if any(listeners(branch) for branch in branches):
            raise DebiasError(
                "A branch reads masked copies of the text, so it cannot listen to a shared "
                "encoder. Give its model one of its own, as spacy_debias.debias() does."
            )
        self.vocab = vocab
        self.name = name
        self.scorer = scorer
        self.model: Model = Model("branches", _no_forward, layers=branches)
        self.cfg: dict[str, Any] = {"labels": [], "levels": None, **cfg}
        self.lexicon: Lexicon | None = None
        self._nlp = nlp

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def task(self) -> Task:
        return self._method.task

    @property
    def sigma(self) -> float:
        return self.cfg["sigma"]

    @sigma.setter
    def sigma(self, value: float) -> None:
        self.cfg["sigma"] = float(value)

    @property
    def _method(self) -> Method:
        if self.lexicon is None:
            raise DebiasError(
                f"{self.name!r} is not initialised. Train it with `spacy train` or "
                "spacy_debias.debias(), or call its initialize() with labelled examples."
            )
        task = Task(self.labels, self.cfg["exclusive"])
        text, stereotype = self.model.layers
        return METHODS[self.cfg["method"]](task, self.lexicon, text, stereotype, self.cfg)

    def _read(self, docs: Iterable[Doc]) -> tuple[Tokens, Marks]:
        docs = list(docs)
        tokens = Tokens.of(docs)
        return tokens, self._method.lexicon.mark(tokens, docs)

    def effects(self, docs: Iterable[Doc]) -> Effects:
        """The terms from which the scores follow, however they are calibrated."""
        return self._method.effects(*self._read(docs))

    def predict(self, docs: Iterable[Doc]) -> np.ndarray:
        return self.task.probabilities(self.effects(docs).corrected(self.sigma, self.cfg["levels"]))

    def set_annotations(self, docs: Iterable[Doc], scores: np.ndarray) -> None:
        labels = self.labels
        for doc, row in zip(docs, scores.tolist()):
            doc.cats.update(zip(labels, row))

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
        if examples:
            method = self._method
            set_dropout_rate(self.model, drop)
            truths = self._truths(method.task, examples)
            loss = method.learn(*self._read(eg.predicted for eg in examples), truths)
            losses[self.name] += loss / len(examples)
            if sgd:
                self.finish_update(sgd)
        return losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.scorer(examples, **kwargs | {"pipe": self}) if self.scorer else {}

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Take the detector's word table, and set up the branches."""
        validate_get_examples(get_examples, "DebiasedTextcat.initialize")
        nlp = self._nlp = nlp or self._nlp
        detector = self._find_detector(nlp)
        table, lexicon = detector.require_table()
        examples = list(get_examples())
        truths = self._truths(table.task, examples)
        text, stereotype = self._branches(table.task.exclusive)
        offer_vectors(self.model, detector.explainer.classifier.vectors)
        sample = [eg.predicted for eg in examples if len(eg.predicted)][:10]
        labels = text.ops.alloc2f(len(sample), len(table.task.labels))
        wanted = self.cfg["warm_start"] or not table.corrects_anything
        self.cfg["copied"] = wanted and self._copy_classifier(nlp, detector, text)
        if not self.cfg["copied"]:
            text.initialize(X=sample, Y=labels)
        stereotype.initialize(X=sample, Y=labels)
        self.cfg["labels"] = list(table.task.labels)
        self.cfg["exclusive"] = table.task.exclusive
        self.cfg["prior"] = table.task.prior_logits(truths).tolist()
        self.lexicon = lexicon
        self._method.prepare(*self._read(eg.predicted for eg in examples), truths)

    def _copy_classifier(self, nlp: Language, detector: StereotypeDetector, text: Model) -> bool:
        source = component_named(nlp, find_classifier(nlp, detector.textcat))
        if isinstance(source, TextCategorizer) and copy_weights(nlp, source.model, text):
            return True
        logger.warning(
            "%s has another architecture than the classifier, so it starts from new weights.",
            self.name,
        )
        return False

    def _find_detector(self, nlp: Language) -> StereotypeDetector:
        detector = dict(nlp.components).get(self.cfg["detector"])
        if not isinstance(detector, StereotypeDetector):
            raise DebiasError(
                f"{self.name!r} takes its words from a detector named {self.cfg['detector']!r}, "
                "and the pipeline has none. Add a classifier and a stereotype_detector before it."
            )
        detector.bind(nlp)
        return detector

    def _branches(self, exclusive: bool) -> list[Model]:
        """Both branches. A missing y_s is built from the config, since copying is unsafe."""
        layers = self.model.layers
        if len(layers) == 1 and self.cfg["method"] == "invariant":
            layers.append(build_mention_counts(exclusive))
        elif len(layers) == 1:
            config = self._nlp.config.interpolate()["components"][self.name]["model"]
            layers.append(registry.resolve({"model": config})["model"])
        if any(branch.attrs.get("multi_label") == exclusive for branch in layers):
            raise DebiasError(
                f"The classifier is {'exclusive' if exclusive else 'multi-label'}, so set "
                f"exclusive_classes = {str(exclusive).lower()} in the models of {self.name!r}."
            )
        return layers

    def _truths(self, task: Task, examples: list[Example]) -> np.ndarray:
        truths = task.truths(eg.reference.cats for eg in examples)
        if task.exclusive and (truths.sum(axis=1) > 1.001).any():
            raise DebiasError(
                "An example has several labels, but the classifier is exclusive. Give each example "
                "one label, or start from a textcat_multilabel."
            )
        return truths

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        stored: dict[str, Any] = {"format": FORMAT, "cfg": self.cfg}
        if self.lexicon is not None:
            stored["lexicon"] = self.lexicon.to_dict()
            stored["branches"] = [branch.to_bytes() for branch in self.model.layers]
        return srsly.msgpack_dumps(stored)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "DebiasedTextcat":
        stored: Any = srsly.msgpack_loads(data)
        check_format("debiased_textcat", stored, FORMAT)
        self.cfg.update(stored["cfg"])
        if "lexicon" in stored:
            self.lexicon = Lexicon.from_dict(stored["lexicon"])
            for branch, weights in zip(self._branches(self.cfg["exclusive"]), stored["branches"]):
                branch.from_bytes(weights)
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        (Path(path) / STATE_FILE).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "DebiasedTextcat":
        return self.from_bytes((Path(path) / STATE_FILE).read_bytes())


def _no_forward(model: Model, docs: Any, is_train: bool) -> Any:
    raise DebiasError("This model only holds the branches. Call the component's predict() instead.")


@Language.factory(
    "debiased_textcat",
    assigns=["doc.cats"],
    default_config={
        "method": "invariant",
        "detector": "stereotype_detector",
        "model": {"@architectures": "spacy_debias.TextCNN.v1"},
        "stereotype_model": None,
        "sigma": 0.0,
        "alpha": 0.1,
        "warm_start": True,
        "strength": 1.0,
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
    sigma: float,
    alpha: float,
    warm_start: bool,
    strength: float,
    placeholders: str,
    word_dropout: float,
    scorer: Callable | None,
) -> DebiasedTextcat:
    """The settings are described in docs/reference.md."""
    return DebiasedTextcat(
        nlp.vocab,
        [model] if stereotype_model is None else [model, stereotype_model],
        name,
        nlp=nlp,
        scorer=scorer,
        method=method,
        detector=detector,
        sigma=sigma,
        alpha=alpha,
        warm_start=warm_start,
        strength=strength,
        placeholders=placeholders,
        word_dropout=word_dropout,
    )
