"""What weakening would do to a bag of words, on texts that it has not seen.

A model that was fitted on the given texts knows their rare words by heart, so weakening those would
look far more costly than it is. One like it is fitted on a part of them instead.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from spacy.tokens import Doc

from ..models.tokens import Tokens
from ..shortcuts.case import MAX_TEXTS
from ..shortcuts.sample import Sample
from .corrector import Corrector
from .fusion import Effects

FOLDS = 5


def rehearse(corrector: Corrector, docs: Sequence[Doc]) -> tuple[Effects, np.ndarray]:
    """Cross-validated effects, and the truths of the same texts."""
    assert corrector.marker.weakener is not None
    task, docs = corrector.task, docs[:: -(-len(docs) // MAX_TEXTS)]
    truths, reading = task.truths(doc.cats for doc in docs), corrector.read(Tokens.of(docs), docs)
    sample = Sample.of(reading.tokens)
    weakened = corrector.marker.weakener(reading.tokens, corrector.model_ignores_order)
    whole, evidence = sample.holders().tocsr(), sample.holders(~weakened[sample.positions]).tocsr()
    logits = np.zeros((2, *truths.shape))
    for train, test in KFold(FOLDS, shuffle=True, random_state=0).split(truths):
        for label, truth in enumerate((truths[train] > 0.5).T):
            if truth.any() and not truth.all():
                model = LogisticRegression(solver="liblinear", random_state=0).fit(
                    whole[train], truth
                )
                logits[:, test, label] = [
                    model.decision_function(x[test]) for x in (whole, evidence)
                ]
    factual, weak = task.centre(logits[0]), task.centre(logits[0] - logits[1])
    weak[~np.isin(np.arange(len(docs)), reading.tokens.owners[weakened])] = np.nan
    return Effects(factual, np.array(corrector.prior), weak=weak), truths
