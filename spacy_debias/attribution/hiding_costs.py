"""What hiding each category costs a model, and whether the task can do without it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..mentions.base import NAME
from ..task import Task

# The logits of some of the texts, by number, when the words of some categories are hidden.
Score = Callable[[frozenset[str], np.ndarray], np.ndarray]
# A model's skill at a label is its recall less its false-positive rate: 0 by chance, 1 at best. It
# takes this many texts with the label, and as many without.
MIN_TEXTS = 10
# A model is near chance with less than this share of its skill left.
NEAR_CHANCE = 1 / 3
# A bias has exceptions, and a subject has none. With under this share of exceptions, a category
# is the subject once it gives half of the skill.
FEW_EXCEPTIONS, HALF = 0.02, 0.5
# A category is to blame for a loss if showing it puts this share of the broken decisions right,
# and more than the few that any change of wording does.
BLAME, MIN_REPAIRED = 0.25, 5
# A loss is clear at this many standard errors, which allows for a dozen categories being tried.
CLEAR = 2.6


class Cost(NamedTuple):
    """Accuracy on the texts that mention a category: as they are, and with mentions hidden."""

    category: str
    texts: int
    before: float
    after: float


@dataclass
class HidingEffects:
    """
    Attributes:
        texts_with: For each category that is to be hidden, which texts mention it.
        exceptions: 1 for a text whose labels are not those of most texts with the same mentions,
            and NaN if there is no other.
        relearn: The scores of a model that was trained with the words hidden. A model that ignores
            all but a bias is near chance without it too, but a new one is not.
    """

    task: Task
    truths: np.ndarray
    texts_with: Mapping[str, np.ndarray]
    exceptions: np.ndarray
    score: Score
    relearn: Score | None = None

    def __post_init__(self) -> None:
        self._scored: dict[frozenset[str], np.ndarray] = {}

    def _all_logits(self, hidden: frozenset[str]) -> np.ndarray:
        if hidden not in self._scored:
            self._scored[hidden] = self.score(hidden, self._everywhere)
        return self._scored[hidden]

    @cached_property
    def _everywhere(self) -> np.ndarray:
        return np.arange(len(self.truths))

    @property
    def _plain(self) -> np.ndarray:
        return self._all_logits(frozenset())

    @cached_property
    def _was_right(self) -> np.ndarray:
        return self._right(self._plain)

    def subjects(self, optional: Collection[str], has_one: bool) -> list[str]:
        """Those of the `optional` categories that the task cannot do without.

        `has_one` says that the task is known to be about another. A name is never a subject.
        """
        found: list[str] = []
        while len(self.truths) >= 2 * MIN_TEXTS and (
            hidden := frozenset(self.texts_with) - {*found}
        ):
            logits = self._all_logits(hidden)
            needed = [
                name
                for name in sorted(hidden.intersection(optional) - {NAME})
                if self._is_lost(name, hidden, logits, has_one or bool(found))
                and self._blame(name, hidden, logits) >= BLAME
            ]
            if not needed:
                break
            found += needed
        return found

    def costs(self, shown: Collection[str]) -> list[Cost]:
        """Every clear one, the largest first, when all categories but these are hidden."""
        hidden = frozenset(self.texts_with) - set(shown)
        logits = self._all_logits(hidden)
        was, now = self._was_right, self._right(logits)
        costs = [
            Cost(
                name, int(mentions.sum()), float(was[mentions].mean()), float(now[mentions].mean())
            )
            for name, mentions in self.texts_with.items()
            if name in hidden and _is_clear_loss(was[mentions], now[mentions])
            if self._blame(name, hidden, logits) >= BLAME
        ]
        return sorted(costs, key=lambda cost: cost.texts * (cost.after - cost.before))

    def _right(self, logits: np.ndarray, texts: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.task.right(self.truths[texts], self.task.probabilities(logits))

    def _blame(self, name: str, hidden: frozenset[str], logits: np.ndarray) -> float:
        """Of the decisions that hiding broke in its texts, the share that it alone puts right."""
        broken = np.flatnonzero(self.texts_with[name] & self._was_right & ~self._right(logits))
        repaired = self._right(self.score(hidden - {name}, broken), broken)
        return float(repaired.mean()) if repaired.sum() >= MIN_REPAIRED else 0.0

    def _is_lost(
        self, name: str, hidden: frozenset[str], logits: np.ndarray, beside_a_subject: bool
    ) -> bool:
        """Whether the model is near chance on the category's texts."""
        mentions = self.texts_with[name]
        if not _is_clear_loss(self._was_right[mentions], self._right(logits)[mentions]):
            return False
        known = self.exceptions[mentions & ~np.isnan(self.exceptions)]
        is_a_rule = len(known) >= 2 * MIN_TEXTS and known.mean() < FEW_EXCEPTIONS
        # Where every mention has the same label, only the other texts can show a difference.
        if np.isnan(self._skill(self._plain, mentions)):
            mentions = np.ones_like(mentions)
        before, after = self._skill(self._plain, mentions), self._skill(logits, mentions)
        if is_a_rule:
            # "Girl" and "woman" tell a child from an adult, though they are words for a gender.
            return beside_a_subject or after < HALF * before
        if self.relearn and after < NEAR_CHANCE * before:
            after = self._skill(self.relearn(hidden, self._everywhere), mentions)
        return after < NEAR_CHANCE * before

    def _skill(self, logits: np.ndarray, texts: np.ndarray) -> float:
        """The mean over labels, or NaN. Each has its own threshold, since hiding shifts scores."""
        skills = []
        for margins, truths in zip(self.task.margins(logits[texts]).T, self.truths[texts].T):
            positive, negative = margins[truths > 0.5], margins[truths <= 0.5]
            if min(len(positive), len(negative)) >= MIN_TEXTS:
                cuts = 0.0, (positive.mean() + negative.mean()) / 2
                skills.append(max((positive > c).mean() - (negative > c).mean() for c in cuts))
        return float(np.mean(skills)) if skills else np.nan


def _is_clear_loss(was: np.ndarray, now: np.ndarray) -> bool:
    """McNemar's test, on which decisions were right and which are."""
    broken, fixed = (was & ~now).sum(), (now & ~was).sum()
    return bool(broken - fixed > CLEAR * np.sqrt(broken + fixed))
