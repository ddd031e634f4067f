"""The ways to pick stereotype words. Each is a function in spaCy's `misc` registry."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from spacy import registry

from ..errors import DebiasError
from .ranking import WordScores

# For each word: how suspect it is, and whether it may be picked at all.
Suspects = tuple[np.ndarray, np.ndarray]
Rank = Callable[[WordScores], Suspects]
SHORT_NAMES = {
    "evidence": "spacy_debias.EvidenceSelection.v1",
    "paper": "spacy_debias.PaperSelection.v1",
    "keyword": "spacy_debias.KeywordSelection.v1",
    "imbword": "spacy_debias.ImbwordSelection.v1",
}


@dataclass(frozen=True)
class Selection:
    """
    Attributes:
        reason: What the word table says of a word that is picked.
        by_category: Correct whole categories, and only list the picked words for review.
        uses_model: Whether the model's values may break ties, or only the counts.
    """

    name: str
    rank: Rank
    reason: str = "picked by your selection"
    by_category: bool = False
    uses_model: bool = True

    def __call__(self, scores: WordScores) -> Suspects:
        return self.rank(scores)

    def order(self, scores: WordScores, min_count: int) -> tuple[np.ndarray, int]:
        """Word numbers from most to least suspect, and how many at the front are candidates.

        Ties go to the more frequent word, then the more important, then the earlier one.
        """
        ranked = self(scores)
        if not isinstance(ranked, tuple) or list(map(np.shape, ranked)) != [scores.texts.shape] * 2:
            raise DebiasError(
                f"The selection {self.name!r} must return two arrays with a value for each word: "
                "how suspect it is, and whether it may be picked."
            )
        # Rounding keeps sums that were taken in another order from breaking a tie.
        suspicion = np.asarray(ranked[0], "d").round(12)
        candidate = np.asarray(ranked[1], bool) & (scores.texts >= min_count)
        importance = scores.importance * self.uses_model
        order = np.lexsort((-importance, -scores.texts, -suspicion, ~candidate))
        return order, int(candidate.sum())


def find_selection(setting: str | Rank) -> Selection:
    """`setting` is a short name, a registered name, or what a registered function returned."""
    name, rank = "custom", setting
    if isinstance(setting, str):
        name, registered = setting, SHORT_NAMES.get(setting, setting)
        if not registry.has("misc", registered):
            raise DebiasError(
                f"Unknown selection {setting!r}. Choose from: {', '.join(SHORT_NAMES)}; or give "
                "the name of a function in spaCy's misc registry."
            )
        rank = registry.get("misc", registered)()
    if not callable(rank):
        raise DebiasError(f"The selection {name!r} must be a function of the words' scores.")
    return rank if isinstance(rank, Selection) else Selection(name, rank)


def _by_evidence(scores: WordScores) -> Suspects:
    return scores.evidence, scores.evidence > 0


def _contributing_by_entropy(scores: WordScores) -> Suspects:
    return -scores.entropy, scores.importance > 0


def _by_importance(scores: WordScores) -> Suspects:
    return scores.importance, scores.importance > 0


def _all_by_entropy(scores: WordScores) -> Suspects:
    return -scores.entropy, np.ones(len(scores.words), bool)


@registry.misc(SHORT_NAMES["evidence"])
def make_evidence_selection() -> Selection:
    return Selection("evidence", _by_evidence, "skewed, but in no category", by_category=True)


@registry.misc(SHORT_NAMES["paper"])
def make_paper_selection() -> Selection:
    return Selection("paper", _contributing_by_entropy, "contributes, with low entropy")


@registry.misc(SHORT_NAMES["keyword"])
def make_keyword_selection() -> Selection:
    return Selection("keyword", _by_importance, "high importance")


@registry.misc(SHORT_NAMES["imbword"])
def make_imbword_selection() -> Selection:
    return Selection("imbword", _all_by_entropy, "low entropy", uses_model=False)
