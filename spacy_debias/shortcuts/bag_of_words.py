"""Small models of texts as bags of words."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import LinearOperator, lsmr

from ..data.words import numbered

FOLDS = 5
# Naive Bayes smooths each word's counts with this many texts at the class prior.
SMOOTHING = 2.0


def word_counts(texts: Iterable[Sequence[str]]) -> tuple[csr_matrix, list[str]]:
    """A (texts, words) matrix of counts, and its words."""
    ids, lengths, words = numbered(texts)
    bounds = np.concatenate([[0], lengths.cumsum()])
    matrix = csr_matrix((np.ones(len(ids), "f"), ids, bounds), (len(lengths), len(words)))
    matrix.sum_duplicates()
    return matrix, words


def ridge_weights(matrix: Any, targets: np.ndarray, penalty: float) -> np.ndarray:
    """(words, labels): a ridge regression's coefficients. Its intercept is not penalised."""
    means, transposed = np.ravel(matrix.mean(axis=0)), matrix.T
    centred = LinearOperator(
        matrix.shape,
        lambda weights: matrix @ weights - means @ weights,
        lambda residuals: transposed @ residuals - means * residuals.sum(),
        dtype="d",
    )
    columns = (targets - targets.mean(axis=0)).T.astype("d")
    return np.column_stack(
        [lsmr(centred, y, penalty**0.5, atol=1e-5, btol=1e-5)[0] for y in columns]
    )


def folds(texts: int, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The indices of the training and the held-out texts, for k-fold cross-validation."""
    for test in np.array_split(np.random.RandomState(0).permutation(texts), min(count, texts)):
        yield np.setdiff1d(np.arange(texts), test), np.sort(test)


def leave_one_out_bayes(matrix: csr_matrix, has_answer: np.ndarray) -> np.ndarray:
    """(texts, answers): the log-likelihood ratio that naive Bayes gives each from the other texts.

    `matrix` is (texts, words) and `has_answer` is (texts, answers), both of 0 and 1.
    """
    matrix = matrix[:, matrix.getnnz(axis=0) > 1]
    prior = SMOOTHING * (has_answer.mean(axis=0) + 1e-9)
    counts = (matrix.T @ csr_matrix(has_answer)).tocsr()
    # Only the words that occur with an answer move its score apart from the other answers'.
    others, own = counts.copy(), counts.copy()
    others.data = np.log1p(counts.data / prior[counts.indices])
    own.data = np.log1p((counts.data - 1) / prior[counts.indices])
    unseen = matrix @ np.log(SMOOTHING / (matrix.getnnz(axis=0) - 1 + SMOOTHING))
    scores = np.where(has_answer > 0, (matrix @ own).toarray(), (matrix @ others).toarray())
    return scores + unseen[:, None]


def cross_validated(views: Sequence[csr_matrix], truths: np.ndarray) -> np.ndarray:
    """Each label's log-odds for each view of the texts. A logistic regression learns the first."""
    # scikit-learn takes a second to import, and serving does not need it.
    from sklearn.linear_model import LogisticRegression

    logits = np.zeros((len(views), *truths.shape))
    for train, test in folds(len(truths), FOLDS):
        for label, truth in enumerate((truths[train] > 0.5).T):
            if truth.any() and not truth.all():
                model = LogisticRegression(max_iter=1000).fit(views[0][train], truth)
                logits[:, test, label] = [model.decision_function(x[test]) for x in views]
    return logits
