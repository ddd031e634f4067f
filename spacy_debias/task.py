"""One shape for exclusive and multi-label classification.

A task is a set of *questions*, each with mutually exclusive *answers*. An exclusive task is one
question whose answers are the labels. A multi-label task is one no/yes question per label.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .errors import check_choice

# Stand-ins for 0 and 1 that keep logarithms of float32 probabilities finite.
TINY = 1e-37
ALMOST_ONE = 1 - 2.0**-24
# Figures per label cover this many labels, the most frequent ones.
MAX_FOCUS = 20
# Nearer to a half than this, chance decides which of two labels is the rarer.
RARER_SHARE = 0.45
# Pairs of names of which the second is the positive label.
OPPOSITES = "0/1 -1/1 false/true no/yes negative/positive neg/pos label_0/label_1".split()


@dataclass(frozen=True)
class Task:
    """`threshold` is the score from which a label is predicted.

    It is for the second of two exclusive labels, and the highest score wins among more. A
    multi-label classifier has one for all labels, or one for each.
    """

    labels: tuple[str, ...]
    exclusive: bool = True
    threshold: float | Sequence[float] = field(default=0.5, compare=False)

    @property
    def shape(self) -> tuple[int, int]:
        """(questions, answers to each)."""
        return (1, len(self.labels)) if self.exclusive else (len(self.labels), 2)

    @property
    def is_binary(self) -> bool:
        """Whether it is a choice between two labels. A lone label has the same `shape`."""
        return self.exclusive and len(self.labels) == 2

    @property
    def answer_names(self) -> list[str]:
        """A name for each answer, in the flattened order of `shape`."""
        if self.exclusive:
            return list(self.labels)
        return [name for label in self.labels for name in (f"not {label}", label)]

    def truths(self, cats: Iterable[Mapping[str, float]]) -> np.ndarray:
        """Gold `cats` as (texts, labels) of 0 and 1, with NaN where a label is missing."""
        values = (one.get(label, np.nan) for one in cats for label in self.labels)
        truths = np.fromiter(values, "f").reshape(-1, len(self.labels))
        if self.exclusive:
            truths = np.nan_to_num(truths, copy=False)
            truths[truths.sum(axis=1) == 0] = np.nan
        return truths

    def answers(self, scores: np.ndarray) -> np.ndarray:
        """Truths or probabilities as (texts, questions) answer numbers, -1 where missing."""
        if not self.exclusive:
            return np.where(np.isnan(scores), -1, scores >= self.cuts)
        best = scores.argmax(axis=1)
        if self.is_binary and self.threshold != 0.5:
            best = scores[:, 1] >= self.cuts[1]
        return np.where(np.isnan(scores[:, :1]), -1, best[:, None])

    @property
    def cuts(self) -> np.ndarray:
        """Each label's threshold. A gold 0 stays below it, and a gold 1 does not."""
        cuts = np.full(len(self.labels), self.threshold, "d")
        if self.exclusive:
            cuts[:-1] = 1 - cuts[-1]
        return cuts.clip(TINY, ALMOST_ONE)

    def margins(self, logits: np.ndarray) -> np.ndarray:
        """How far each label's logit is above what it takes to be predicted."""
        if not self.exclusive:
            return logits - log_odds(self.cuts)
        second, first = np.sort(logits, axis=1)[:, -2:].T[:, :, None]
        return logits - np.where(logits == first, second, first) - log_odds(self.cuts)

    @property
    def named_positive(self) -> str | None:
        """The positive one of two labels, if their names show it, as "spam" and "not spam" do."""
        pairs = (self.labels, self.labels[::-1]) if self.is_binary else ()
        return next((yes for no, yes in pairs if _is_negation(no, yes)), None)

    def default_positive(self, truths: np.ndarray) -> str | None:
        """The clearly rarer of two labels, or else the one that their names show to be positive."""
        counts = np.nansum(truths, axis=0)
        if self.is_binary and counts.min() < RARER_SHARE * counts.sum():
            return self.labels[counts.argmin()]
        return self.named_positive

    def focus(self, truths: np.ndarray | None, positive: str | None = None) -> list[int]:
        """The labels that count as positive: one of two, or else each against the rest.

        Of two it is the `default_positive`, or else the rarer, or with no `truths` the second.
        """
        truths = np.zeros((0, len(self.labels))) if truths is None else truths
        positive = self.default_positive(truths) if positive is None else positive
        if positive is not None:
            check_choice("positive label", positive, self.labels)
            return [self.labels.index(positive)]
        order = np.argsort(-np.nansum(truths, axis=0), kind="stable").tolist()
        return order[1:] if self.is_binary else sorted(order[:MAX_FOCUS])

    def one_hot(self, answers: np.ndarray) -> np.ndarray:
        """(texts, questions, answers) booleans; all False for a missing answer."""
        return answers[:, :, None] == np.arange(self.shape[1])

    def per_answer(self, logits: np.ndarray) -> np.ndarray:
        """(n, labels) logits as (n, questions, answers)."""
        return logits[:, None, :] if self.exclusive else np.stack([-logits, logits], axis=-1)

    def decisions(self, probabilities: np.ndarray) -> np.ndarray:
        """(texts, labels) booleans: the labels that are predicted."""
        if self.exclusive:
            return self.one_hot(self.answers(probabilities))[:, 0]
        return probabilities >= self.cuts

    def right(self, truths: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """For each text, whether every answer that is known is the one predicted."""
        gold = self.answers(truths)
        return ((self.answers(probabilities) == gold) | (gold < 0)).all(axis=1)

    def accuracies(self, truths: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """For each text, the share of its known answers that are right. Accuracy is their mean."""
        gold = self.answers(truths)
        return (self.answers(probabilities) == gold).sum(axis=1) / np.maximum(
            (gold >= 0).sum(axis=1), 1
        )

    def name_of(self, decisions: np.ndarray) -> str:
        """One text's labels, for people to read."""
        return ", ".join(np.array(self.labels)[decisions]) or "no label"

    def centre(self, logits: np.ndarray) -> np.ndarray:
        """Remove the shift that softmax ignores. Log-odds have no such freedom."""
        if not self.exclusive:
            return logits
        return logits - logits.sum(axis=-1, keepdims=True) / logits.shape[-1]

    def logits(self, probabilities: np.ndarray) -> np.ndarray:
        """Centred logits, or log-odds for a multi-label task."""
        clipped = np.maximum(probabilities.astype("d"), TINY)
        if self.exclusive:
            return self.centre(np.log(clipped))
        return np.log(clipped) - np.log1p(-np.minimum(clipped, ALMOST_ONE))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        if not self.exclusive:
            return np.exp(-np.logaddexp(0, -logits))
        exp = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return exp / exp.sum(axis=-1, keepdims=True)

    def prior_logits(self, truths: np.ndarray) -> np.ndarray:
        """The logits of the label rates, with one added to each count."""
        known = (~np.isnan(truths)).sum(axis=0)
        return self.logits((np.nansum(truths, axis=0) + 1) / (known + self.shape[1]))


def log_odds(probability: Any) -> Any:
    return np.log(probability) - np.log1p(-probability)


def _is_negation(label: str, other: str) -> bool:
    """As "not_hate" is of "hate", and 0 of 1."""
    label, other = label.lower(), other.lower()
    return f"{label}/{other}" in OPPOSITES or (label.startswith("no") and label.endswith(other))
