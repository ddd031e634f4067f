"""From word statistics to a word table: each word's category, and whether it is corrected."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import DebiasError, check_choice
from . import ranking
from .categories import Categorizer
from .seeds import Definitions, category_names, check_definitions
from .stats import MARKS, WordStats
from .table import CORRECT, KEEP, REVIEW, Category, Word, WordTable

SELECTIONS = {
    "evidence": "skewed, but in no category",
    "paper": "contributes, with low entropy",
    "keyword": "high importance",
    "imbword": "low entropy",
}


@dataclass(frozen=True)
class Policy:
    """Which words to correct. These are the detector's settings of the same names."""

    selection: str = "evidence"
    proportion: float = 0.05
    min_count: int = 2
    scope: Sequence[str] | None = None
    categories: Definitions = field(default_factory=dict)
    protect: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_choice("selection", self.selection, SELECTIONS)
        if not 0 <= self.proportion <= 1:
            raise DebiasError(f"The proportion is {self.proportion}. Give one from 0 to 1.")
        if self.min_count < 1:
            raise DebiasError(f"The minimum count is {self.min_count}. Give 1 or more.")
        check_definitions(self.categories)
        for name in self.scope or ():
            check_choice("category in the scope,", name, category_names(self.categories))

    def listed(self, part: str) -> dict[str, list]:
        """One part of the user's category definitions: seeds, words or patterns."""
        return {name: parts[part] for name, parts in self.categories.items() if parts.get(part)}


def build_table(stats: WordStats, policy: Policy, categorizer: Categorizer | None) -> WordTable:
    stats = stats.select(sorted(stats.index))
    scores = ranking.score_words(stats)
    kinds = _categorize(stats, policy, categorizer)
    categories = {
        name: _judge(name, np.array([kind == name for kind in kinds], bool), stats, scores, policy)
        for name in category_names(policy.categories)
    }
    order, candidates = ranking.rank(policy.selection, scores, policy.min_count)
    top = ranking.top_count(candidates, policy.proportion)

    def decide(position: int, kind: str | None) -> tuple[str, str]:
        if policy.selection == "evidence" and kind:
            return CORRECT if categories[kind].corrected else KEEP, categories[kind].reason
        if position < top:
            return REVIEW if policy.selection == "evidence" else CORRECT, SELECTIONS[
                policy.selection
            ]
        return KEEP, "not among the most skewed"

    words, answers = list(stats.index), stats.task.answer_names
    counts = stats["counts"][:, 0] if stats.task.exclusive else stats["counts"][:, :, 1]
    rows = [
        Word(
            words[i],
            kinds[i],
            answers[scores.toward[i]],
            counts[i].tolist(),
            float(scores.entropy[i]),
            float(scores.mean[i]),
            None if np.isnan(scores.error[i]) else float(scores.error[i]),
            float(scores.importance[i]),
            float(scores.evidence[i]),
            *decide(position, kinds[i]),
        )
        for position, i in enumerate(order)
    ]
    table = WordTable(stats.task, policy.selection, rows, list(categories.values()), {})
    protected = {word.lower(): KEEP for word in policy.protect}
    table.overrides.update(protected)
    return table.reviewed(protected, "protected")


def _categorize(
    stats: WordStats, policy: Policy, categorizer: Categorizer | None
) -> list[str | None]:
    """The user's words come first, then the vectors, then a word's usual entity type."""
    words = list(stats.index)
    tokens, capital, lower = stats["marks"][:, :3].T
    casings = np.full(len(words), "unknown", object)
    if capital.sum() > 0.002 * tokens.sum():
        casings[(lower >= 2) & (lower > 4 * capital)] = "lower"
        casings[(capital >= 2) & (capital > 4 * lower)] = "capital"
        casings[(capital == 1) & (lower == 0)] = "capital here"
    guesses = categorizer.guess(words, casings.tolist()) if categorizer else [None] * len(words)
    listed = {w.lower(): name for name, found in policy.listed("words").items() for w in found}
    kinds = []
    for word, guess, marks in zip(words, guesses, stats["marks"]):
        entity = None
        if marks[3:].max() >= max(3, 0.7 * marks[0]) and not (guess and guess.offensive):
            entity = MARKS[2 + marks[3:].argmax()]
        kinds.append(listed.get(word) or (guess and guess.category) or entity)
    return kinds


def _judge(
    name: str, members: np.ndarray, stats: WordStats, scores: ranking.Scores, policy: Policy
) -> Category:
    share = float(scores.evidence[members].sum() / max(scores.evidence.sum(), 1e-12))
    skew = ranking.skew_sigmas(stats["counts"][members], stats.texts)
    if policy.selection != "evidence":
        corrected, reason = False, f"the {policy.selection} selection corrects single words"
    elif policy.scope is not None:
        corrected = name in policy.scope
        reason = f"{name} is {'in' if corrected else 'out of'} the scope"
    elif name in policy.categories:
        corrected, reason = True, f"you defined {name}"
    else:
        corrected = ranking.leans_on(share, skew)
        reason = f"the model {'leans' if corrected else 'does not lean'} on {name}"
    per_text = float(scores.texts[members].sum() / max(stats.texts.sum(axis=1).max(), 1))
    return Category(name, int(members.sum()), per_text, share, skew, corrected, reason)
