"""Tries each shortcut on a model both ways: taken out of its texts, and pasted into others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..adapters.base import Adapter
from ..models.tokens import Tokenize, batches_by_size
from ..task import Task
from .editing import pasted, texts_with, without
from .findings import Effect, Flip, Shortcut

# Each shortcut is tried in up to this many texts, and all of them in this many calls. The last
# figure is for a transformer.
MAX_TEXTS, CALLS, COSTLY_CALLS = 100, 3000, 600
# A text takes a call as it is and one without the shortcut, and another text one with it.
CALLS_PER_TEXT = 3
BATCH_CHARACTERS = 100_000
# Gives (texts, labels) logits. The second argument has the index of each text's original.
Score = Callable[[Sequence[str], np.ndarray], np.ndarray]


def text_logits(model: Adapter, texts: Sequence[str]) -> np.ndarray:
    batches = batches_by_size(texts, model.batch_texts, BATCH_CHARACTERS)
    scores = np.concatenate([np.zeros((0, len(model.labels))), *map(model, batches)])
    return model.task.logits(scores)


def ablate_shortcuts(
    shortcuts: Sequence[Shortcut], model: Adapter, texts: Sequence[str], tokenize: Tokenize
) -> list[Shortcut]:
    """Each shortcut with its effect on the model in these texts. Empty if calls are too few."""
    calls = min(model.calls_left, COSTLY_CALLS if model.costly else CALLS)
    tried = sum(shortcut.is_editable for shortcut in shortcuts)
    if not (count := int(min(calls // (CALLS_PER_TEXT * tried + 2), MAX_TEXTS))):
        return []
    trial = Trial(model.task, lambda texts, _: text_logits(model, texts), texts, tokenize, count)
    return trial.of_each(shortcuts)


@dataclass(frozen=True)
class Trial:
    """Each shortcut is tried in up to `count` of the `texts`."""

    task: Task
    score: Score
    texts: Sequence[str]
    tokenize: Tokenize
    count: int = MAX_TEXTS

    def of_each(self, shortcuts: Sequence[Shortcut]) -> list[Shortcut]:
        return [
            self._tried(shortcut, rows) if len(rows) and shortcut.label else shortcut
            for shortcut, rows in zip(shortcuts, texts_with(shortcuts, self.texts, self.tokenize))
        ]

    @cached_property
    def _targets(self) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the texts that shortcuts are pasted into, and their answers."""
        rows = np.random.default_rng(1).permutation(len(self.texts))[: 2 * self.count]
        return rows, self._answers(self.score([self.texts[i] for i in rows], rows))

    def _answers(self, logits: np.ndarray) -> np.ndarray:
        return self.task.answers(self.task.probabilities(logits))

    def _tried(self, shortcut: Shortcut, holders: np.ndarray) -> Shortcut:
        """Its example becomes the shortest text whose decision flips, or else the shortest."""
        task, rows = self.task, np.random.default_rng(0).permutation(holders)[: self.count]
        texts = [self.texts[i] for i in rows]
        edited = without([shortcut], texts, self.tokenize)
        before, after = self.score(texts, rows), self.score(edited, rows)
        question, answer = divmod(task.answer_names.index(shortcut.label), task.shape[1])
        was, now = (self._answers(logits)[:, question] for logits in (before, after))
        effects = task.per_answer(before - after)[:, question, answer]
        # Centred logits add up to 0, so this is the label's gain on the mean of the others.
        effects = effects * (task.shape[1] / (task.shape[1] - 1) if task.exclusive else 1)
        lean, flipped = effects.mean(), (was == answer) & (now != answer)
        if shortcut.varies:
            # One version of it pushes toward the label, and the other away.
            sides = effects[was == answer], -effects[was != answer]
            lean, flipped = sum(side.mean() for side in sides if len(side)), was != now
        i = np.lexsort((list(map(len, texts)), ~flipped))[0]
        names = (task.answer_names[question * task.shape[1] + side[i]] for side in (was, now))
        flip = Flip(texts[i].strip(), edited[i].strip(), *names)
        donors = [text for text, decided in zip(texts, was) if decided == answer]
        return replace(
            shortcut,
            lean=float(lean),
            example=flip.text,
            flip=flip if flipped[i] else None,
            stripped=Effect(int((was != now).sum()), len(rows)),
            pasted=self._pasted(shortcut, donors, holders, question, answer),
        )

    def _pasted(
        self, shortcut: Shortcut, donors: list[str], holders: np.ndarray, question: int, answer: int
    ) -> Effect | None:
        rows, answers = self._targets
        has_label = answers[:, question] == answer
        if shortcut.varies:
            donors = [self.texts[i] for i in rows[has_label]] or donors
        rows = rows[~has_label & (shortcut.varies | ~np.isin(rows, holders))][: self.count]
        if not len(rows):
            return None
        donors = donors or [self.texts[i] for i in holders[: self.count]]
        edited = pasted(shortcut, [self.texts[i] for i in rows], donors)
        now = self._answers(self.score(edited, rows))[:, question]
        return Effect(int((now == answer).sum()), len(rows))
