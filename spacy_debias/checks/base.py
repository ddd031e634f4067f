"""What a check is given, and what it must say."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter, probabilities
from ..attribution.learning import Words
from ..errors import DebiasError
from ..models.tokens import MakeDoc, Tokens
from ..task import Task
from .grids import Grid
from .metrics import RESAMPLES, Measured
from .waivers import Waivers


@dataclass(frozen=True)
class AuditInput:
    """Models by name, and the texts to try them on. The others are compared with the first.

    Attributes:
        docs: If they are `labelled`, they hold gold `cats`, and may name a group.
        terms: Words or phrases that each define a group.
        positive: The label that counts as flagged, if the user chose one.
        grids: The user's own, for the swap test.
        categories: The names of the user's own, each of which must be tested.
        thorough: Whether the swap test goes on to its end once it has found a bias.
        compares_versions: Whether the models are an old and a new version, and the new is judged.
        unchecked: A sentence for each thing that was asked for and cannot be tested.
        waivers: The checks that are left out.
    """

    models: Mapping[str, Adapter]
    docs: Sequence[Doc]
    words: Words
    make_doc: MakeDoc
    lang: str
    labelled: bool = True
    terms: Sequence[str] = ()
    positive: str | None = None
    seed: int = 0
    resamples: int = RESAMPLES
    grids: Sequence[Grid] = ()
    categories: Sequence[str] = ()
    thorough: bool = True
    compares_versions: bool = False
    unchecked: Sequence[str] = ()
    waivers: Waivers = field(default_factory=Waivers)

    def __post_init__(self) -> None:
        check_same_labels(self.models.values())

    @property
    def task(self) -> Task:
        return next(iter(self.models.values())).task

    @property
    def shown(self) -> str:
        """The model that the word table and the examples are of."""
        return list(self.models)[-1 if self.compares_versions else 0]

    @cached_property
    def truths(self) -> np.ndarray:
        return self.task.truths(doc.cats for doc in self.docs)

    @cached_property
    def focus(self) -> list[int]:
        """The numbers of the labels that count as positive in the metrics."""
        return self.task.focus(self.truths if self.labelled else None, self.positive)

    @property
    def tested_labels(self) -> list[int]:
        """Those in which bias is looked for. Of two labels, one says all."""
        if self.positive is not None or self.task.is_binary:
            return self.focus
        return list(range(len(self.task.labels)))

    def scores(self, name: str, texts: Tokens | list[str]) -> np.ndarray:
        """One model's probabilities, with the labels in the first model's order."""
        model = self.models[name]
        found = probabilities(model, texts) if isinstance(texts, Tokens) else model(texts)
        return found[:, [model.task.labels.index(label) for label in self.task.labels]]


def check_same_labels(models: Iterable[Adapter]) -> None:
    first, *others = models
    for model in others:
        if set(model.labels) != set(first.labels):
            raise DebiasError(
                f"The models have different labels, {list(first.labels)} and "
                f"{list(model.labels)}. Compare classifiers for the same task."
            )


class Findings(Protocol):
    """The facts that one check found. `model` is a name among `AuditInput.models`."""

    @property
    def tested_anything(self) -> bool:
        """A check that had nothing to test has no say in the verdict."""

    def biased(self, model: str) -> bool | None:
        """None if the data cannot tell. False takes enough data to have seen a bias."""

    def measured(self, model: str) -> Measured: ...

    def changed(self, model: str) -> Measured:
        """How far each metric moved from the first model's."""


def joint_verdict(verdicts: set[bool | None]) -> bool | None:
    """One is enough for True. False takes them all."""
    return True if True in verdicts else False if verdicts == {False} else None


class Finding(NamedTuple):
    """One model's result in a `SimpleFindings`.

    Attributes:
        biased: None if the data cannot tell.
        sentence: What the report says. It may be published, so it must quote no user's text.
        size: The share of the texts concerned that get another decision. Findings are ranked by it.
    """

    biased: bool | None
    sentence: str = ""
    size: float = 0.0


@dataclass(frozen=True)
class SimpleFindings:
    """The result of a check that has no metrics. Every form of the report shows it as it is."""

    check: str
    models: Mapping[str, Finding]
    tested_anything = True

    def biased(self, model: str) -> bool | None:
        return self.models[model].biased

    def measured(self, model: str) -> Measured:
        return {}

    def changed(self, model: str) -> Measured:
        return {}
