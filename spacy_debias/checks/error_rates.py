"""What the comparison of error rates found."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .gap_changes import GapChange
from .groups import ANY, Group, GroupSource
from .metrics import Measured
from .significance import Gap

# With fewer negative texts in a group, even a large gap would often go unseen.
ENOUGH_TEXTS = 50


class Confusion(NamedTuple):
    """`counts` has a row for each gold answer, and a column for each predicted one."""

    answers: list[str]
    counts: list[list[int]]


@dataclass(frozen=True)
class GroupErrors:
    """One group's distinct texts, with and without one label, and each model's metrics on it."""

    group: Group
    label: str
    positives: int
    negatives: int
    other_negatives: int
    too_small: bool
    models: Mapping[str, Measured]


@dataclass(frozen=True)
class ModelErrors:
    """`guesses` is whether it flags positive texts no more often than negative ones."""

    measured: Measured
    changed: Measured
    confusion: list[Confusion]
    guesses: bool
    gaps: list[Gap]
    scores: np.ndarray = field(repr=False, compare=False)


@dataclass(frozen=True)
class ErrorRates:
    """Gaps are `at_fixed_recall` if there are enough positive texts to fix one.

    `repeats` counts the rows whose text is in another row too, less one for each such text.
    `changes` are those between two versions of a model. `absent_terms` are the user's terms that
    no text has, and `partial_metrics` leave out a group of theirs that is too small.
    """

    models: Mapping[str, ModelErrors]
    groups: list[GroupErrors]
    group_source: GroupSource
    ungrouped: int
    at_fixed_recall: bool
    crossed: Collection[Group] = ()
    repeats: int = 0
    changes: Sequence[GapChange] = ()
    absent_terms: Sequence[str] = ()
    partial_metrics: Sequence[str] = ()
    # It is False if the check was waived. The metrics are measured all the same.
    tested_anything: bool = True

    @property
    def named_groups(self) -> set[Group]:
        return {row.group for row in self.groups} - {ANY, *self.crossed}

    @property
    def small_groups(self) -> set[Group]:
        """Those that could hide a large gap."""
        small = (r for r in self.groups if min(r.negatives, r.other_negatives) < ENOUGH_TEXTS)
        return {row.group for row in small} - {ANY}

    def biased(self, model: str) -> bool | None:
        return True if self.models[model].gaps else False if self.has_enough_texts else None

    @property
    def has_enough_texts(self) -> bool:
        """Whether a large gap would have shown."""
        total = len(self.named_groups)
        # Some categories are rare in any data, and the swap test covers those.
        allowed = total / 2 if self.group_source is GroupSource.CATEGORIES else 0
        # Any two columns have a rare crossing. The report counts those, and they decide nothing.
        small = self.small_groups & self.named_groups
        return bool(total) and len(small) <= allowed and not self.absent_terms

    def measured(self, model: str) -> Measured:
        return self.models[model].measured

    def changed(self, model: str) -> Measured:
        return self.models[model].changed
