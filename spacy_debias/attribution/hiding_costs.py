"""What hiding each category costs a model, and whether the task can do without it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..task import Task

# The logits of some of the texts, by number, when the words of some categories are hidden.
Score = Callable[[frozenset[str], np.ndarray], np.ndarray]
# A model's skill at a label is its recall less its false-positive rate: 0 by chance, 1 at best.
# It is near chance with less than this share of its skill left.
NEAR_CHANCE = 0.25
# A model with less skill than the first has too little to lose. One with the second is also near
# chance if too few texts show that it keeps any.
MIN_SKILL, HIGH_SKILL = 0.6, 0.85
# A category is to blame for a loss if showing it puts this share of the broken decisions right,
# and more than the few that any change of wording does.
BLAME, MIN_REPAIRED = 0.25, 4
# A loss is clear at this many standard errors, which allows for a dozen categories being tried.
CLEAR = 2.6
# One that most texts mention may be the whole task, which a few texts must suffice to show.
CLEAR_IF_COMMON = 1.9


class Cost(NamedTuple):
    """Accuracy on the texts that mention a category: as they are, and with mentions hidden."""

    category: str
    texts: int
    before: float
    after: float


@dataclass
class HidingEffects:
    """`texts_with` says, for each category that is to be hidden, which texts mention it."""

    task: Task
    truths: np.ndarray
    texts_with: Mapping[str, np.ndarray]
    score: Score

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

    def needed(self, optional: Collection[str]) -> list[str]:
        """Those of the `optional` categories without which the model is near chance."""
        found: list[str] = []
        while hidden := frozenset(self.texts_with) - {*found}:
            logits = self._all_logits(hidden)
            needed = [
                name
                for name in sorted(hidden.intersection(optional))
                if self._is_lost(name, logits) and self._blame(name, hidden, logits) >= BLAME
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
        accuracies = [
            self.task.accuracies(self.truths, self.task.probabilities(x))
            for x in (self._plain, logits)
        ]
        costs = [
            Cost(name, int(mentions.sum()), *(float(one[mentions].mean()) for one in accuracies))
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

    def _is_lost(self, name: str, logits: np.ndarray) -> bool:
        """Whether the model is near chance on the category's texts."""
        mentions = self.texts_with[name]
        is_common = 2 * mentions.sum() >= len(mentions)
        sureness = CLEAR_IF_COMMON if is_common else CLEAR
        if not _is_clear_loss(self._was_right[mentions], self._right(logits)[mentions], sureness):
            return False
        # Where every mention has the same label, only the other texts can show a difference.
        if not self._judged_labels(mentions).any():
            mentions = np.ones_like(mentions)
        (before, _), (after, error) = (self._skill(x, mentions) for x in (self._plain, logits))
        if not is_common:
            # Several such categories are tried on few texts each, so one may be low by chance.
            return before >= MIN_SKILL and after + error / 2 < NEAR_CHANCE * before
        return before >= MIN_SKILL and after < max(
            NEAR_CHANCE * before, 2 * error * (before >= HIGH_SKILL)
        )

    def _judged_labels(self, texts: np.ndarray) -> np.ndarray:
        """Those that a twentieth of the texts have or more, and as many lack."""
        counts = np.minimum((self.truths[texts] > 0.5).sum(0), (self.truths[texts] <= 0.5).sum(0))
        return counts >= np.clip(texts.sum() / 20, 2, 10)

    def _skill(self, logits: np.ndarray, texts: np.ndarray) -> tuple[float, float]:
        """The mean over labels, and its standard error by chance.

        Each label may take a new threshold, since hiding shifts scores.
        """
        skills, variances, judged = [], [], self._judged_labels(texts)
        for margins, truths in zip(
            self.task.margins(logits[texts]).T[judged], self.truths[texts].T[judged]
        ):
            positive, negative = margins[truths > 0.5], margins[truths <= 0.5]
            cuts = 0.0, (positive.mean() + negative.mean()) / 2
            skills.append(max((positive > c).mean() - (negative > c).mean() for c in cuts))
            variances.append((1 / len(positive) + 1 / len(negative)) / 4)
        if not skills:
            return 0.0, 0.0
        independent = 1 if self.task.is_binary else len(skills)
        return float(np.mean(skills)), float(np.sqrt(np.mean(variances) / independent))


def _is_clear_loss(was: np.ndarray, now: np.ndarray, deviations: float = CLEAR) -> bool:
    """McNemar's test, on which decisions were right and which are."""
    broken, fixed = (was & ~now).sum(), (now & ~was).sum()
    return bool(broken - fixed > deviations * np.sqrt(broken + fixed))
