"""What a classifier is, and the form that every adapter gives it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from thinc.api import Model

from ..errors import DebiasError
from ..models.tokens import MASK, Tokens
from ..models.vectors import WordVectors
from ..task import Task
from .calling import Caller

# Texts on which two ways to score must agree. Some have several sentences, and all have unlike
# words, so that a missing sentence splitter or encoder shows.
PROBES = (
    "This is a text. It has two sentences, and the second is good!",
    "not bad at all",
    "Emily didn't like the awful soup in Paris. We left. Why pay 20 for that?",
)
# Scores that differ by less are the same: batches of other shapes round differently.
TOLERANCE = 1e-3


class Classifier(Protocol):
    """Texts in, probabilities out: a row per text and a column per label."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    def __call__(self, texts: Sequence[str]) -> np.ndarray: ...


class Scorer(Protocol):
    """A classifier of texts that are tokenized already. Evaluation needs no more than this."""

    @property
    def task(self) -> Task: ...

    def logits(self, tokens: Tokens) -> np.ndarray: ...


class Adapter:
    """A `Classifier` that is also a `Scorer`, so that it can read texts with tokens masked.

    `mask` replaces an absent token; a model with no mask of its own gets the text without it.
    `model` and `vectors` are optional extras: a Thinc model that is known to give the same
    scores, for the fast attribution engines, and its word vectors.
    """

    task: Task
    name = "classifier"
    mask = MASK
    has_mask = False
    model: Model | None = None
    # Whether a call is so slow that only a sample of texts should be explained.
    costly = False

    def as_classifier(self) -> "Adapter":
        return self

    @property
    def calls_left(self) -> float:
        """How many more texts may be scored."""
        return np.inf

    @property
    def looks_untrained(self) -> bool:
        return False

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    @property
    def vectors(self) -> WordVectors | None:
        return None

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        raise NotImplementedError

    def probed(self) -> dict[str, np.ndarray]:
        """The calls that were made to learn the model's labels."""
        return {}

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None:
        """The texts as this package's correction leaves them, if the model has one."""
        return None

    def render(self, tokens: Tokens) -> list[str]:
        """The texts as the model gets them."""
        if not self.has_mask:
            tokens = tokens.without(tokens.orths == np.uint64(tokens.vocab.strings.add(MASK)))
        return tokens.texts()

    def logits(self, tokens: Tokens) -> np.ndarray:
        if not len(tokens):
            return np.zeros((0, len(self.labels)))
        return self.task.logits(self(self.render(tokens)))


@runtime_checkable
class HoldsClassifier(Protocol):
    """Something that can hand over its model as an adapter, such as one of our components."""

    def as_classifier(self) -> Adapter: ...


@runtime_checkable
class Corrected(Protocol):
    """A corrected model, in whatever form it was exported."""

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None: ...


def corrected_by(model: object, texts: Sequence[str]) -> list[str] | None:
    return model.as_corrected(texts) if isinstance(model, Corrected) else None


class Opening(NamedTuple):
    """What the user said about a model. With `labels_suffice`, it need give no scores."""

    label_names: Sequence[Any] | None = None
    int8: bool = False
    caller: Caller | None = None
    labels_suffice: bool = False


class ExternalAdapter(Adapter):
    """The adapter of a model that was not made with spaCy. It is stored under its `kind`."""

    kind: ClassVar[str]
    has_int8: ClassVar[bool] = False

    @classmethod
    def recognises(cls, model: Any) -> bool:
        raise NotImplementedError

    @classmethod
    def open(cls, model: Any, opening: Opening) -> Adapter:
        raise NotImplementedError

    def with_labels(self, labels: Sequence[str]) -> Self:
        """This adapter, after its scores are given these names, in order."""
        self.task = replace(self.task, labels=tuple(labels))
        return self

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        raise NotImplementedError


def probabilities(model: Scorer, tokens: Tokens) -> np.ndarray:
    parts = [model.task.probabilities(model.logits(batch)) for batch in tokens.batches()]
    return np.concatenate([np.zeros((0, len(model.task.labels))), *parts])


def task_of(labels: Sequence[Any], scores: np.ndarray) -> Task:
    """Labels are exclusive if their scores always add up to 1."""
    exclusive = len(labels) > 1 and bool(np.allclose(scores.sum(axis=1), 1, atol=TOLERANCE))
    return Task(tuple(map(str, labels)), exclusive)


def renamed(own: Sequence[Any], given: Sequence[Any] | None, model: str) -> tuple[str, ...]:
    """The user's names for a model's labels, in the model's order.

    They are taken in turn, unless they are the model's own names in another order or letter case.
    """
    own, names = tuple(map(str, own)), tuple(map(str, own if given is None else given))
    if len(names) != len(own):
        raise DebiasError(
            f"{model} gives {len(own)} scores for a text, but `label_names` has {len(names)}. "
            "Give one name for each score."
        )
    if names != own and len(set(names)) < len(names):
        raise DebiasError(f"Two labels of {model} have one name. Give `label_names` that differ.")
    spellings = {name.casefold(): name for name in names}
    if len(spellings) == len(own) and set(spellings) == {name.casefold() for name in own}:
        return tuple(spellings[name.casefold()] for name in own)
    return names


def check_probabilities(scores: np.ndarray, name: str) -> np.ndarray:
    if not ((scores >= -1e-6) & (scores <= 1 + 1e-6)).all():
        raise DebiasError(
            f"{name} must give probabilities, from 0 to 1, and gave values from {scores.min():g} "
            f"to {scores.max():g}. Apply a softmax or a sigmoid to its scores."
        )
    return scores.clip(0, 1)
