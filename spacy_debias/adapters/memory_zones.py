"""Keeps an exported model from growing with every new word that it meets."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.vocab import Vocab

if TYPE_CHECKING:
    from ..correction.corrector import CorrectedModel


# A tokenizer caches nothing inside a memory zone, so it first keeps this many strings. They cost
# about 15 MB, and soon include the common words.
KEPT_STRINGS = 30_000


class _Copy(NamedTuple):
    model: CorrectedModel
    vocab: Vocab
    limit: float


class Zones:
    """Lends the model for one call, inside spaCy's `memory_zone`.

    A zone frees the words of every Doc that any thread made in it. So each call that runs at the
    same time has a tokenizer of its own, and none has that of the user's pipeline.
    """

    def __init__(self, model: CorrectedModel) -> None:
        self._model = model
        self._idle: list[_Copy] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Zones, (self._model,)

    @contextmanager
    def __call__(self) -> Iterator[CorrectedModel]:
        try:
            lent = self._idle.pop()
        except IndexError:
            lent = self._copy()
        try:
            with (
                lent.vocab.memory_zone() if len(lent.vocab.strings) > lent.limit else nullcontext()
            ):
                yield lent.model
        finally:
            self._idle.append(lent)

    def _copy(self) -> _Copy:
        shared = self._model.make_doc("").vocab
        try:
            model = replace(self._model, make_doc=deepcopy(self._model.make_doc))
        except TypeError:
            model = self._model
        # A user's own tokenizer may refuse to be copied, or hold on to the first vocabulary.
        vocab = model.make_doc("").vocab
        if vocab is shared:
            return _Copy(model, vocab, float("inf"))
        return _Copy(model, vocab, len(vocab.strings) + KEPT_STRINGS)

    def scores(self, texts: list[str]) -> Any:
        with self() as model:
            return model(texts)

    def as_corrected(self, texts: Any) -> list[str]:
        with self() as model:
            return model.as_corrected(texts)
