"""What words mean, as vectors."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ..errors import DebiasError
from ..models import huggingface
from ..models.encoder import E5_PREFIX
from ..models.features import cached_features
from ..models.runner import Runner, summed
from ..models.vectors import unit
from ..progress import progress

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
        self.name = name
        model, tokenizer = huggingface.load_pretrained(name, "AutoModel")
        self._runner = Runner(model.float(), tokenizer, summed)

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """A unit vector for each word or phrase."""
        if not len(words):
            return np.zeros((0, self._runner.model.config.hidden_size), "f")
        return cached_features(self.name.encode(), words, self._encode)

    def _encode(self, words: list[str]) -> np.ndarray:
        texts = [E5_PREFIX + word for word in words]
        parts = []
        with progress(None, "Reading words", len(texts), "word") as bar:
            for start in range(0, len(texts), STEP):
                parts.append(self._runner(texts[start : start + STEP], max_length=MAX_PIECES))
                bar.update(len(parts[-1]))
        return unit(np.concatenate(parts))

    @cached_property
    def known(self) -> dict[str, int]:
        """The whole words in its own vocabulary, about from common to rare, with their rows."""
        pieces = sorted(self._runner.tokenizer.get_vocab().items(), key=lambda item: item[1])
        return {w: row for w, row in pieces if len(w) > 2 and w.isalpha() and w.isascii()}

    def input_vectors(self, words: Sequence[str]) -> np.ndarray:
        """Rough vectors of known words, which cost nothing."""
        table: Any = self._runner.model.get_input_embeddings().weight.detach().cpu().numpy()
        return unit(table[[self.known[word] for word in words]])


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
