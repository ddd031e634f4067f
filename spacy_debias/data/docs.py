"""Records as spaCy's Docs and Examples."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from .records import Record

# Where a Doc's user data holds the value of the group column, and the record that it was made of.
GROUP_KEY, RECORD_KEY = "spacy_debias.group", "spacy_debias.record"


def make_docs(
    nlp: Language, records: Iterable[Record], with_records: bool = False
) -> Iterator[Doc]:
    """With `with_records`, each Doc holds its record. Such Docs must never be saved."""
    for record in records:
        doc = nlp.make_doc(record.text)
        doc.cats = dict(record.cats)
        if record.group:
            doc.user_data[GROUP_KEY] = record.group
        if with_records:
            doc.user_data[RECORD_KEY] = record
        yield doc


def as_examples(docs: Iterable[Doc]) -> list[Example]:
    """Classification needs no alignment, and training writes nothing, so one Doc is both sides."""
    return [Example(doc, doc) for doc in docs]
