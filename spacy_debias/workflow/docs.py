"""Records as Docs, and a split as a folder of DocBin shards that can be streamed."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import minibatch

from ..corpus.records import Record
from ..evaluation.assess import GROUP_KEY

SHARD_SIZE = 500


def make_docs(nlp: Language, records: Iterable[Record]) -> Iterator[Doc]:
    for record in records:
        doc = nlp.make_doc(record.text)
        doc.cats = dict(record.cats)
        if record.group:
            doc.user_data[GROUP_KEY] = record.group
        yield doc


def as_examples(docs: Iterable[Doc]) -> list[Example]:
    """Classification needs no alignment, and training writes nothing, so one Doc is both sides."""
    return [Example(doc, doc) for doc in docs]


def write_shards(folder: Path, docs: Iterable[Doc], size: int = SHARD_SIZE) -> None:
    folder.mkdir(parents=True)
    for number, batch in enumerate(minibatch(docs, size)):
        # Storing user data, even empty, makes a shard ten times as slow to write and to read.
        has_groups = any(doc.user_data for doc in batch)
        shard = DocBin(["ORTH", "NORM"], store_user_data=has_groups, docs=batch)
        shard.to_disk(folder / f"{number:06}.spacy")


def shard_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.spacy"))


def read_shards(nlp: Language, shards: Iterable[Path]) -> Iterator[Doc]:
    for path in shards:
        yield from DocBin().from_disk(path).get_docs(nlp.vocab)
