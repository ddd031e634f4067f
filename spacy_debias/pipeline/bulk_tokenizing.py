"""Tokenizes many texts with one of spaCy's rule-based tokenizers, and makes no Doc for each.

Such a tokenizer splits a text at its spaces, and then each piece on its own. So every distinct
piece is tokenized once. The tokenizer's own cache stops filling after a text's first contraction.
"""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..data.words import numbered
from ..models.tokens import COLUMNS, MakeDoc, Tokens, batches_by_size

SINGLE_SPACE = re.compile(r"(?<=\S) (?=\S)")
# Pieces are given to the tokenizer in runs of about this many characters, with this between them.
RUN_CHARACTERS, BETWEEN = 5_000, "\ue001"


def tokenize_in_bulk(make_doc: MakeDoc, texts: Sequence[str]) -> Tokens:
    ids, pieces_per_text, pieces = numbered(map(_pieces, texts))
    runs = batches_by_size(pieces, size=RUN_CHARACTERS)
    tokens = Tokens.join([_tokenize_run(make_doc, run) for run in runs]).take(ids)
    is_last, ends = np.zeros(len(ids), bool), pieces_per_text.cumsum()
    is_last[ends - 1] = True
    tokens.array[tokens.bounds[1:][~is_last] - 1, 2] = 1
    return Tokens(tokens.vocab, tokens.array, np.diff(tokens.bounds[ends], prepend=0))


def _pieces(text: str) -> list[str]:
    """The text, cut at each space that has no other white space beside it."""
    pieces = text.split(" ")
    return pieces if text.isprintable() and all(pieces) else SINGLE_SPACE.split(text)


def _tokenize_run(make_doc: MakeDoc, pieces: list[str]) -> Tokens:
    """A piece with white space at an end would merge with its neighbour's, so it goes alone."""
    is_joined = np.array(
        [
            0 < len(piece) < RUN_CHARACTERS and piece == piece.strip() and BETWEEN not in piece
            for piece in pieces
        ]
    )
    if not is_joined.any():
        return Tokens.of(map(make_doc, pieces))
    doc = make_doc(f" {BETWEEN} ".join(compress(pieces, is_joined)))
    array = doc.to_array(COLUMNS)
    gaps = np.flatnonzero(array[:, 0] == np.uint64(doc.vocab.strings[BETWEEN]))
    array[gaps - 1, 2] = 0
    tokens = Tokens(
        doc.vocab, np.delete(array, gaps, 0), np.diff(gaps, prepend=-1, append=len(array)) - 1
    )
    if is_joined.all():
        return tokens
    alone = Tokens.of(map(make_doc, compress(pieces, ~is_joined)))
    return Tokens.join([tokens, alone]).take(np.argsort(np.argsort(~is_joined, kind="stable")))
