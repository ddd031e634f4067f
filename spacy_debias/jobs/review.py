"""Measures what removing each group of findings does, for the review in a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..adapters.base import Adapter, all_logits
from ..attribution.adaptive_sampling import calls_for
from ..checks.quality import macro_f1
from ..correction.fusion import rescaled
from ..correction.offsets import recalibration
from ..correction.operating_point import kept_shift
from ..mentions.base import NAME, PLACE
from ..models.tokens import Tokenize
from ..report.review import Review, ReviewGroup
from ..shortcuts.ablation import text_logits
from ..shortcuts.dataset import ShortcutData
from ..shortcuts.decisions import FILE
from ..shortcuts.editing import texts_with, without
from ..shortcuts.findings import Shortcut, Status
from ..shortcuts.grouping import group_findings
from ..shortcuts.honest_score import WithoutLeaks
from ..task import Task
from .calibrating import MAX_MEASURED_TEXTS, MIN_CALIBRATION_TEXTS

EXAMPLES = 3
# The Python calls that apply a decisions file. The command line shows its own.
CORRECT = f'spacy_debias.correct(model, texts, labels, decisions="{FILE}", scope=[])'
NEUTRALIZE = f'spacy_debias.neutralize(texts, decisions="{FILE}", scope=[])'
FIT = f'spacy_debias.fit(data, decisions="{FILE}")'


@dataclass
class _Findings:
    """Those that a reader can decide on, which words for groups are not.

    `holds` is (shortcuts, texts) booleans."""

    shortcuts: list[Shortcut]
    holds: np.ndarray
    groups: list[list[int]]

    @classmethod
    def of(
        cls, listed: Sequence[Shortcut], texts: Sequence[str], tokenize: Tokenize, lang: str
    ) -> "_Findings":
        shortcuts = [
            s
            for s in listed
            if s.is_editable
            and s.status.is_listed
            and (s.status is not Status.MENTION or s.category in (NAME, PLACE))
        ]
        holds = np.zeros((len(shortcuts), len(texts)), bool)
        for i, rows in enumerate(texts_with(shortcuts, texts, tokenize)):
            holds[i, rows.astype("int64")] = True
        return cls(shortcuts, holds, group_findings(shortcuts, holds, lang))

    @property
    def default(self) -> list[int]:
        return [i for i, shortcut in enumerate(self.shortcuts) if shortcut.status.is_repaired]

    def named(self, chosen: Sequence[int]) -> list[Shortcut]:
        return [self.shortcuts[i] for i in chosen]


def review_on_model(
    listed: Sequence[Shortcut],
    model: Adapter,
    texts: Sequence[str],
    tokenize: Tokenize,
    lang: str,
    truths: np.ndarray | None,
    command: str,
) -> Review | None:
    """With `truths`, it predicts the macro-F1 that `correct` reaches with each set of marks."""
    found, task = _Findings.of(listed, texts[:MAX_MEASURED_TEXTS], tokenize, lang), model.task
    if not found.shortcuts:
        return None
    # The texts are in random order, so as many of the first as the calls allow are a sample.
    edits = sum(found.holds[group].any(axis=0) for group in found.groups)
    costs = edits * (1 + bool(found.default)) + found.holds[found.default].any(axis=0)
    size = int(
        np.searchsorted(
            costs.cumsum(),
            min(model.calls_left, calls_for(len(texts), None, model.costly)),
            "right",
        )
    )
    if size < min(len(texts), MIN_CALIBRATION_TEXTS):
        return None
    everything = all_logits(model, tokenize(texts))
    before, by_default = everything[:size], everything[:size].copy()

    def edited(logits: np.ndarray, removed: Sequence[int], touched: Sequence[int]) -> np.ndarray:
        """New `logits` for the texts with a `touched` finding, without those `removed`."""
        rows, logits = np.flatnonzero(found.holds[list(touched), :size].any(axis=0)), logits.copy()
        logits[rows] = text_logits(
            model, without(found.named(removed), [texts[i] for i in rows.tolist()], tokenize)
        )
        return logits

    def score(removed: Sequence[int], touched: Sequence[int]) -> float | None:
        if truths is None:
            return None
        after, gold = edited(by_default, removed, touched), truths[:size]
        if removed:
            after = _as_corrected(
                task, before, after, gold, any(s.repairs for s in found.named(removed))
            )
        whole, was, now = (
            macro_f1(task, truths[: len(logits)], task.probabilities(logits))
            for logits in (everything, before, after)
        )
        return float(np.clip(whole + now - was, 0, 1))

    by_default = edited(before, found.default, found.default)
    groups = _measured(
        found, task, texts, before, lambda group: edited(before, group, group), score, len(texts)
    )
    now = None if truths is None else macro_f1(task, truths, task.probabilities(everything))
    return Review(groups, now, score(found.default, []), size < len(texts), False, command)


def _as_corrected(
    task: Task, before: np.ndarray, after: np.ndarray, truths: np.ndarray, rescales: bool
) -> np.ndarray:
    """The logits `after` an edit, once they are recalibrated as `correct` does it."""
    calibrates = len(truths) >= MIN_CALIBRATION_TEXTS
    shift, rescaling = recalibration(
        task, before, after, truths if calibrates and rescales else None
    )
    logits = rescaled(after + shift, rescaling)
    return logits + kept_shift(task, before, logits, truths) if calibrates else logits


def review_on_data(listed: Sequence[Shortcut], data: ShortcutData) -> Review | None:
    """With no model, the cross-validated bag of words is fitted again for each set of marks."""
    stand_in = WithoutLeaks(data.take(np.unique(data.first_copies())), listed)
    sample, total = stand_in.data, len(data.texts)
    if not (found := _Findings.of(listed, sample.texts, sample.tokenize, data.lang)).shortcuts:
        return None
    model, rows = stand_in.model(), np.arange(len(sample.texts))

    def without_group(group: Sequence[int]) -> np.ndarray:
        logits, held = model.logits.copy(), rows[found.holds[list(group)].any(axis=0)]
        if len(held):
            texts = without(found.named(group), [sample.texts[i] for i in held], sample.tokenize)
            logits[held] = model.score(texts, held)
        return logits

    def score(removed: Sequence[int], touched: Sequence[int]) -> float:
        return stand_in.scores(found.named(removed)).without_leaks

    groups = _measured(found, data.task, sample.texts, model.logits, without_group, score, total)
    return Review(
        groups, score([], []), score(found.default, []), len(rows) < total, True, NEUTRALIZE
    )


def _measured(
    found: _Findings,
    task: Task,
    texts: Sequence[str],
    before: np.ndarray,
    without_group: Callable[[list[int]], np.ndarray],
    score: Callable[[list[int], list[int]], float | None],
    total: int,
) -> list[ReviewGroup]:
    """Sure shortcuts first, and then the groups that change most decisions.

    Counts are scaled from the texts that have logits `before` to the `total`.
    """
    groups, was = [], task.answers(task.probabilities(before))
    for group in found.groups:
        flips = np.asarray(
            (task.answers(task.probabilities(without_group(group))) != was).any(axis=1)
        )
        held = np.asarray(found.holds[group].any(axis=0))
        rows = sorted(
            np.flatnonzero(held[: len(before)]).tolist(),
            key=lambda i: (not flips[i], len(texts[i])),
        )
        examples = {
            texts[i]: found.shortcuts[group[found.holds[group, i].argmax()]]
            for i in rows[: 3 * EXAMPLES]
        }
        groups.append(
            ReviewGroup(
                found.named(group),
                round(held.mean() * total),
                round(flips.mean() * total),
                score(sorted({*found.default} ^ {*group}), group),
                [(shortcut, text) for text, shortcut in examples.items()][:EXAMPLES],
            )
        )
    return sorted(groups, key=lambda group: (not group.is_removed_by_default, -group.changed))
