"""Tries each model with and without the shortcuts. It has no say on whether groups fare alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..adapters.base import Adapter, all_logits
from ..data.docs import SEEN_KEY, raw_texts
from ..models.tokens import Tokenize, Tokens, tokenizer_of
from ..shortcuts.ablation import ablate_shortcuts, text_logits
from ..shortcuts.editing import texts_with, without
from ..shortcuts.findings import Scores, Shortcut, SkipReason, Status, why_not_checked
from ..task import Task
from .base import AuditInput
from .metrics import LEAK_GAP, SHORTCUT_COUNT, SHORTCUT_FLIPS, WITHOUT_LEAKS, Estimate, Measured
from .quality import macro_f1

# Decisions are counted in up to this many texts with a shortcut, with this share of the calls left.
MAX_TEXTS, CALLS_SHARE = 2000, 0.2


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
        scores: For each model, its macro-F1 with and without the sure shortcuts and seen texts.
    """

    skipped: SkipReason | None
    shortcuts: list[Shortcut]
    removed: list[str]
    flipping: Mapping[str, list[Shortcut]]
    flip_rates: Mapping[str, float]
    slices: list[Slice]
    scores: Mapping[str, Scores]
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
        found = {}
        if model in self.flipping:
            found = {
                SHORTCUT_COUNT: len(self.flipping[model]),
                SHORTCUT_FLIPS: self.flip_rates[model],
            }
        if scores := self.scores.get(model):
            found |= {WITHOUT_LEAKS: scores.without_leaks, LEAK_GAP: max(scores.gap, 0)}
        return {key: Estimate(value) for key, value in found.items()}

    def changed(self, model: str) -> Measured:
        return {}


def try_without_shortcuts(inputs: AuditInput) -> ShortcutTest | None:
    table = inputs.words.table
    if table.shortcut_search is None or not inputs.docs:
        return None
    texts, skipped, removed = raw_texts(inputs.docs), table.shortcut_search.skipped, table.removed
    tokenize = tokenizer_of(inputs.make_doc, zip(texts, inputs.docs))
    sure = [s for s in table.shortcuts if s.is_editable and (s.sure or s in removed)]
    seen = np.array([SEEN_KEY in doc.user_data for doc in inputs.docs])
    names, flipping, rates, scores, shown = {s.text for s in sure}, {}, {}, {}, table.shortcuts
    for name, model in inputs.models.items():
        asked = table.shortcuts if name == inputs.shown else sure
        tried = ablate_shortcuts(asked, model, texts, tokenize)
        shown = tried or shown if name == inputs.shown else shown
        truths = model.task.truths(doc.cats for doc in inputs.docs) if inputs.labelled else None
        effect = without_shortcuts(model, sure, texts, tokenize, truths, seen, CALLS_SHARE)
        if effect is None or len(tried) != len(asked):
            continue
        # Each is tried alone in a few texts. They may flip a decision only elsewhere, or together.
        together = {shortcut.text for shortcut in effect.shortcuts}
        leaned_on = [s for s in tried if s.text in names and (s.flip or s.text in together)]
        if leaned_on or not why_not_checked(skipped, tried):
            flipping[name], rates[name] = leaned_on, effect.rate
        is_absent = any(s.status is Status.NAMED and not s.count for s in sure)
        if effect.scores and skipped is not SkipReason.FEW_TEXTS and not is_absent:
            scores[name] = effect.scores
    slices = []
    if sure and inputs.labelled:
        by_model = {name: inputs.scores(name, Tokens.of(inputs.docs)) for name in inputs.models}
        slices = slices_of(inputs.task, texts, tokenize, inputs.truths, sure, by_model)
    return ShortcutTest(skipped, shown, [s.text for s in removed], flipping, rates, slices, scores)


class JointEffect(NamedTuple):
    """The share of all decisions that change without the shortcuts, and those in such texts."""

    rate: float
    shortcuts: list[Shortcut]
    scores: Scores | None


def without_shortcuts(
    model: Adapter,
    shortcuts: Sequence[Shortcut],
    texts: Sequence[str],
    tokenize: Tokenize,
    truths: np.ndarray | None,
    seen: np.ndarray,
    calls_share: float = 1.0,
) -> JointEffect | None:
    """Take all the shortcuts out at once. None if no calls are left.

    `seen` are the texts with a copy in training, which the score without leaks leaves out.
    """
    task, edited = model.task, without(shortcuts, texts, tokenize)
    changes = np.array([old != new for old, new in zip(texts, edited)])
    allowed = min(MAX_TEXTS, calls_share * model.calls_left)
    # A sample of all the texts, so that those with a shortcut keep their share.
    order = np.random.default_rng(0).permutation(len(texts))
    rows = order[changes[order].cumsum() <= allowed]
    if changes.any() and not changes[rows].any():
        return None
    if truths is None and not changes.any():
        return JointEffect(0.0, [], None)
    before = all_logits(model, tokenize(texts))
    after, tried = before.copy(), rows[changes[rows]]
    after[tried] = text_logits(model, [edited[i] for i in tried])
    was, now = (task.answers(task.probabilities(logits[rows])) for logits in (before, after))
    flipped = rows[(was != now).any(axis=1)]
    found = texts_with(shortcuts, [texts[i] for i in flipped], tokenize)
    present = [shortcut for shortcut, flips in zip(shortcuts, found) if len(flips)]
    scores = None if truths is None else _scores(task, truths, before, after, rows, seen)
    return JointEffect(len(flipped) / len(rows), present, scores)


def _scores(
    task: Task,
    truths: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    rows: np.ndarray,
    seen: np.ndarray,
) -> Scores | None:
    """`after` is known for `rows`, on which the change from `before` is measured."""

    def score(logits: np.ndarray, at: np.ndarray | slice) -> float:
        return macro_f1(task, truths[at], task.probabilities(logits[at]))

    if not len(new := rows[~seen[rows]]):
        return None
    apparent = score(before, slice(None))
    sampling_error = apparent - score(before, rows)
    scale = before[new].std(axis=0).mean() / max(after[new].std(axis=0).mean(), 1e-9)
    shifted = (after - after[new].mean(axis=0)) * scale + before[new].mean(axis=0)
    plain, recalibrated = (
        float(np.clip(score(x, new) + sampling_error, 0, 1)) for x in (after, shifted)
    )
    return Scores(apparent, plain, recalibrated)


def slices_of(
    task: Task,
    texts: Sequence[str],
    tokenize: Tokenize,
    truths: np.ndarray,
    shortcuts: Sequence[Shortcut],
    scores: Mapping[str, np.ndarray],
) -> list[Slice]:
    """A text contradicts its shortcuts if any of them pushes toward a label that it lacks."""
    gold = task.answers(truths)
    has = task.one_hot(gold).reshape(len(gold), -1)
    holding = np.full(len(gold), Agreement.NONE)
    pointing = [s for s in shortcuts if s.label and not s.varies]
    if not pointing and any(shortcut.varies for shortcut in shortcuts):
        return []
    pushing = list(zip(pointing, texts_with(pointing, texts, tokenize)))
    for _, rows in pushing:
        holding[rows] = Agreement.AGREEING
    for shortcut, rows in pushing:
        holding[rows[~has[rows, task.answer_names.index(shortcut.label)]]] = Agreement.CONTRADICTING
    right = {name: task.accuracies(truths, of_model) for name, of_model in scores.items()}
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
