"""Records as spaCy's Docs and Examples."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from .records import Record

# Where a Doc's user data holds the value of the group column.
GROUP_KEY = "spacy_debias.group"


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
