"""Counts a classifier's calls, never repeats one, and keeps to a budget."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real

import numpy as np

from ..data.records import Record
from ..errors import DebiasError
from ..models.tokens import Tokens
from ..models.vectors import WordVectors
from .answers import text_key
from .base import PROBES, Adapter, is_constant
from .calling import REFUSED, Caller


class Metered(Adapter):
    """A call is one text that reaches the model. `limit` is the most that may be made.

    An answer from the `caller`'s cache counts too, so that a resumed run takes the same course.
    """

    def __init__(
        self, inner: Adapter, limit: int | None = None, caller: Caller | None = None
    ) -> None:
        self.inner, self.limit, self.caller = inner, limit, caller or Caller()
        self.task, self.name, self.model = inner.task, inner.name, inner.model
        self.mask, self.has_mask, self.costly = inner.mask, inner.has_mask, inner.costly
        self._known = {text_key(text): scores for text, scores in inner.probed().items()}
        self.calls = len(self._known)

    @property
    def vectors(self) -> WordVectors | None:
        return self.inner.vectors

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None:
        return self.inner.as_corrected(texts)

    def as_input(self, record: Record) -> Record:
        return self.inner.as_input(record)

    def probe(self) -> None:
        """Make the calls by which a pipeline knows its classifier, before a budget is shared."""
        self(PROBES)

    @property
    def calls_left(self) -> float:
        return np.inf if self.limit is None else self.limit - self.calls

    @property
    def is_constant(self) -> bool:
        """Whether every text so far got the same scores."""
        return is_constant(self, list(self._known.values()))

    @contextmanager
    def spending(self, share: float) -> Iterator[None]:
        """In this block, only a share of the calls that are left may be made."""
        limit = self.limit
        if limit is not None:
            self.limit = self.calls + int(share * self.calls_left)
        try:
            yield
        finally:
            self.limit = limit

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self._scores(texts, lambda new: self.inner([texts[i] for i in new]))

    def logits(self, tokens: Tokens) -> np.ndarray:
        # Most models take strings. Calling them directly caches their exact scores, which a round
        # trip through logits would clip.
        if type(self.inner).logits is Adapter.logits:
            return self.task.logits(self(self.inner.render(tokens)))

        def score(new: list[int]) -> np.ndarray:
            return self.task.probabilities(self.inner.logits(tokens.take(new)))

        return self.task.logits(self._scores(self.inner.render(tokens), score))

    def _scores(self, texts: Sequence[str], score: Callable[[list[int]], np.ndarray]) -> np.ndarray:
        keys = list(map(text_key, texts))
        new = list({key: i for i, key in enumerate(keys) if key not in self._known}.values())
        if len(new) > self.calls_left:
            raise DebiasError(
                f"This needs more than {self.limit:,} model calls. Raise `max_calls`, or give "
                "fewer texts."
            )
        self.calls += len(new)
        answers = self.caller(
            [texts[i] for i in new], lambda places: list(score([new[i] for i in places]))
        )
        # A text that the model refused is for no label more than for another.
        undecided = self.task.probabilities(np.zeros(len(self.labels)))
        answers = [undecided if answer is REFUSED else answer for answer in answers]
        self._known.update(zip((keys[i] for i in new), answers))
        return np.array([self._known[key] for key in keys]).reshape(-1, len(self.labels))


def check_limit(limit: int | None) -> None:
    if limit is not None and not (isinstance(limit, Real) and len(PROBES) <= limit):
        raise DebiasError(f"`max_calls` is {limit!r}. Give {len(PROBES)} or more.")
