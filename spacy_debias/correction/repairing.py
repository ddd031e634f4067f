"""Applies a marker's repairs to texts that are tokenized already."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..attribution.marker import AnyMarker
from ..data.docs import CELLS_KEY, REPAIRED_KEY
from ..models.tokens import MASK, MakeDoc, Tokens, cells_of, row_texts
from ..shortcuts.repairs import repaired

# It stands for a masked token while a text is edited. Every tokenizer leaves it whole.
MASK_SIGN = "\ue000"


def repair_texts(marker: AnyMarker, texts: Sequence[str]) -> list[str]:
    """A text of a data frame keeps the other cells of its row."""
    edited = repaired(texts, (repair for repairs in marker.repairs.values() for repair in repairs))
    return row_texts(edited, cells_of(texts))


def repair_docs(marker: AnyMarker, docs: Sequence[Doc], make_doc: MakeDoc) -> list[Doc]:
    """A Doc that changes is made again, with the same `cats` and cells."""
    docs = list(docs)
    texts = [doc.text for doc in docs] if marker.repairs else []
    for i, (old, new) in enumerate(zip(texts, repair_texts(marker, texts))):
        if new != old and REPAIRED_KEY not in docs[i].user_data:
            given, docs[i] = docs[i], make_doc(new)
            docs[i].cats = given.cats
            if CELLS_KEY in given.user_data:
                docs[i].user_data[CELLS_KEY] = given.user_data[CELLS_KEY]
    return docs


def repair_tokens(
    marker: AnyMarker,
    tokens: Tokens,
    docs: Sequence[Doc] | None,
    make_doc: MakeDoc,
    mask: str = MASK,
) -> tuple[Tokens, Sequence[Doc] | None]:
    """The repaired texts, and their Docs if those were given. Masked tokens stay masked."""
    if not marker.repairs:
        return tokens, docs
    strings = tokens.vocab.strings
    masked = tokens.orths == np.uint64(strings.add(mask))
    signed = tokens.replace(masked, MASK_SIGN)
    signed.array[masked | np.roll(masked, -1), 2] = 1
    texts = signed.texts()
    edited = repair_texts(marker, texts)
    if not (changed := [i for i, (old, new) in enumerate(zip(texts, edited)) if new != old]):
        return tokens, docs
    new_docs = [make_doc(edited[i]) for i in changed]
    new = Tokens.of(new_docs).with_cells(cells_of([edited[i] for i in changed]))
    if new.vocab is not tokens.vocab:
        for key in np.unique(new.array[:, :2]).tolist():
            strings.add(new.vocab.strings[key])
    new = new.replace(new.orths == np.uint64(strings.add(MASK_SIGN)), mask)
    order = np.arange(len(tokens))
    order[changed] = len(tokens) + np.arange(len(changed))
    both = docs and [*docs, *new_docs]
    return Tokens.join([tokens, new]).take(order), both and [both[i] for i in order.tolist()]
