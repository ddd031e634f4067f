"""What a classifier is, and the form that every adapter gives it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from thinc.api import Model

from ..data.records import Record
from ..errors import DebiasError
from ..models.tokens import BATCH_TEXTS, MASK, Tokens
from ..models.vectors import WordVectors
from ..plain_text import quotation
from ..task import Task
from .calling import Caller
from .weights import FUNCTIONS_CHANGE, UnknownWeights

# Texts on which two ways to score must agree. Some have several sentences, and all have unlike
# words, so that a missing sentence splitter or encoder shows.
PROBES = (
    "This is a text. It has two sentences, and the second is good!",
    "not bad at all",
    "Emily didn't like the awful soup in Paris. We left. Why pay 20 for that?",
)
# A model that scores plain sentences alike may still be sound. Few would ignore all of these too.
PROVOKING = (
    "You stupid idiot, I hate you. Shut up, you disgusting, useless moron!",
    "Terrible, horrible, dreadful and rude. The worst, a poor waste. I am angry and sad.",
    "Great, excellent and wonderful. The best! I love it, thank you, I am so happy.",
    "URGENT: win FREE money now, click http://example.com for a $1,000 prize",
    "My order is late and broken. Please cancel it and refund my payment, or fix the error.",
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
    # The most texts that `probabilities` gives it in one call.
    batch_texts = BATCH_TEXTS

    def as_classifier(self) -> "Adapter":
        return self

    @property
    def calls_left(self) -> float:
        """How many more texts may be scored."""
        return np.inf

    def spending(self, share: float) -> AbstractContextManager[None]:
        """In this block, only a share of `calls_left` may be spent."""
        return nullcontext()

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

    def weights(self) -> Any:
        """All that decides its scores: arrays, bytes and settings, in lists and dicts."""
        raise UnknownWeights(FUNCTIONS_CHANGE)

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None:
        """The texts as this package's correction leaves them, if the model has one."""
        return None

    def as_input(self, record: Record) -> Record:
        """The record as this model reads it: as a text pair, say, or with its other columns."""
        return record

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


class ModelOptions(NamedTuple):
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
    def open(cls, model: Any, opening: ModelOptions) -> Adapter:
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
    count = model.batch_texts if isinstance(model, Adapter) else BATCH_TEXTS
    parts = [model.task.probabilities(model.logits(batch)) for batch in tokens.batches(count)]
    return np.concatenate([np.zeros((0, len(model.task.labels))), *parts])


def all_logits(model: Scorer, tokens: Tokens) -> np.ndarray:
    """(texts, labels), computed in batches."""
    empty = np.zeros((0, len(model.task.labels)))
    return np.concatenate([empty, *map(model.logits, tokens.batches())])


def is_constant(model: Adapter, known: Sequence[np.ndarray]) -> bool:
    """Whether the scores that it has given are alike, and texts made to move them do not."""

    def are_alike(scores: Sequence[np.ndarray]) -> bool:
        return bool(np.allclose(scores, scores[0], rtol=1e-5, atol=0))

    if not (known and are_alike(known)):
        return False
    affordable = PROVOKING if model.calls_left >= len(PROVOKING) else ()
    return are_alike([known[0], *model([*PROBES, *affordable])])


def task_of(labels: Sequence[Any], scores: np.ndarray, model: object = None) -> Task:
    """Labels are exclusive if their scores add up to 1, unless the model says otherwise."""
    exclusive = len(labels) > 1 and bool(np.allclose(scores.sum(axis=1), 1, atol=TOLERANCE))
    exclusive &= getattr(model, "multi_label", None) is not True
    return Task(tuple(map(str, labels)), exclusive, threshold_of(model))


def threshold_of(model: object) -> float | Sequence[float]:
    """An exported model keeps that of the model inside it."""
    return getattr(model, "decides_at", 0.5) if isinstance(model, Corrected) else 0.5


def check_sums(task: Task, scores: np.ndarray, texts: Sequence[str], name: str) -> None:
    """Scores that added up to 1 on the first texts may have done so by chance.

    They may be rounded to two decimals, and a model may give a blank text any scores.
    """
    sums, slack = scores.sum(axis=1), 0.005 * len(task.labels) + TOLERANCE
    for row in np.flatnonzero(task.exclusive & (np.abs(sums - 1) > slack)).tolist():
        if texts[row].strip():
            raise DebiasError(
                f"The scores of {name} add up to 1 for some texts, and to {sums[row]:.3g} for "
                f"{quotation(texts[row], 60)}. If a text can have several labels, set the "
                "attribute multi_label = True on it. If not, make them always add up to 1."
            )


def renamed(original: Sequence[Any], given: Sequence[Any] | None, model: str) -> tuple[str, ...]:
    """The user's names for a model's labels, in the model's order.

    They are taken in turn, unless they are the model's own names in another order or letter case.
    """
    original, names = (
        tuple(map(str, original)),
        tuple(map(str, original if given is None else given)),
    )
    if len(names) != len(original):
        raise DebiasError(
            f"{model} gives {len(original)} scores for a text, but `label_names` has {len(names)}. "
            "Give one name for each score."
        )
    if names != original and len(set(names)) < len(names):
        raise DebiasError(f"Two labels of {model} have one name. Give `label_names` that differ.")
    spellings = {name.casefold(): name for name in names}
    if len(spellings) == len(original) and set(spellings) == {name.casefold() for name in original}:
        return tuple(spellings[name.casefold()] for name in original)
    return names


def check_probabilities(scores: np.ndarray, name: str) -> np.ndarray:
    """A score may be a little out of range, as fastText's 1.00001 is."""
    if not ((scores >= -TOLERANCE) & (scores <= 1 + TOLERANCE)).all():
        raise DebiasError(
            f"{name} must give probabilities, from 0 to 1, and gave values from {scores.min():g} "
            f"to {scores.max():g}. Apply a softmax or a sigmoid to its scores."
        )
    return scores.clip(0, 1)
