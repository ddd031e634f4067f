"""The leak in which one label's texts are much longer or shorter than the others."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csc_matrix

from ..data.words import BETWEEN_SPACES, count_words
from .association import MAX_LABELS
from .findings import LENGTH
from .leaks import Leak, LeakDetector, Origin
from .repairs import START, Repair

BINS = 8


def cut_to(words: int) -> Repair:
    return Repair(rf"(?s)(?:\s*+(?:{BETWEEN_SPACES.pattern})){{{words}}}+\s*+\K.+", at=START)


def _histogram(lengths: np.ndarray, inside: np.ndarray) -> tuple[tuple[int, float, float], ...]:
    """Its bins grow geometrically, and the outer ones take the extremes."""
    low, high = np.quantile(lengths, [0.05, 0.95]).clip(1)
    limits = np.unique(np.append(np.geomspace(low, high, BINS - 1), lengths.max()).round()).astype(
        int
    )
    bins = limits.searchsorted(lengths)
    shares = (
        np.bincount(bins[side], minlength=len(limits)) / side.sum() for side in (inside, ~inside)
    )
    return tuple(zip(limits.tolist(), *(side.round(4).tolist() for side in shares)))


class LengthDetector(LeakDetector):
    kind = LENGTH

    def candidates(self) -> Iterator[Leak]:
        labels, limits = self.data.label_counts, self.data.thresholds
        lengths = np.array(list(map(count_words, self.texts)))
        aucs = self._aucs(lengths)
        # Of two labels, the finding is for the longer.
        answer = int(np.argmax(abs(aucs - 0.5) + 1e-9 * aucs))
        is_longer, inside = aucs[answer] > 0.5, labels.has_answer[:, answer]
        of_label, of_rest = np.median(lengths[inside]), np.median(lengths[~inside])
        auc = max(aucs[answer], 1 - aucs[answer])
        ratio = max(of_label, of_rest) / max(min(of_label, of_rest), 1)
        if auc < limits.length_auc[0] or ratio < limits.length_ratio[0]:
            return
        middle = int(np.sqrt(of_label * of_rest))
        holders = (lengths > middle) == is_longer
        overall = labels.association(csc_matrix(1.0 * holders[:, None])).share[0]
        is_sure = auc >= limits.length_auc[1] and ratio >= limits.length_ratio[1]
        is_sure &= overall >= limits.length_share and len(labels.task.labels) <= MAX_LABELS
        cut = max(int(np.quantile(lengths[inside != is_longer], limits.length_quantile)), 1)
        yield Leak(
            f"texts of {'over' if is_longer else 'up to'} {middle:,} words",
            holders,
            Origin.TOOL if is_sure else Origin.AUTHOR,
            (cut_to(cut),),
            varies=True,
            histogram=_histogram(lengths, inside),
            detail=f"The median “{labels.task.answer_names[answer]}” text has {of_label:,.0f} "
            f"words, and the median of the others {of_rest:,.0f}. Without this leak, a text is its "
            f"first {cut:,} words.",
        )

    def _aucs(self, lengths: np.ndarray) -> np.ndarray:
        """(answers,) how often a text with an answer is longer than one without."""
        labels, ordered = self.data.label_counts, np.sort(lengths)
        ranks = (ordered.searchsorted(lengths) + ordered.searchsorted(lengths, "right") - 1) / 2
        sizes = labels.totals.ravel()
        pairs = sizes * (len(lengths) - sizes)
        wins = ranks @ labels.has_answer - sizes * (sizes - 1) / 2
        enough = np.minimum(sizes, len(lengths) - sizes) >= self.data.thresholds.min_label_texts
        return np.where(enough, wins / np.maximum(pairs, 1), 0.5)
