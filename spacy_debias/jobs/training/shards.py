"""A split of the data as DocBin shards that can be streamed."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from ...data.docs import as_examples
from ...models.tokens import batches_by_size

SHARD_SIZE, SHARD_TOKENS = 500, 200_000
# Up to this many shards are held as Docs. A larger corpus is streamed, this many at a time.
HELD_SHARDS = 50
# Calibration is settled by this many dev texts.
MAX_DEV_TEXTS = 20_000

# A DocBin's file, or its bytes for a run that writes nothing.
Shard = Path | bytes


def make_shards(docs: Iterable[Doc], size: int = SHARD_SIZE) -> Iterator[bytes]:
    for batch in batches_by_size(docs, size, SHARD_TOKENS):
        # Storing user data, even empty, makes a shard ten times as slow to write and to read.
        has_groups = any(doc.user_data for doc in batch)
        yield DocBin(["ORTH", "NORM"], store_user_data=has_groups, docs=batch).to_bytes()


def shard_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.spacy"))


def shard_bytes(shard: Shard) -> bytes:
    return shard if isinstance(shard, bytes) else shard.read_bytes()


def read_shards(nlp: Language, shards: Iterable[Shard]) -> Iterator[Doc]:
    for shard in shards:
        yield from DocBin().from_bytes(shard_bytes(shard)).get_docs(nlp.vocab)


class StreamedExamples:
    """Gives all the examples in a new order each time, with only some shards in memory."""

    def __init__(self, nlp: Language, shards: Sequence[Shard]) -> None:
        self.nlp, self.shards = nlp, shards

    def __iter__(self) -> Iterator[Example]:
        shards = random.sample(self.shards, len(self.shards))
        for first in range(0, len(shards), HELD_SHARDS):
            examples = as_examples(read_shards(self.nlp, shards[first : first + HELD_SHARDS]))
            random.shuffle(examples)
            yield from examples


def training_examples(nlp: Language, shards: Sequence[Shard]) -> Iterable[Example]:
    if len(shards) > HELD_SHARDS:
        return StreamedExamples(nlp, shards)
    return as_examples(read_shards(nlp, shards))


def sample_docs(nlp: Language, shards: Sequence[Shard], texts: int) -> list[Doc]:
    """At most this many. The shards are in hash order, so their first texts are a sample."""
    return list(read_shards(nlp, shards[: texts // SHARD_SIZE]))
