"""One shape for exclusive and multi-label classification.

A task is a set of *questions*, each with mutually exclusive *answers*. An exclusive task is one
question whose answers are the labels. A multi-label task is one no/yes question per label.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

# Stand-ins for 0 and 1 that keep logarithms of float32 probabilities finite.
TINY = 1e-37
ALMOST_ONE = 1 - 2.0**-24


@dataclass(frozen=True)
class Task:
    labels: tuple[str, ...]
    exclusive: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        """(questions, answers to each)."""
        return (1, len(self.labels)) if self.exclusive else (len(self.labels), 2)

    @property
    def answer_names(self) -> list[str]:
        """A name for each answer, in the flattened order of `shape`."""
        if self.exclusive:
            return list(self.labels)
        return [name for label in self.labels for name in (f"not {label}", label)]

    def truths(self, cats: Iterable[Mapping[str, float]]) -> np.ndarray:
        """Gold `cats` as (texts, labels) of 0 and 1, with NaN where a label is missing."""
        rows = [[one.get(label, np.nan) for label in self.labels] for one in cats]
        truths = np.array(rows, dtype="f").reshape(-1, len(self.labels))
        if self.exclusive:
            truths = np.nan_to_num(truths)
            truths[truths.sum(axis=1) == 0] = np.nan
        return truths

    def answers(self, scores: np.ndarray) -> np.ndarray:
        """Truths or probabilities as (texts, questions) answer numbers, -1 where missing."""
        if self.exclusive:
            return np.where(np.isnan(scores[:, :1]), -1, scores.argmax(axis=1)[:, None])
        return np.where(np.isnan(scores), -1, scores >= 0.5)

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
        return probabilities >= 0.5

    def centre(self, logits: np.ndarray) -> np.ndarray:
        """Remove the shift that softmax ignores. Log-odds have no such freedom."""
        return logits - logits.mean(axis=-1, keepdims=True) if self.exclusive else logits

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
