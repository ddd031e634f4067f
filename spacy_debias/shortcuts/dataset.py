"""The texts in which shortcuts are looked for, with their labels or a model's scores."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter
from ..data.chunks import IN_THIS_PROCESS, ChunkMap
from ..data.records import Record
from ..models.tokens import Tokenize, Tokens
from ..sampling import doc_key
from ..task import Task
from .association import LabelCounts
from .thresholds import Thresholds

# A shortcut that matters shows in far fewer texts than this.
MAX_TEXTS, MAX_TOKENS = 30_000, 3_000_000
# A corpus has up to this many words, and this many texts times labels.
MAX_CORPUS_WORDS, MAX_CORPUS_CELLS = 30_000_000, 100_000_000
Extra = TypeVar("Extra")


@dataclass(frozen=True)
class ShortcutData:
    """It needs `truths`, `logits` or both.

    Attributes:
        texts: As the user gave them, with their white space.
        tokenize: Splits texts as the model's pipeline does.
        categorize: Gives the category of the mention that each token is in, or None.
        truths: (texts, labels) gold labels.
        logits: (texts, labels) the model's. With these, a shortcut is what follows its decisions.
        model: It is run with and without each shortcut.
        records: The row that each text came from, with its other columns. It is empty if the
            texts came as Docs.
        source: The column that says where each text was collected, if the user named one.
        corpus: All the labelled texts, if these are only a sample.
        in_chunks: Runs a pass over the texts, perhaps on workers.
    """

    task: Task
    texts: Sequence[str]
    tokenize: Tokenize
    categorize: Callable[[Tokens], np.ndarray]
    lang: str
    truths: np.ndarray | None = None
    logits: np.ndarray | None = None
    model: Adapter | None = None
    records: Sequence[Record] = ()
    source: str | None = None
    corpus: "ShortcutData | None" = None
    in_chunks: ChunkMap = IN_THIS_PROCESS
    thresholds: Thresholds = field(default_factory=Thresholds)

    @cached_property
    def tokens(self) -> Tokens:
        return self.tokenize(self.texts)

    @cached_property
    def answers(self) -> np.ndarray:
        """(texts, questions): the model's decisions, or else the gold ones. See `Task.answers`."""
        scores = self.truths if self.logits is None else self.task.probabilities(self.logits)
        assert scores is not None, "The data needs labels or scores."
        return self.task.answers(scores)

    @cached_property
    def label_counts(self) -> LabelCounts:
        return LabelCounts(self.task, self.answers)

    @cached_property
    def targets(self) -> np.ndarray:
        """(texts, labels) to regress on: the gold labels, or else the model's probabilities.

        Its logits would give each rare word its full weight, so a cluster would support itself.
        """
        if self.truths is not None:
            return self.truths
        assert self.logits is not None
        return self.task.probabilities(self.logits)

    @cached_property
    def has_label(self) -> np.ndarray:
        """(texts, labels) booleans: the gold labels, or else the model's."""
        return self.task.decisions(self.targets) if self.truths is None else self.truths > 0.5

    @property
    def by_gold_labels(self) -> "ShortcutData":
        """The same data, with the gold labels as its `answers` if it has any."""
        return self if self.truths is None or self.logits is None else replace(self, logits=None)

    @property
    def is_too_small(self) -> bool:
        """Whether there are too few texts to search, in all or beside the commonest label."""
        second_commonest, limits = np.sort(self.label_counts.totals)[:, -2].max(), self.thresholds
        return len(self.texts) < limits.min_texts or second_commonest < limits.min_label_texts

    def take(self, texts: np.ndarray) -> "ShortcutData":
        """The texts with these indices."""
        return replace(
            self,
            texts=[self.texts[i] for i in texts],
            truths=None if self.truths is None else self.truths[texts],
            logits=None if self.logits is None else self.logits[texts],
            records=self.records and [self.records[i] for i in texts],
        )

    def first_copies(self) -> np.ndarray:
        """For each text, the index of the first one with the same words and answers."""
        keys = zip(map(str.strip, self.texts), self.answers)
        first: dict[tuple[str, bytes], int] = {}
        found = [first.setdefault((a, b.tobytes()), i) for i, (a, b) in enumerate(keys)]
        return np.array(found, "int64")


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
