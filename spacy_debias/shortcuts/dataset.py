"""What the judge is given."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter
from ..models.tokens import Tokens
from ..sampling import doc_key
from ..task import Task
from .encoder import LANGUAGE

# A shortcut that matters shows in far fewer texts than this.
MAX_TEXTS, MAX_TOKENS = 30_000, 3_000_000

# With fewer distinct texts, counts show nothing.
MIN_TEXTS = 50
# Judging takes a few regressions for each label.
MAX_LABELS = 60
Extra = TypeVar("Extra")


@dataclass(frozen=True)
class ShortcutData:
    """Texts to judge, with their labels, or a model's scores, or both.

    Attributes:
        categories: That of the mention that each token is in, or None.
        logits: The model's. If they are given, it is its decisions that a shortcut follows.
        model: It is tried with and without each shortcut.
    """

    task: Task
    tokens: Tokens
    categories: np.ndarray
    lang: str
    truths: np.ndarray | None = None
    logits: np.ndarray | None = None
    model: Adapter | None = None

    @cached_property
    def answers(self) -> np.ndarray:
        scores = self.truths if self.logits is None else self.task.probabilities(self.logits)
        assert scores is not None, "A case needs labels or scores."
        return self.task.answers(scores)

    @cached_property
    def scores(self) -> np.ndarray:
        """What meaning is learned from: the gold labels, or else the model's probabilities.

        Its logits would give each rare word its full weight, so a family would back itself.
        """
        if self.truths is not None:
            return self.truths
        assert self.logits is not None
        return self.task.probabilities(self.logits)

    @cached_property
    def labelled(self) -> np.ndarray:
        """Which texts have each label: the gold ones, or else the model's."""
        return self.task.decisions(self.scores) if self.truths is None else self.truths > 0.5


def needs_encoder(task: Task, lang: str, texts: int) -> bool:
    """Whether the words of such a task are judged by their meaning, which takes the encoder."""
    return lang == LANGUAGE and texts >= MIN_TEXTS and max(task.shape) <= MAX_LABELS


def within_limits(items: Iterable[tuple[Doc, Extra]]) -> list[tuple[Doc, Extra]]:
    """All of them or a sample, in hash order. Only that sample is ever held in memory."""
    held: list[tuple[bytes, int, tuple[Doc, Extra]]] = []
    tokens, lowest = 0, b""
    for i, item in enumerate(items):
        if (key := doc_key(*item)) < lowest:
            continue
        heapq.heappush(held, (key, i, item))
        tokens += len(item[0])
        while len(held) > MAX_TEXTS or (tokens > MAX_TOKENS and len(held) > 1):
            lowest, _, (dropped, _) = heapq.heappop(held)
            tokens -= len(dropped)
    return [item for _, _, item in sorted(held)]
