"""Tries each model with and without the shortcuts. It has no say on whether groups fare alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..adapters.base import probabilities
from ..models.tokens import Tokens
from ..shortcuts.ablation import ablate_shortcuts
from ..shortcuts.findings import Shortcut, SkipReason, why_not_checked
from ..shortcuts.kinds import texts_with, without
from ..task import Task
from .base import AuditInput
from .metrics import SHORTCUT_COUNT, SHORTCUT_FLIPS, Estimate, Measured

# Decisions are counted in up to this many texts with a shortcut, with this share of the calls left.
MAX_TEXTS, CALLS_SHARE = 1000, 0.2


class Agreement(Enum):
    """How a text's shortcuts stand to its right label."""

    AGREEING = auto()
    NONE = auto()
    CONTRADICTING = auto()


class Slice(NamedTuple):
    """`accuracy` is by the model's name."""

    holding: Agreement
    texts: int
    accuracy: dict[str, float]


@dataclass(frozen=True)
class ShortcutTest:
    """
    Attributes:
        shortcuts: With the suspects, as the model that is shown leans on them in these texts.
        removed: The texts of those that the word table corrects.
        flipping: For each model that could be tried, the shortcuts that change a decision.
        flip_rates: For the same models, the share of all decisions that change without them.
        slices: Accuracy on each kind of text, if there are labels.
    """

    skipped: SkipReason | None
    shortcuts: list[Shortcut]
    removed: list[str]
    flipping: Mapping[str, list[Shortcut]]
    flip_rates: Mapping[str, float]
    slices: list[Slice]
    tested_anything = False

    @property
    def rewarding(self) -> float:
        """The share of the labelled texts whose shortcuts agree with their label."""
        agreeing = sum(part.texts for part in self.slices if part.holding is Agreement.AGREEING)
        return agreeing / max(sum(part.texts for part in self.slices), 1)

    def leans(self, model: str) -> bool | None:
        """None if the search was incomplete, or the budget ran out."""
        return bool(self.flipping[model]) if model in self.flipping else None

    def biased(self, model: str) -> None:
        """A shortcut is not a bias between groups."""

    def measured(self, model: str) -> Measured:
        if model not in self.flipping:
            return {}
        count, rate = len(self.flipping[model]), self.flip_rates[model]
        return {SHORTCUT_COUNT: Estimate(count), SHORTCUT_FLIPS: Estimate(rate)}

    def changed(self, model: str) -> Measured:
        return {}


def try_without_shortcuts(inputs: AuditInput) -> ShortcutTest | None:
    table = inputs.words.table
    if table.shortcut_search is None or not inputs.docs:
        return None
    tokens, skipped, removed = Tokens.of(inputs.docs), table.shortcut_search.skipped, table.removed
    sure = [shortcut for shortcut in table.shortcuts if shortcut.sure or shortcut in removed]
    texts, flipping, rates, shown = {shortcut.text for shortcut in sure}, {}, {}, table.shortcuts
    for name, model in inputs.models.items():
        asked = table.shortcuts if name == inputs.shown else sure
        tried = ablate_shortcuts(asked, model, tokens)
        shown = tried or shown if name == inputs.shown else shown
        flips = _flips(inputs, name, tokens, sure) if len(tried) == len(asked) else None
        if flips is None:
            continue
        # Each is tried alone in a few texts. They may flip a decision only elsewhere, or together.
        leaned_on = [
            shortcut for shortcut in tried if shortcut.flip and shortcut.text in texts
        ] or flips.shortcuts
        if leaned_on or not why_not_checked(skipped, tried):
            flipping[name], rates[name] = leaned_on, flips.rate
    slices = []
    if sure and inputs.labelled:
        scores = {name: inputs.scores(name, tokens) for name in inputs.models}
        slices = slices_of(inputs.task, tokens, inputs.truths, sure, scores)
    return ShortcutTest(
        skipped, shown, [shortcut.text for shortcut in removed], flipping, rates, slices
    )


class _Flips(NamedTuple):
    """The share of all decisions that change without the shortcuts, and those in such texts."""

    rate: float
    shortcuts: list[Shortcut]


def _flips(
    inputs: AuditInput, name: str, tokens: Tokens, shortcuts: Sequence[Shortcut]
) -> _Flips | None:
    """None if no calls are left."""
    model, found = inputs.models[name], texts_with(shortcuts, tokens)
    texts = np.unique(np.concatenate([np.zeros(0, "int64"), *found]))
    if not (count := int(min(len(texts), MAX_TEXTS, CALLS_SHARE * model.calls_left))):
        return None if len(texts) else _Flips(0.0, [])
    tried = tokens.take(np.random.default_rng(0).permutation(texts)[:count])
    was, now = (
        model.task.answers(probabilities(model, t)) for t in (tried, without(shortcuts, tried))
    )
    flipped = (was != now).any(axis=1)
    found = texts_with(shortcuts, tried.take(np.flatnonzero(flipped)))
    present = [shortcut for shortcut, flips in zip(shortcuts, found) if len(flips)]
    return _Flips(float(flipped.mean() * len(texts) / len(tokens)), present)


def slices_of(
    task: Task,
    tokens: Tokens,
    truths: np.ndarray,
    shortcuts: Sequence[Shortcut],
    scores: Mapping[str, np.ndarray],
) -> list[Slice]:
    """A text contradicts its shortcuts if any of them pushes toward a label that it lacks."""
    gold = task.answers(truths)
    has = task.one_hot(gold).reshape(len(gold), -1)
    holding = np.full(len(gold), Agreement.NONE)
    shortcuts = [shortcut for shortcut in shortcuts if shortcut.label]
    pushing = list(zip(shortcuts, texts_with(shortcuts, tokens)))
    for _, texts in pushing:
        holding[texts] = Agreement.AGREEING
    for shortcut, texts in pushing:
        holding[texts[~has[texts, task.answer_names.index(shortcut.label)]]] = (
            Agreement.CONTRADICTING
        )
    right = {
        k: ((task.answers(model_scores) == gold) | (gold < 0)).all(axis=1)
        for k, model_scores in scores.items()
    }
    inside = {kind: (holding == kind) & (gold >= 0).any(axis=1) for kind in Agreement}
    return [
        Slice(
            kind,
            int(at.sum()),
            {name: float(is_right[at].mean()) for name, is_right in right.items()},
        )
        for kind, at in inside.items()
        if at.any()
    ]
