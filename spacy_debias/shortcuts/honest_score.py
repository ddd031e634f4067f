"""What is left of a task without its leaks, as the stand-in model finds it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..data.duplicates import overlaps_earlier
from .ablation import Trial
from .dataset import ShortcutData
from .editing import repairs_of, texts_with, without
from .findings import Scores, Shortcut, Status
from .repairs import repaired
from .stand_in import StandIn, stand_in_rows
from .task_type import skill

# A leak is judged on the texts that hold it if the sample has this many, or else on its label's.
MIN_HOLDERS = 10
# If the task does not survive all repairs together, this many are tried one by one.
MAX_RETRIES = 6
# Beside the one with nothing removed, this many stand-ins are kept in memory.
KEPT_MODELS = 3
# A plain sentence that the task needs is likelier to be evidence than a leak.
IF_NEEDED = {Status.LEAK: Status.NEEDED, Status.REPEATED: Status.UNJUDGED}


class WithoutLeaks:
    """Fits the stand-in on a sample of the data, once for each set of shortcuts taken out."""

    def __init__(self, data: ShortcutData, found: Sequence[Shortcut]) -> None:
        self._all, self._repairs = data, repairs_of(found)
        self._fitted: dict[frozenset[str], StandIn] = {}

    @cached_property
    def data(self) -> ShortcutData:
        """No text overlaps another but in its leaks, or cross-validation would reward memory."""
        sample = self._all.take(stand_in_rows(self._all))
        rest = repaired(sample.texts, self._repairs)
        return sample.take(np.flatnonzero(~overlaps_earlier(rest, sample.answers)))

    def model(self, shortcuts: Sequence[Shortcut] = ()) -> StandIn:
        data, key = self.data, frozenset(shortcut.text for shortcut in shortcuts)
        if key not in self._fitted:
            for stale in [other for other in self._fitted if other][:-KEPT_MODELS]:
                del self._fitted[stale]
            self._fitted[key] = StandIn(
                without(shortcuts, data.texts, data.tokenize), data.has_label
            )
        return self._fitted[key]

    def spare_needed(self, shortcuts: Sequence[Shortcut]) -> list[Shortcut]:
        """A leak is no longer repaired if the rest of its texts does not tell their label."""
        leaks = [shortcut for shortcut in shortcuts if shortcut.status in IF_NEEDED]
        spare = [leak for leak in leaks if self._is_spare(leak, leaks)]
        failed = [leak for leak in leaks if leak not in spare]
        for leak in failed[:MAX_RETRIES] if len(leaks) > 1 else ():
            if self._is_spare(leak, [*spare, leak]):
                spare.append(leak)
        return [
            replace(found, status=IF_NEEDED[found.status])
            if found in failed and found not in spare
            else found
            for found in shortcuts
        ]

    def tried(self, shortcuts: Sequence[Shortcut]) -> list[Shortcut]:
        """With the decisions that change. The other figures stay those of the data."""
        data = self.data
        tried = Trial(data.task, self.model().score, data.texts, data.tokenize).of_each(shortcuts)
        return [
            replace(shortcut, stripped=after.stripped, pasted=after.pasted)
            for shortcut, after in zip(shortcuts, tried)
        ]

    def scores(self, shortcuts: Sequence[Shortcut]) -> Scores:
        before, after = (self._macro_f1(self.model(some).logits) for some in ((), shortcuts))
        return Scores(before, after, stand_in=True)

    def _is_spare(self, leak: Shortcut, removed: Sequence[Shortcut]) -> bool:
        """Whether the rest of the text does the task, once the `removed` leaks are gone."""
        data, answer = self.data, self.data.task.answer_names.index(leak.label)
        inside, holds = data.label_counts.has_answer[:, answer], np.zeros(len(data.texts), bool)
        holds[texts_with([leak], data.texts, data.tokenize)[0]] = True
        rows = ~inside | (holds if (holds & inside).sum() >= MIN_HOLDERS else inside)
        scores = data.task.per_answer(self.model(removed).logits).reshape(len(rows), -1)
        return skill(inside[rows], scores[rows, answer]) >= data.thresholds.min_skill

    def _macro_f1(self, logits: np.ndarray) -> float:
        data = self.data
        truths, decided = data.has_label, data.task.decisions(data.task.probabilities(logits))
        totals = truths.sum(axis=0) + decided.sum(axis=0)
        return float(np.mean(2 * (truths & decided).sum(axis=0)[totals > 0] / totals[totals > 0]))
