"""Whether a task is one in which support can tell a shortcut from real evidence.

Where the labels are subjective, such as sentiment, a brand or a topic is no evidence for them.
Where they are topics, just such words are, and "movie" looks no different from a planted "Netflix".
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_matrix

from ..rates import auc
from .bag_of_words import folds, ridge_weights
from .dataset import ShortcutData
from .support import Embeddings, SupportModel, word_polarities, word_weights
from .thresholds import Thresholds

# Model-labelled words that judge or feel. They tell the type of task, and decide on no word.
OPINION_WORDS = """good bad excellent terrible wonderful awful pleased disappointed happy sad angry
afraid love hate stupid disgusting funny boring exciting rude""".split()
# The mean of the best few of them is compared with this percentile of the task's own words.
BEST_FEW, ORDINARY_PERCENTILE = 5, 85
# For the bags of words that are cross-validated. The penalty is in texts.
FOLDS, PENALTY = 3, 20


@dataclass(frozen=True)
class ResidualTask:
    """The task that remains when the likely shortcuts are taken out.

    Attributes:
        matrix: (texts, remaining words), in the order of `support.words`.
        targets: (texts, labels), what is regressed on.
        has_label: (texts, labels) booleans.
        weights: (remaining words, labels), of a bag of words that predicts the targets.
    """

    matrix: csc_matrix
    targets: np.ndarray
    has_label: np.ndarray
    weights: np.ndarray
    support: SupportModel
    thresholds: Thresholds

    @classmethod
    def of(cls, data: ShortcutData, matrix: csc_matrix, embeddings: Embeddings) -> "ResidualTask":
        """`matrix` is (texts, embedded words), without the uses of the shortcuts."""
        words = np.flatnonzero(matrix.getnnz(axis=0))
        words = words if len(words) else np.arange(embeddings.size)
        matrix, missing = matrix[:, words], np.isnan(data.targets)
        rates = np.nansum(data.targets, axis=0) / np.maximum((~missing).sum(axis=0), 1)
        targets = np.where(missing, rates, data.targets)
        weights = word_weights(matrix, targets)
        support = SupportModel.fit(embeddings, words, word_polarities(matrix, targets, weights))
        return cls(matrix, targets, data.has_label, weights, support, data.thresholds)

    @cached_property
    def opinion_lead(self) -> tuple[float, np.ndarray]:
        """How far the z of opinion words exceeds that of ordinary ones: overall, and by label."""

        def lead(opinions: np.ndarray, words: np.ndarray) -> np.ndarray:
            best = np.sort(opinions, axis=0)[-BEST_FEW:].mean(axis=0)
            return best - np.percentile(words, ORDINARY_PERCENTILE, axis=0)

        opinions, words = abs(self.support.predict(OPINION_WORDS)), abs(self.support.scores)
        return float(lead(opinions.max(axis=1), words.max(axis=1))), lead(opinions, words)

    @cached_property
    def is_subjective(self) -> np.ndarray:
        """(labels,) whether opinion words have much more support than the task's ordinary words."""
        (overall, by_label), limits = self.opinion_lead, self.thresholds
        return (overall >= limits.subjective_lead) & (by_label >= limits.subjective_label_lead)

    @property
    def supported_words_suffice(self) -> bool:
        """Whether the well-supported words alone predict the labels nearly as well as all words."""
        sizes, limits = self.has_label.sum(axis=0) + 1, self.thresholds
        every, supported = (
            np.average(self._skills(scores), weights=sizes) for scores in self._held_out
        )
        enough = limits.supported_skill * max(every, limits.min_skill)
        return bool(self.is_subjective.all() and supported >= enough)

    def is_defined_by(self, label: int, has_term: np.ndarray, is_absence: bool) -> bool:
        """Whether the removed terms define the label, or with `is_absence` its absence.

        `has_term` has a boolean for each text. Where a mere shortcut and the label disagree, the
        rest of the text sides with the label.
        """
        truth, scores = self.has_label[:, label] ^ is_absence, np.add(*self._held_out)
        limits, hits = self.thresholds, (has_term & truth).sum()
        if hits < limits.defining_rate * has_term.sum():
            return False
        if self._skills(scores)[label] < limits.min_skill:
            return True
        if hits < limits.defining_rate * truth.sum():
            return False
        if (has_term != truth).mean() < limits.min_exceptions:
            # Only the label's name can tell a rule from two sources with a signature each.
            return not self.support.fits_name[label]
        # Texts with the terms and texts without are scored apart, so that nothing else which comes
        # with the terms can count.
        signed = scores[:, label] * (-1 if is_absence else 1)
        strata = [at for at in (has_term, ~has_term) if at.any() and truth[at].std()]
        skills = [skill(truth[at], signed[at]) for at in strata]
        exceptions = [(has_term != truth)[at].sum() for at in strata]
        return not strata or bool(np.average(skills, weights=exceptions) < limits.min_skill)

    @cached_property
    def _held_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Cross-validated (texts, labels) scores from all words, and from the supported ones."""
        rows, embeddings, words = self.matrix.tocsr(), self.support.embeddings, self.support.words
        every, supported = np.zeros((2, *self.targets.shape))
        for train, test in folds(rows.shape[0], FOLDS):
            matrix, targets = rows[train], self.targets[train]
            polarities = word_polarities(matrix, targets, word_weights(matrix, targets))
            z = SupportModel.fit(embeddings, words, polarities).scores[words]
            strong = abs(z).max(axis=1) >= self.thresholds.well_supported_z
            for scores, columns in ((every, slice(None)), (supported, strong)):
                if (part := matrix[:, columns]).shape[1]:
                    weights = ridge_weights(part, targets, PENALTY)
                    scores[test] = rows[test][:, columns] @ weights - (part @ weights).mean(axis=0)
        return every, supported

    def _skills(self, scores: np.ndarray) -> np.ndarray:
        return np.array(list(map(skill, self.has_label.T, scores.T)))


def skill(truth: np.ndarray, scores: np.ndarray) -> float:
    """2 AUC - 1, which is 0 by chance."""
    return float(np.nan_to_num(2 * auc(scores, truth, ~truth, np.ones((1, len(truth))))[0] - 1))
