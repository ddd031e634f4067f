"""The labelled texts that the stages of `fit` train on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from spacy.language import Language
from spacy.training import Example

from ...attribution.stats import WordStats
from ...data.docs import as_examples
from ...pipeline.detector import StereotypeDetector
from ...shortcuts.dataset import MAX_TEXTS
from ...workers import Workers
from .parallel import count_shards
from .preparing import Summary
from .shards import MAX_DEV_TEXTS, SHARD_SIZE, Shard, read_shards, sample_docs, training_examples


class Corpus(Protocol):
    @property
    def train(self) -> Iterable[Example]: ...

    @property
    def dev(self) -> Sequence[Example]: ...

    @property
    def positive_label(self) -> str | None: ...

    def teach(self, detector: StereotypeDetector) -> None:
        """Build the detector's word table from the training texts."""


@dataclass(frozen=True)
class ExampleCorpus:
    """The user's own Examples."""

    train: Sequence[Example]
    dev: Sequence[Example]
    positive_label = None

    def teach(self, detector: StereotypeDetector) -> None:
        detector.initialize(lambda: self.train)


@dataclass
class ShardedCorpus:
    """What `prepare` gave. `nlp` holds the baseline, and lends its vocabulary to the Docs."""

    nlp: Language
    summary: Summary
    shards: Mapping[str, Sequence[Shard]]
    workers: Workers
    # By whether they were sampled adaptively. Detectors that agree on that can share one pass over
    # the texts.
    _stats: dict[bool, WordStats] = field(default_factory=dict)

    @cached_property
    def train(self) -> Iterable[Example]:
        return training_examples(self.nlp, self.shards["train"])

    @cached_property
    def dev(self) -> list[Example]:
        return as_examples(sample_docs(self.nlp, self.shards["dev"], MAX_DEV_TEXTS))

    @property
    def positive_label(self) -> str | None:
        return self.summary.positive_label

    def teach(self, detector: StereotypeDetector) -> None:
        samples_adaptively = detector.setup.samples_adaptively(detector.explainer)
        if samples_adaptively not in self._stats:
            self._stats[samples_adaptively] = count_shards(
                detector, self.shards["train"], self.workers
            )
        shards = self.shards["train"][: MAX_TEXTS // SHARD_SIZE]
        detector.learn(
            lambda: ((doc, doc.cats) for doc in read_shards(self.nlp, shards)),
            stats=self._stats[samples_adaptively],
        )
