"""The two methods: what each branch reads, and how their outputs are trained and combined."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from thinc.api import Adam, Model

from ..lexicon import views
from ..lexicon.mentions import Lexicon, Marks
from ..models import fusion
from ..models.branch import mask_word, run_branch
from ..models.tokens import Tokens
from ..task import Task

DROPOUT_LENGTHS = (20, 60)
MENTION_STEPS = 200
# y_s is fitted on at most this many distinct lists of mentions, the most frequent ones.
MAX_MENTION_LISTS = 2000


@dataclass
class Method:
    """`cfg` is the component's settings. `text` is y_x and `stereotype` is y_s."""

    task: Task
    lexicon: Lexicon
    text: Model
    stereotype: Model
    cfg: dict[str, Any]

    def prepare(self, tokens: Tokens, marks: Marks, truths: np.ndarray) -> None:
        """Fit whatever is fitted before the branches train together."""

    def effects(self, tokens: Tokens, marks: Marks) -> fusion.Effects:
        raise NotImplementedError

    def learn(self, tokens: Tokens, marks: Marks, truths: np.ndarray) -> float:
        """Accumulate the gradients for a batch, and return its summed loss."""
        raise NotImplementedError

    def _logits(self, branch: Model, tokens: Tokens) -> np.ndarray:
        return self.task.centre(run_branch(branch, tokens, self.task)[0])


class Paper(Method):
    """Shen et al. (2023): f = y_x + alpha tanh(y_s), less sigma times f of the masked text."""

    def effects(self, tokens: Tokens, marks: Marks) -> fusion.Effects:
        blank, which = views.fully_masked(tokens, mask_word(self.text))
        return fusion.paper_effects(
            self._logits(self.text, tokens),
            self._logits(self.text, blank)[which],
            self._logits(self.stereotype, self._stereotype_view(tokens, marks)),
            self.cfg["alpha"],
        )

    def learn(self, tokens: Tokens, marks: Marks, truths: np.ndarray) -> float:
        task, view = self.task, self._stereotype_view(tokens, marks)
        y_x, backprop_x = run_branch(self.text, tokens, task, is_train=True)
        y_s, backprop_s = run_branch(self.stereotype, view, task, is_train=True)
        loss, d_x, d_s = fusion.paper_loss(task, y_x, task.centre(y_s), truths, self.cfg["alpha"])
        backprop_x(d_x)
        backprop_s(task.centre(d_s))
        return loss

    def _stereotype_view(self, tokens: Tokens, marks: Marks) -> Tokens:
        return views.without_normal_words(tokens, marks, mask_word(self.stereotype))


class Invariant(Method):
    """y_x reads placeholders, and trains beside a fixed y_s that reads the placeholders alone.

    y_s explains away whatever the mentions say about the label, and prediction drops it. What a
    fully masked text leaves is the class prior, and sigma scales that alone.
    """

    def prepare(self, tokens: Tokens, marks: Marks, truths: np.ndarray) -> None:
        mentions = self._mentions(tokens, marks)
        lists: dict[bytes, list[int]] = {}
        for i, orths in enumerate(mentions.split(mentions.orths)):
            lists.setdefault(orths.tobytes(), []).append(i)
        groups = sorted(lists.values(), key=len, reverse=True)[:MAX_MENTION_LISTS]
        distinct = mentions.take([group[0] for group in groups])
        prior = self.task.probabilities(self._prior)
        # Each list also gets one imaginary text at the prior, so that rare lists stay near it.
        positives = np.array([np.nansum(truths[group], axis=0) for group in groups]) + prior
        totals = np.array([(~np.isnan(truths[group])).sum(axis=0) for group in groups]) + 1
        linear = self.stereotype.name == "spacy_debias.mention_counts"
        optimizer = Adam(0.03 if linear else 0.001)
        for _ in range(MENTION_STEPS):
            shift, backprop = run_branch(self.stereotype, distinct, self.task, is_train=True)
            backprop(
                (self.task.probabilities(self._prior + shift) * totals - positives) / len(truths)
            )
            self.stereotype.finish_update(optimizer)

    def effects(self, tokens: Tokens, marks: Marks) -> fusion.Effects:
        view, placed = self._text_view(tokens, marks)
        y_x = self._without_prior(self._logits(self.text, view))
        mentions = np.diff(np.flatnonzero(placed).searchsorted(view.bounds))
        return fusion.invariant_effects(y_x, self._prior, mentions)

    def learn(self, tokens: Tokens, marks: Marks, truths: np.ndarray) -> float:
        view, placed = self._text_view(tokens, marks)
        # A long text says most things twice, and a short one cannot spare a word.
        rates = np.interp(view.lengths, DROPOUT_LENGTHS, [0, self.cfg["word_dropout"]])
        dropped = np.random.random(len(placed)) < rates[view.owners]
        view, mentions = (
            view.replace(dropped & ~placed, mask_word(self.text)),
            self._mentions(tokens, marks),
        )
        y_x, backprop = run_branch(self.text, view, self.task, is_train=True)
        y_s = self._prior + self.cfg["strength"] * self._logits(self.stereotype, mentions)
        loss, gradient = fusion.cross_entropy(self.task, self._without_prior(y_x) + y_s, truths)
        backprop(gradient)
        return loss

    @property
    def _prior(self) -> np.ndarray:
        return np.array(self.cfg["prior"])

    def _without_prior(self, y_x: np.ndarray) -> np.ndarray:
        """Weights copied from a classifier have learned the prior, which is y_s's part."""
        return y_x - self._prior if self.cfg["copied"] else y_x

    def _text_view(self, tokens: Tokens, marks: Marks) -> tuple[Tokens, np.ndarray]:
        per_category = self.cfg["placeholders"] == "category"
        return views.with_placeholders(tokens, marks, self.lexicon, per_category)

    def _mentions(self, tokens: Tokens, marks: Marks) -> Tokens:
        """y_s always sees the category, or y_x would learn to guess it from the words around it."""
        view = views.with_placeholders(tokens, marks, self.lexicon, per_category=True)
        return views.mentions_only(*view)


METHODS: dict[str, type[Method]] = {"invariant": Invariant, "paper": Paper}
