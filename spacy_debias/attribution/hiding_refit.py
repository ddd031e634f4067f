"""What a bag of words can still learn from texts when some categories of word are hidden."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from spacy.tokens import Doc

from ..models.tokens import Tokens
from ..shortcuts.bag_of_words import cross_validated
from ..shortcuts.word_index import WordIndex
from ..task import Task
from .hiding_costs import HidingEffects, Score
from .marker import STEREOTYPE, AnyMarker

# The cost of hiding is measured on this many texts, which show a loss of two points.
MAX_TEXTS = 2000


def measure_hiding(
    task: Task,
    docs: Sequence[Doc],
    truths: np.ndarray,
    marker: AnyMarker,
    model: Score | None = None,
) -> HidingEffects:
    """With no `model`, the texts are taken to be for training, and a bag of words stands for it."""
    docs, truths = docs[:MAX_TEXTS], truths[:MAX_TEXTS]
    if not len((tokens := Tokens.of(docs)).array):
        return HidingEffects(task, truths, {}, lambda _, texts: 0 * truths[texts])
    marks = marker.mark(tokens, docs)
    named = np.array(marker.names, object)[marks.categories * (marks.roles == STEREOTYPE)]
    texts_with = {
        name: np.bincount(tokens.owners[named == name], minlength=len(docs)) > 0
        for name in filter(None, marker.names)
        if (named == name).any()
    }

    @cache
    def relearned(hidden: frozenset[str]) -> np.ndarray:
        index = WordIndex.of(tokens)
        # The "an" before "adult" would give a hidden word away.
        shown = ~np.isin(named[index.positions].astype(str), list(hidden))
        shown &= ~index.is_stop[index.ids]
        return task.centre(cross_validated([index.doc_term_matrix(shown).tocsr()], truths)[0])

    def relearn(hidden: frozenset[str], texts: np.ndarray) -> np.ndarray:
        return relearned(hidden)[texts]

    return HidingEffects(task, truths, texts_with, model or relearn)
