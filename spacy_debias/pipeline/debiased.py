"""The `debiased_textcat` component."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy import registry
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import load_config
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..classifiers.components import listeners
from ..correction.calibration import Calibration
from ..correction.fusion import Effects
from ..correction.methods import ALL_METHODS, PLACEHOLDERS, SUBSTITUTE, Method, Substitute
from ..correction.neutrality import choose_stand_ins
from ..correction.stand_ins import default_stand_ins
from ..correction.warm_start import copy_weights
from ..detection.marker import Marker, TokenMarks
from ..errors import DebiasError, check_choice
from ..models.branch import is_costly
from ..models.counts import build_mention_counts
from ..models.pretrained import offer_vectors
from ..models.tokens import Tokens, batches_by_size
from ..models.transformer import share_frozen_encoders
from ..progress import logger
from ..storage import StoredInOneFile, leave_out_shared, put_back_shared, reading, seal, unseal
from ..task import Task
from .detector import AnyMarker, StereotypeDetector, load_marker
from .examples import whole_corpus

# The class prior and the stereotype branch are settled by this many texts.
PREPARED_TEXTS = 50_000
# The settings that a config may change when a saved pipeline is loaded.
ADJUSTABLE = ("sigma", "strength", "threshold", "alpha")


class DebiasedTextcat(StoredInOneFile, TrainablePipe):
    """Writes corrected `doc.cats`.

    `model.layers` are the text branch, y_x, and the stereotype branch, y_s. With them it needs no
    other component. The substitute method has none, and calls the pipeline's classifier.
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
        **cfg: Any,
    ) -> None:
        check_choice("method", cfg["method"], ALL_METHODS)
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
        self.cfg: dict[str, Any] = {"labels": [], **cfg}
        self.lexicon: AnyMarker | None = None
        self.calibration = Calibration()
        self._configured = {key: cfg.get(key) for key in ADJUSTABLE}
        self._nlp = nlp
        self._adjust(self._configured | {"threshold": None})

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def task(self) -> Task:
        if self.lexicon is None:
            raise DebiasError(
                f"{self.name!r} is not initialised. Train it with `spacy train` or "
                "spacy_debias.debias(), or call its initialize() with labelled examples."
            )
        return Task(self.labels, self.cfg["exclusive"], self.cfg.get("decides_at", 0.5))

    @property
    def is_trainable(self) -> bool:
        return self.cfg["method"] != SUBSTITUTE

    @property
    def costly(self) -> bool:
        return not self.is_trainable or is_costly(self.model)

    @property
    def mask(self) -> str | None:
        """The mask of the classifier that the substitute method calls."""
        return None if self.is_trainable else self._find_detector().classifier.mask

    @property
    def sigma(self) -> float:
        return self.calibration.sigma

    @sigma.setter
    def sigma(self, value: float) -> None:
        self.calibration = replace(self.calibration, sigma=float(value))

    @property
    def strength(self) -> float:
        return self.calibration.strength

    @strength.setter
    def strength(self, value: float) -> None:
        self.calibration = replace(self.calibration, strength=float(value))

    @property
    def threshold(self) -> Mapping[str, float]:
        return self.calibration.thresholds

    @threshold.setter
    def threshold(self, value: float | Mapping[str, float]) -> None:
        positive = self.cfg.get("positive_label")
        self.calibration = self.calibration.with_threshold(value, self.task, positive)

    def follow_review(self, detector: str, marker: AnyMarker) -> None:
        if detector == self.cfg["detector"] and self.lexicon is not None:
            self.lexicon = marker

    def _adjust(self, settings: Mapping[str, Any]) -> None:
        for key, value in settings.items():
            if value is not None:
                self.cfg[key] = value
                if key != "alpha":
                    setattr(self, key, value)

    @property
    def _method(self) -> Method:
        task: Task = self.task
        marker: Any = self.lexicon
        if not self.is_trainable:
            return Substitute(task, marker, self.cfg, self._find_detector().classifier)
        return ALL_METHODS[self.cfg["method"]](task, marker, self.cfg, *self.model.layers)

    def _read(self, docs: Iterable[Doc] | Tokens) -> tuple[Tokens, TokenMarks]:
        listed = None if isinstance(docs, Tokens) else list(docs)
        tokens = Tokens.of(docs if listed is None else listed)  # type: ignore[arg-type]
        return tokens, self._method.marker.mark(tokens, listed)

    def effects(self, docs: Iterable[Doc] | Tokens) -> Effects:
        """The terms from which the scores follow, however they are calibrated."""
        return self._method.effects(*self._read(docs))

    def logits(self, docs: Iterable[Doc] | Tokens) -> np.ndarray:
        return self.calibration.logits(self.task, self.effects(docs))

    def predict(self, docs: Iterable[Doc]) -> np.ndarray:
        return self.task.probabilities(self.logits(docs))

    def set_annotations(self, docs: Iterable[Doc], scores: np.ndarray) -> None:
        labels = self.labels
        for doc, row in zip(docs, scores.tolist()):
            doc.cats.update(zip(labels, row))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batches_by_size(stream, batch_size):
            yield from super().pipe(docs, batch_size=batch_size)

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
        self._nlp = nlp or self._nlp
        self._find_detector().attach(self._nlp)
        self.start(list(islice(whole_corpus(self._nlp, get_examples)(), PREPARED_TEXTS)))

    def start(self, examples: list[Example]) -> None:
        """What `initialize` does. The substitute method can do it with no examples."""
        detector = self._find_detector()
        _, marker = detector.require_table()
        task, lang = detector.classifier.task, str(self._nlp.lang)
        truths = self._truths(task, examples)
        focus = task.focus(truths) if examples else []
        self.cfg |= {
            "labels": list(task.labels),
            "exclusive": task.exclusive,
            "decides_at": task.threshold,
            "prior": task.prior_logits(truths).tolist(),
            "positive_label": task.labels[focus[0]] if len(focus) == 1 else None,
            "blank_gets_prior": bool(examples) and isinstance(marker, Marker),
            "copied": False,
            # A strength that is chosen on dev closes gaps between groups. One that the user set
            # for training is about every mention, so names, places and pronouns count too.
            "levels_names": self._configured["strength"] is not None,
        }
        if self.is_trainable:
            self.cfg["stand_ins"] = default_stand_ins(lang)
            self._start_branches(detector, task, examples)
        else:
            self.cfg["stand_ins"] = choose_stand_ins(detector.classifier, lang)
        self.lexicon = marker
        self._adjust(self._configured)
        if self.is_trainable:
            self._method.prepare(*self._read(eg.predicted for eg in examples), truths)

    def _start_branches(
        self, detector: StereotypeDetector, task: Task, examples: list[Example]
    ) -> None:
        classifier, (table, _) = detector.classifier, detector.require_table()
        text, stereotype = self._branches(task.exclusive)
        offer_vectors(self.model, classifier.vectors)
        sample = [eg.predicted for eg in examples if len(eg.predicted)][:10]
        labels = text.ops.alloc2f(len(sample), len(task.labels))
        if self.cfg["warm_start"] or not table.corrects_anything:
            source = classifier.model
            self.cfg["copied"] = source is not None and copy_weights(self._nlp, source, text)
            if not self.cfg["copied"]:
                logger.warning(
                    "%s has another architecture than the classifier, so it starts from "
                    "new weights.",
                    self.name,
                )
        if not self.cfg["copied"]:
            text.initialize(X=sample, Y=labels)
        stereotype.initialize(X=sample, Y=labels)
        self._share_encoders()

    def _share_encoders(self) -> None:
        models = [getattr(pipe, "model", None) for _, pipe in self._nlp.components]
        share_frozen_encoders(model for model in models if isinstance(model, Model))

    def _find_detector(self) -> StereotypeDetector:
        detector = dict(self._nlp.components).get(self.cfg["detector"])
        if not isinstance(detector, StereotypeDetector):
            raise DebiasError(
                f"{self.name!r} takes its words from a detector named {self.cfg['detector']!r}, "
                "and the pipeline has none. Add a classifier and a stereotype_detector before it."
            )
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

    def _state(self) -> dict[str, Any]:
        state: dict[str, Any] = {
            "cfg": self.cfg,
            "configured": self._configured,
            "calibration": self.calibration.to_dict(),
        }
        if self.lexicon is not None:
            state["lexicon"] = self.lexicon.to_dict()
            state["branches"] = [srsly.msgpack_loads(own.to_bytes()) for own in self.model.layers]
        return state

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return seal(self._state())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "DebiasedTextcat":
        return self._restore(unseal(data, "debiased_textcat"))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Vectors and frozen encoders that the classifier has just saved are not saved again."""
        state, names = self._state(), self._nlp.component_names
        detector = dict(self._nlp.components).get(self.cfg["detector"])
        owner = str(getattr(detector, "textcat", ""))
        file = Path(path).parent / owner / "model"
        saved_first = self.name in names and owner in names[: names.index(self.name)]
        if "branches" in state and saved_first and file.is_file():
            branches = leave_out_shared(state["branches"], file.read_bytes())
            state |= {"branches": branches, "shares_with": owner}
        self._write(path, seal(state))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "DebiasedTextcat":
        folder = Path(path).parent
        with reading(Path(path) / self.state_file) as data:
            stored = unseal(data, "debiased_textcat")
            if "shares_with" in stored:
                with reading(folder / Path(stored["shares_with"]).name / "model") as shared:
                    stored["branches"] = put_back_shared(stored["branches"], shared)
            if stored["format"] == 1 and (folder / "config.cfg").is_file():
                saved = load_config(folder / "config.cfg", interpolate=True)["components"]
                stored["configured"] = saved.get(Path(path).name)
            return self._restore(stored)

    def _restore(self, stored: dict[str, Any]) -> "DebiasedTextcat":
        if stored["format"] == 1:
            stored = _from_format_1(stored, self._configured)
        self.cfg.update(stored["cfg"])
        self.calibration = Calibration(**stored["calibration"])
        if "lexicon" in stored:
            self.lexicon = load_marker(stored["lexicon"])
            for branch, weights in zip(self._branches(self.cfg["exclusive"]), stored["branches"]):
                branch.from_bytes(
                    weights if isinstance(weights, bytes) else srsly.msgpack_dumps(weights)
                )
            self._share_encoders()
            # A setting that differs from the saved config is an override, given on loading.
            saved = stored["configured"]
            self._adjust({k: v for k, v in self._configured.items() if v != saved.get(k)})
        return self


def _from_format_1(stored: dict[str, Any], configured: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the calibration among the settings, with its levels already scaled."""
    cfg = stored["cfg"]
    levels, share = cfg.pop("levels"), float(np.clip(cfg["strength"], 0, 1))
    if levels is not None and share:
        levels = (np.array(levels) / share).tolist()
    calibration = {"sigma": cfg["sigma"], "levels": levels, "strength": cfg["strength"]}
    if cfg["labels"] and cfg["exclusive"] and len(cfg["labels"]) == 2:
        cfg["positive_label"] = cfg["labels"][int(np.argmin(cfg["prior"]))]
    return stored | {
        "calibration": calibration,
        "configured": stored.get("configured") or configured,
    }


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
        "sigma": None,
        "alpha": 0.1,
        "warm_start": True,
        "strength": None,
        "threshold": None,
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
        placeholders=placeholders,
        word_dropout=word_dropout,
    )
