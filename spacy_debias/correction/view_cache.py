"""Keeps what a branch reads of each training Doc, which is the same in every epoch."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc

from ..models.tokens import Tokens

Views = tuple[Tokens, ...]


class ViewCache:
    """An entry goes with its Doc, so a streamed corpus costs no memory."""

    def __init__(self) -> None:
        self._known: WeakKeyDictionary[Doc, list[np.ndarray]] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[type, tuple]:
        return ViewCache, ()

    def __call__(self, docs: Sequence[Doc], read: Callable[[list[Doc]], Views]) -> Views:
        """What `read` gives for these Docs. Only new ones are handed to it."""
        if new := [doc for doc in docs if doc not in self._known]:
            parts = [view.split(view.array) for view in read(new)]
            self._known.update(zip(new, map(list, zip(*parts))))
        return tuple(
            Tokens(docs[0].vocab, np.concatenate(arrays), np.array(list(map(len, arrays))))
            for arrays in zip(*map(self._known.__getitem__, docs))
        )
