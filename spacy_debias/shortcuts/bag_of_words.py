"""A logistic regression's scores for texts that it was not fitted on."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix

FOLDS = 5


def cross_validated(views: Sequence[csr_matrix], truths: np.ndarray) -> np.ndarray:
    """Each label's log-odds for each view of the texts. The model learns from the first."""
    # scikit-learn takes a second to import, and serving does not need it.
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import KFold

    logits = np.zeros((len(views), *truths.shape))
    for train, test in KFold(FOLDS, shuffle=True, random_state=0).split(truths):
        for label, truth in enumerate((truths[train] > 0.5).T):
            if truth.any() and not truth.all():
                model = LogisticRegression(solver="liblinear", random_state=0)
                model.fit(views[0][train], truth)
                logits[:, test, label] = [model.decision_function(x[test]) for x in views]
    return logits
