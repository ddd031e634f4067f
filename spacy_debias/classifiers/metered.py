"""Counts a classifier's calls, never repeats one, and keeps to a budget."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ..errors import DebiasError
from ..models.tokens import Tokens, batches_by_size
from ..models.vectors import WordVectors
from .base import PROBES, Adapter

BATCH_CHARACTERS = 200_000


class Metered(Adapter):
    """A call is one text that reaches the model. `limit` is the most that may be made."""

    def __init__(self, inner: Adapter, limit: int | None = None) -> None:
        if limit is not None and limit < 1:
            raise DebiasError(f"`max_calls` is {limit}. Give 1 or more.")
        self.inner, self.limit = inner, limit
        self.task, self.name, self.model = inner.task, inner.name, inner.model
        self.mask, self.has_mask, self.costly = inner.mask, inner.has_mask, inner.costly
        self._known = {_key(text): scores for text, scores in inner.probed().items()}
        self.calls = len(self._known)

    @property
    def vectors(self) -> WordVectors | None:
        return self.inner.vectors

    def probe(self) -> None:
        """Make the calls by which a pipeline knows its classifier, before a budget is shared."""
        self(PROBES)

    @property
    def calls_left(self) -> float:
        return np.inf if self.limit is None else self.limit - self.calls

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
        def score(new: list[int]) -> np.ndarray:
            return self.task.probabilities(self.inner.logits(tokens.take(new)))

        return self.task.logits(self._scores(self.inner.render(tokens), score))

    def _scores(self, texts: Sequence[str], score: Callable[[list[int]], np.ndarray]) -> np.ndarray:
        keys = list(map(_key, texts))
        new = list({key: i for i, key in enumerate(keys) if key not in self._known}.values())
        if len(new) > self.calls_left:
            raise DebiasError(
                f"This needs more than {self.limit:,} model calls. Raise `max_calls`, or give "
                "fewer texts."
            )
        self.calls += len(new)
        for batch in batches_by_size([texts[i] for i in new], size=BATCH_CHARACTERS):
            own, new = new[: len(batch)], new[len(batch) :]
            self._known.update(zip((keys[i] for i in own), score(own)))
        return np.array([self._known[key] for key in keys]).reshape(-1, len(self.labels))


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf8", "surrogatepass"), digest_size=16).digest()
