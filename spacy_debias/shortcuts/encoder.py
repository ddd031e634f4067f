"""What words mean, as vectors."""

from collections.abc import Sequence, Set
from functools import cached_property, lru_cache, partial

import numpy as np

from ..errors import DebiasError
from ..models.bert import Bert
from ..models.encoder import E5_PREFIX
from ..models.features import cached_features
from ..models.vectors import unit
from ..privacy import redact
from ..progress import progress
from .vector_cache import DTYPE, VectorCache

# It tells evidence from chance much better than the encoder of the default word vectors does.
# It needs all its layers: with two thirds of them, "great" and "waste" are suspects in reviews.
ENCODER, LANGUAGE = "intfloat/e5-small-v2", "en"
# Enough for a long signature.
MAX_PIECES = 64
STEP = 1024


class NoEncoder(DebiasError):
    """The encoder is needed, and cannot be loaded."""


class WordEncoder:
    def __init__(self, name: str) -> None:
        self.name, self.model = name, Bert(name, MAX_PIECES)
        # The folder of a downloaded model is named for its revision.
        self._on_disk = VectorCache(f"{name} {self.model.file.parent.name}")

    def __call__(self, words: Sequence[str], rare: Set[str] = frozenset()) -> np.ndarray:
        """A unit vector for each word or phrase. None with a `rare` word is kept on disk."""
        if not len(words):
            return np.zeros((0, self.model.config["hidden_size"]), "f")
        return cached_features(self.name.encode(), words, partial(self._encode, rare=rare))

    def _encode(self, words: list[str], rare: Set[str]) -> np.ndarray:
        vectors = self._on_disk.get(words)
        new = sorted((word for word in words if word not in vectors), key=len)
        with progress(None, "Reading words", len(new), "word") as bar:
            for batch in (new[start : start + STEP] for start in range(0, len(new), STEP)):
                # They are rounded as the cache rounds them, or a second run would differ.
                computed = unit(self.model([E5_PREFIX + word for word in batch])).astype(DTYPE)
                vectors.update(zip(batch, computed))
                self._on_disk.put({w: vectors[w] for w in batch if self._is_public(w, rare)})
                bar.update(len(batch))
        return np.array([vectors[word] for word in words], "f")

    def _is_public(self, text: str, rare: Set[str]) -> bool:
        """A word of the encoder's own vocabulary is no secret, however rare it is in the data."""
        return redact(text) == text and all(
            word in self.known or word not in rare for word in text.split()
        )

    @cached_property
    def known(self) -> dict[str, int]:
        """The whole words in its own vocabulary, about from common to rare, with their rows."""
        pieces = sorted(self.model.tokenizer.get_vocab().items(), key=lambda item: item[1])
        return {w: row for w, row in pieces if len(w) > 2 and w.isalpha() and w.isascii()}

    def input_vectors(self, words: Sequence[str]) -> np.ndarray:
        """Rough vectors of known words, which cost nothing."""
        return unit(self.model.piece_vectors[[self.known[word] for word in words]])


@lru_cache(maxsize=1)
def load_word_encoder() -> WordEncoder:
    try:
        return WordEncoder(ENCODER)
    except DebiasError as error:
        raise NoEncoder(
            f"Finding shortcuts takes the encoder {ENCODER}, which is not in the Hugging Face "
            "cache and cannot be downloaded. Run once with a connection, list the shortcuts in "
            "`shortcuts`, or leave them in with `shortcuts=False`."
        ) from error
