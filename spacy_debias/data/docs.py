"""Records as spaCy's Docs and Examples."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from .records import Record

# Where a Doc's user data holds the value of the group column, and the record that it was made of.
GROUP_KEY, RECORD_KEY = "spacy_debias.group", "spacy_debias.record"
# Where it holds the other columns that a model reads.
CELLS_KEY = "spacy_debias.cells"
# Where it holds the text's source, and that it has a copy in an earlier split.
SOURCE_KEY, SEEN_KEY = "spacy_debias.source", "spacy_debias.seen"
# Where it says that the text's leaks have been repaired already.
REPAIRED_KEY = "spacy_debias.repaired"


def make_docs(
    nlp: Language, records: Iterable[Record], with_records: bool = False, source: str | None = None
) -> Iterator[Doc]:
    """With `with_records`, each Doc holds its record. Such Docs must never be saved.

    `source` is the key of a column.
    """
    for record in records:
        doc = nlp.make_doc(record.text)
        doc.cats = dict(record.cats)
        if record.group:
            doc.user_data[GROUP_KEY] = record.group
        if record.cells:
            doc.user_data[CELLS_KEY] = record.cells
        if record.seen:
            doc.user_data[SEEN_KEY] = True
        if source is not None:
            doc.user_data[SOURCE_KEY] = record.cell(source)
        if with_records:
            doc.user_data[RECORD_KEY] = record
        yield doc


def as_examples(docs: Iterable[Doc]) -> list[Example]:
    """Classification needs no alignment, and training writes nothing, so one Doc is both sides."""
    return [Example(doc, doc) for doc in docs]


def raw_texts(docs: Iterable[Doc]) -> list[str]:
    """The texts as the user gave them, before their white space was cleaned."""
    records = ((doc, doc.user_data.get(RECORD_KEY)) for doc in docs)
    return [record.given_text if record else doc.text for doc, record in records]
