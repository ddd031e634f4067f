"""Whether the judge understands a task well enough to remove anything.

Where the label is an attitude, a brand or a topic is no evidence for it. Where the label is itself
a topic, just such words are, and nothing tells "movie" in a film review from a planted "Netflix".
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

from .support import WELL_BACKED, Meaning, bag_of_words, pushes_of, weights_of

# Model-labelled words that judge or feel. They tell the kind of task, and decide on no word.
ATTITUDES = """good bad excellent terrible wonderful awful pleased disappointed happy sad angry
afraid love hate stupid disgusting funny boring exciting rude""".split()
# The best few of them are compared with the word at this percentile of the task's own.
FEW, ORDINARY = 5, 85
# They lead it by 2 or more for sentiment, emotion and abuse, and by at most 1.2 for topics, parties
# and kinds of citation. One label of several may lead by less, as it has fewer texts.
MIN_LEAD, MIN_LABEL_LEAD = 1.6, 1.0
FOLDS = 3
# The penalty of the bags of words that are cross-validated, in texts.
PENALTY = 20
# Other words are weakened only if the well-backed ones do this share of what all words do. In
# reviews they do .7 to 1. In abuse, much of which is in slurs that an encoder misreads, they do
# less.
MIN_BACKED_SHARE = 0.6
# Skill is 2 AUC - 1. With less than this, nothing is left of a label once its words are taken out.
MIN_SKILL = 0.25
# Words may be a label's very definition if they find it with this precision and recall. Under this
# share of exceptions is too few to tell by.
DEFINING, MIN_EXCEPTIONS = 0.85, 0.005


@dataclass(frozen=True)
class Remainder:
    """The task with the likely shortcuts taken out.

    Attributes:
        doc_term_matrix: A column for each word that is left.
        words: Their numbers in the space of `meaning`.
        targets: What is predicted: a column per label.
        truths: Which texts have each label.
        weights: Those of a bag of words that predicts the targets.
    """

    doc_term_matrix: Any
    words: np.ndarray
    targets: np.ndarray
    truths: np.ndarray
    weights: np.ndarray
    meaning: Meaning

    @cached_property
    def is_attitude(self) -> np.ndarray:
        """For each label, whether its meaning singles out the words that judge or feel."""

        def lead(attitudes: np.ndarray, words: np.ndarray) -> np.ndarray:
            best = np.sort(attitudes, axis=0)[-FEW:].mean(axis=0)
            return best - np.percentile(words, ORDINARY, axis=0)

        attitudes, words = abs(self.meaning.of(ATTITUDES)), abs(self.meaning.scores)
        overall = lead(attitudes.max(axis=1), words.max(axis=1))
        return (overall >= MIN_LEAD) & (lead(attitudes, words) >= MIN_LABEL_LEAD)

    @cached_property
    def _held_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Cross-validated scores from all the words, and from the well-backed ones."""
        rows = self.doc_term_matrix.tocsr()
        every, backed = np.zeros((2, *self.targets.shape))
        for train, test in KFold(FOLDS, shuffle=True, random_state=0).split(rows):
            own, targets = rows[train], self.targets[train]
            pushes = pushes_of(own, targets, weights_of(own, targets))
            scores = self.meaning.space.fit(pushes, self.words).scores[self.words]
            strong = abs(scores).max(axis=1) >= WELL_BACKED
            for into, columns in ((every, slice(None)), (backed, strong)):
                if (part := own[:, columns]).shape[1]:
                    predicted = bag_of_words(part, targets, PENALTY).predict(rows[test][:, columns])
                    into[test] = predicted.reshape(len(test), -1) - targets.mean(axis=0)
        return every, backed

    def _skills(self, scores: np.ndarray) -> np.ndarray:
        return np.array(list(map(_skill, self.truths.T, scores.T)))

    @property
    def backed_words_suffice(self) -> bool:
        sizes = self.truths.sum(axis=0) + 1
        every, backed = (np.average(self._skills(own), weights=sizes) for own in self._held_out)
        return bool(self.is_attitude.all() and backed >= MIN_BACKED_SHARE * max(every, MIN_SKILL))

    def is_defined_by(self, label: int, held: np.ndarray, absent: bool) -> bool:
        """Whether the words in these texts are what it takes to have the label, or to lack it.

        Where a mere shortcut and the label part ways, the rest of the text sides with the label.
        """
        truth, scores = self.truths[:, label] ^ absent, np.add(*self._held_out)
        if (hits := (held & truth).sum()) < DEFINING * held.sum():
            return False
        if self._skills(scores)[label] < MIN_SKILL:
            return True
        if hits < DEFINING * truth.sum():
            return False
        if (held != truth).mean() < MIN_EXCEPTIONS:
            # Only the label's name can tell a rule from two sources with a signature each.
            return not self.meaning.fits_name[label]
        # Texts are compared only with those that are alike in holding the words, so whatever else
        # travels with them cannot count.
        own = scores[:, label] * (-1 if absent else 1)
        kinds = [at for at in (held, ~held) if at.any() and truth[at].std()]
        skills = [_skill(truth[at], own[at]) for at in kinds]
        exceptions = [(held != truth)[at].sum() for at in kinds]
        return not kinds or bool(np.average(skills, weights=exceptions) < MIN_SKILL)


def _skill(truth: np.ndarray, scores: np.ndarray) -> float:
    return 2 * roc_auc_score(truth, scores) - 1 if truth.std() else 0
