"""What weakening would do to a bag of words, on texts that it has not seen.

A model that was fitted on the given texts knows their rare words by heart, so weakening those would
look far more costly than it is. One like it is fitted on a part of them instead.
"""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..models.tokens import Tokens
from ..shortcuts.bag_of_words import cross_validated
from ..shortcuts.dataset import MAX_TEXTS
from ..shortcuts.word_index import WordIndex
from .corrector import Corrector
from .fusion import Effects


def cross_validated_effects(
    corrector: Corrector, docs: Sequence[Doc]
) -> tuple[Effects, np.ndarray]:
    """Cross-validated effects, and the truths of the same texts."""
    assert corrector.marker.weakener is not None
    task, docs = corrector.task, docs[:MAX_TEXTS]
    truths, reading = task.truths(doc.cats for doc in docs), corrector.read(Tokens.of(docs), docs)
    index = WordIndex.of(reading.tokens)
    weakened = corrector.marker.weakener(reading.tokens, corrector.model_ignores_order)
    whole, supported = (
        index.doc_term_matrix().tocsr(),
        index.doc_term_matrix(~weakened[index.positions]).tocsr(),
    )
    logits = cross_validated([whole, supported], truths)
    factual, weak = task.centre(logits[0]), task.centre(logits[0] - logits[1])
    weak[~np.isin(np.arange(len(docs)), reading.tokens.owners[weakened])] = np.nan
    return Effects(factual, np.array(corrector.prior), weak=weak), truths
