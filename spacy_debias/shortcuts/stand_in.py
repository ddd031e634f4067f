"""A quick model that shows what a classifier would learn from some texts, where there is none."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy.linalg
from scipy.sparse import csr_matrix, diags

from ..data.words import WORD_OR_SIGN
from .bag_of_words import word_counts
from .dataset import ShortcutData

# Fitting takes time in the cube of the number of texts. Each label gets a few all the same.
MAX_TEXTS, MAX_CHARACTERS, TEXTS_PER_LABEL = 2000, 3_000_000, 4
PENALTY = 0.5
# Words in this share of the texts are multiplied as a dense matrix, which is much faster for them.
DENSE_RATE = 0.02
# Scores are spread to about the size of a logistic regression's.
SCALE = 5.0


def stand_in_rows(data: ShortcutData) -> np.ndarray:
    """The indices of a sample of the texts. If not all fit, rare labels keep more of theirs."""
    counts = data.label_counts
    rarest = np.where(counts.has_answer, counts.totals.ravel(), np.inf).argmin(axis=1)
    order = np.argsort(rarest, kind="stable")
    turns = np.empty(len(order), "int64")
    turns[order] = np.arange(len(order)) - np.searchsorted(rarest[order], rarest[order])
    mean_length = max(sum(map(len, data.texts)) / len(data.texts), 1)
    size = max(
        min(MAX_TEXTS, MAX_CHARACTERS / mean_length), TEXTS_PER_LABEL * len(data.task.labels)
    )
    return np.sort(np.argsort(turns, kind="stable")[: int(size)])


class StandIn:
    """A ridge regression on TF-IDF, cross-validated by leaving out one text at a time.

    It is solved in its dual form, whose cost does not grow with the number of labels.

    Attributes:
        logits: (texts, labels), each text's score from the model that was fitted on the others.
    """

    def __init__(self, texts: Sequence[str], has_label: np.ndarray) -> None:
        counts, words = word_counts(map(WORD_OR_SIGN.findall, texts))
        texts_with = counts.getnnz(axis=0)
        known = np.flatnonzero(texts_with > 1)
        self._columns = {words[i]: column for column, i in enumerate(known.tolist())}
        self._idf = (np.log((1 + len(texts)) / (1 + texts_with[known])) + 1).astype("f")
        self._features = self._weighted(counts[:, known])
        is_common = texts_with[known] > DENSE_RATE * len(texts)
        common, rare = self._features[:, is_common].toarray(), self._features[:, ~is_common]
        # The 1 stands for the intercept.
        kernel = common @ common.T + (rare @ rare.T).toarray() + 1
        kernel += PENALTY * np.eye(len(texts), dtype="f")
        self._inverse = scipy.linalg.inv(kernel, overwrite_a=True)
        # Each label counts as much as the others, however rare it is.
        rates = has_label.mean(axis=0).clip(1e-6, 1 - 1e-6)
        targets = SCALE * (has_label - rates) / (2 * np.sqrt(rates * (1 - rates)))
        self._weights = self._inverse @ targets.astype("f")
        self._residuals = self._weights / self._inverse.diagonal()[:, None]
        self.logits = targets - self._residuals

    def score(self, texts: Sequence[str], left_out: np.ndarray) -> np.ndarray:
        """Logits for edited texts, each from the model that has not seen the text `left_out`."""
        counts, words = word_counts(map(WORD_OR_SIGN.findall, texts))
        columns = np.array([self._columns.get(word, -1) for word in words], "int64")
        known = np.flatnonzero(columns >= 0)
        shape = len(words), len(self._columns)
        renumber = csr_matrix((np.ones(len(known), "f"), (known, columns[known])), shape)
        features, rows = self._weighted(counts @ renumber), self._inverse[left_out]
        logits = features @ self._coefficients + self._weights.sum(axis=0)
        # How much each score owes to the text that is left out.
        influence = features.multiply(rows @ self._features).sum(axis=1).A1 + rows.sum(axis=1)
        return logits - influence[:, None] * self._residuals[left_out]

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """(words, labels), of the model that was fitted on all texts."""
        return self._features.T @ self._weights

    def _weighted(self, counts: csr_matrix) -> csr_matrix:
        weights = counts.copy()
        weights.data = (1 + np.log(weights.data)) * self._idf[weights.indices]
        norms = np.sqrt(np.asarray(weights.power(2).sum(axis=1)).ravel())
        return diags(1 / np.maximum(norms, 1e-9)) @ weights
