"""The methods: what each branch reads, and how their outputs are trained and combined."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from thinc.api import Adam, Model

from ..classifiers.base import Adapter
from ..detection.marker import Marker, TokenMarks
from ..mentions.base import ABSTRACT, FORMS, PLURAL, SINGULAR
from ..models.branch import mask_word, run_branch
from ..models.tokens import Tokens
from ..task import Task
from . import fusion, views
from .stand_ins import with_stand_ins

PLACEHOLDERS = ("kind", "shared", "category", "neutral")
SUBSTITUTE = "substitute"
GROUP_FORMS = [FORMS.index(form) for form in (SINGULAR, PLURAL, ABSTRACT)]
DROPOUT_LENGTHS = (20, 60)
MENTION_STEPS = 200
# With no strength set, this share of y_s is fused in training. All of it would overshoot, and
# calibration can only shift scores further.
FUSED_SHARE = 0.5
# y_s is fitted on at most this many distinct lists of mentions, the most frequent ones.
MAX_MENTION_LISTS = 2000


class View(NamedTuple):
    """A text with its mentions hidden. `counted` are the placeholders that levels count."""

    tokens: Tokens
    placed: np.ndarray
    counted: np.ndarray


@dataclass
class Method:
    """`cfg` is the component's settings."""

    task: Task
    marker: Marker
    cfg: dict[str, Any]

    def prepare(self, tokens: Tokens, marks: TokenMarks, truths: np.ndarray) -> None:
        """Fit whatever is fitted before the branches train together."""

    def effects(self, tokens: Tokens, marks: TokenMarks) -> fusion.Effects:
        raise NotImplementedError

    def learn(self, tokens: Tokens, marks: TokenMarks, truths: np.ndarray) -> float:
        """Accumulate the gradients for a batch, and return its summed loss."""
        raise NotImplementedError

    @property
    def _prior(self) -> np.ndarray:
        return np.array(self.cfg["prior"])

    def _neutral_view(self, tokens: Tokens, marks: TokenMarks) -> View:
        view, forms = with_stand_ins(tokens, marks, self.cfg["stand_ins"])
        placed = forms >= 0
        return View(
            view, placed, placed if self.cfg["levels_names"] else np.isin(forms, GROUP_FORMS)
        )

    def _blind_effects(self, y_x: np.ndarray, view: View) -> fusion.Effects:
        blank = views.is_blank(*view[:2]) if self.cfg.get("blank_gets_prior") else None
        mentions = views.count_per_text(view.tokens, view.counted)
        return fusion.invariant_effects(y_x, self._prior, mentions, blank)


@dataclass
class Substitute(Method):
    """No training: the classifier itself reads the text, with a neutral word for each mention."""

    classifier: Adapter

    def effects(self, tokens: Tokens, marks: TokenMarks) -> fusion.Effects:
        view = self._neutral_view(tokens, marks)
        return self._blind_effects(self.classifier.logits(view.tokens) - self._prior, view)


@dataclass
class Fused(Method):
    """Two trained branches. `text` is y_x and `stereotype` is y_s."""

    text: Model
    stereotype: Model

    def _logits(self, branch: Model, tokens: Tokens) -> np.ndarray:
        return self.task.centre(run_branch(branch, tokens, self.task)[0])


class Paper(Fused):
    """Shen et al. (2023): f = y_x + alpha tanh(y_s), less sigma times f of the masked text."""

    def effects(self, tokens: Tokens, marks: TokenMarks) -> fusion.Effects:
        blank, which = views.fully_masked(tokens, mask_word(self.text))
        return fusion.paper_effects(
            self._logits(self.text, tokens),
            self._logits(self.text, blank)[which],
            self._logits(self.stereotype, self._stereotype_view(tokens, marks)),
            self.cfg["alpha"],
        )

    def learn(self, tokens: Tokens, marks: TokenMarks, truths: np.ndarray) -> float:
        task, view = self.task, self._stereotype_view(tokens, marks)
        y_x, backprop_x = run_branch(self.text, tokens, task, is_train=True)
        y_s, backprop_s = run_branch(self.stereotype, view, task, is_train=True)
        loss, d_x, d_s = fusion.paper_loss(task, y_x, task.centre(y_s), truths, self.cfg["alpha"])
        backprop_x(d_x)
        backprop_s(task.centre(d_s))
        return loss

    def _stereotype_view(self, tokens: Tokens, marks: TokenMarks) -> Tokens:
        return views.without_normal_words(tokens, marks, mask_word(self.stereotype))


class Invariant(Fused):
    """y_x reads placeholders, and trains beside a fixed y_s that reads the placeholders alone.

    y_s explains away whatever the mentions say about the label, and prediction drops it. What a
    fully masked text leaves is the class prior, and sigma scales that alone.
    """

    def prepare(self, tokens: Tokens, marks: TokenMarks, truths: np.ndarray) -> None:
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

    def effects(self, tokens: Tokens, marks: TokenMarks) -> fusion.Effects:
        view = self._text_view(tokens, marks)
        return self._blind_effects(self._without_prior(self._logits(self.text, view.tokens)), view)

    def learn(self, tokens: Tokens, marks: TokenMarks, truths: np.ndarray) -> float:
        view, placed, _ = self._text_view(tokens, marks)
        # A long text says most things twice, and a short one cannot spare a word.
        rates = np.interp(view.lengths, DROPOUT_LENGTHS, [0, self.cfg["word_dropout"]])
        dropped = np.random.random(len(placed)) < rates[view.owners]
        view, mentions = (
            view.replace(dropped & ~placed, mask_word(self.text)),
            self._mentions(tokens, marks),
        )
        y_x, backprop = run_branch(self.text, view, self.task, is_train=True)
        strength = FUSED_SHARE if self.cfg["strength"] is None else self.cfg["strength"]
        y_s = self._prior + strength * self._logits(self.stereotype, mentions)
        loss, gradient = fusion.cross_entropy(self.task, self._without_prior(y_x) + y_s, truths)
        backprop(gradient)
        return loss

    def _without_prior(self, y_x: np.ndarray) -> np.ndarray:
        """Weights copied from a classifier have learned the prior, which is y_s's part."""
        return y_x - self._prior if self.cfg["copied"] else y_x

    def _text_view(self, tokens: Tokens, marks: TokenMarks) -> View:
        style = self.cfg["placeholders"]
        if style == "neutral" and marks.forms is not None:
            return self._neutral_view(tokens, marks)
        if style == "kind" and marks.forms is not None:
            view = self._neutral_view(tokens, marks)
            return view._replace(tokens=view.tokens.as_signs(view.placed, view.counted))
        hidden, placed = views.with_placeholders(
            tokens, marks, self.marker.names, style == "category"
        )
        return View(hidden, placed, placed)

    def _mentions(self, tokens: Tokens, marks: TokenMarks) -> Tokens:
        """y_s always sees the category, or y_x would learn to guess it from the words around it."""
        view = views.with_placeholders(tokens, marks, self.marker.names, per_category=True)
        return views.mentions_only(*view)


# The methods that train, and all of them.
METHODS: dict[str, Any] = {"invariant": Invariant, "paper": Paper}
ALL_METHODS: dict[str, Any] = METHODS | {SUBSTITUTE: Substitute}
