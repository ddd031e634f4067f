"""Orders the words of a task in which nothing can be sure, so that topic words come last.

Among one label's texts, those with a real topic word share other words too: "tennis" comes with
"serve" and "set". A word that was left by how the texts were collected comes with none.
"""

import numpy as np

from .dataset import ShortcutData
from .terms import Terms

# Company is sought among this many of a label's commonest words, in this many of its texts.
COMPANIONS, MAX_TEXTS = 300, 3000
# It is the mean over this many of the closest.
CLOSEST = 20


def topicality(
    chosen: np.ndarray, toward: np.ndarray, terms: Terms, data: ShortcutData
) -> np.ndarray:
    """For each chosen term, its mean chi-square with its closest words, over that of chance."""
    found, matrix = np.ones(len(chosen)), terms.doc_term_matrix.tocsr()
    for answer in np.unique(toward[chosen]).tolist():
        texts = matrix[np.flatnonzero(data.label_counts.has_answer[:, answer])[:MAX_TEXTS]]
        counts = texts.getnnz(axis=0) * ~terms.is_stop
        others = np.argsort(-counts[: terms.n_words], kind="stable")[:COMPANIONS]
        at = np.flatnonzero(toward[chosen] == answer)
        # A long text has more of every word.
        lengths = np.column_stack([np.ones(texts.shape[0]), texts.getnnz(axis=1)])
        words, company = (
            _residuals(texts[:, some].toarray(), lengths) for some in (chosen[at], others)
        )
        shuffled = np.random.default_rng(0).permutation(words)
        is_itself = np.array([np.isin(others, [i, *terms.parts[i]]) for i in chosen[at]])
        real, chance = (
            np.sort(np.maximum(some.T @ company, 0) ** 2 * ~is_itself)[:, -CLOSEST:].sum(axis=1)
            for some in (words, shuffled)
        )
        found[at] = (real + 1e-9) / (chance + 1e-9)
    return found


def _residuals(columns: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    """Each column without what the predictors explain, at unit length."""
    left = columns - predictors @ np.linalg.lstsq(predictors, columns, rcond=None)[0]
    return left / np.maximum(np.linalg.norm(left, axis=0), 1e-6)
