"""A frozen sentence encoder that is stored with the model that reads it."""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import srsly
from thinc.api import Model, deserialize_attr, serialize_attr

from ..errors import check_format
from . import huggingface
from .features import cached_features
from .runner import Runner, summed
from .vectors import unit

FORMAT = 2
# The encoders of the E5 family were trained with this before each text.
E5_PREFIX, E5_NAME = "query: ", re.compile(r"\be5[-_]", re.IGNORECASE)
# Sentence encoders are trained on passages no longer than this. The TextCNN reads the rest.
MAX_PIECES = 256

# The components of a pipeline share one copy in memory.
_loaded: "WeakValueDictionary[bytes, SentenceEncoder]" = WeakValueDictionary()


class SentenceEncoder:
    """A unit vector for each text: the mean of its word pieces' last states."""

    def __init__(self, data: bytes = b"") -> None:
        self.data = data
        self.digest = hashlib.sha1(data, usedforsecurity=False).digest()

    @classmethod
    def from_bytes(cls, data: bytes) -> "SentenceEncoder":
        encoder = cls(data)
        return _loaded.setdefault(encoder.digest, encoder)

    def __reduce__(self) -> tuple[Any, ...]:
        return SentenceEncoder.from_bytes, (self.data,)

    def __bool__(self) -> bool:
        return bool(self.data)

    @cached_property
    def _opened(self) -> tuple[Runner, str]:
        """The network, and what it reads before each text. Format 1 was trained with nothing."""
        stored: Any = srsly.msgpack_loads(self.data)
        check_format("sentence encoder", stored, FORMAT)
        network, tokenizer = huggingface.from_files(stored["files"], "AutoModel")
        runner = Runner(network.float(), tokenizer, summed, stored["int8"])
        return runner, stored.get("prefix", "")

    @property
    def width(self) -> int:
        return int(self._opened[0].model.config.hidden_size)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return cached_features(self.digest, texts, self._encode)

    def _encode(self, texts: list[str]) -> np.ndarray:
        runner, prefix = self._opened
        return unit(runner([prefix + text for text in texts], max_length=MAX_PIECES))


@lru_cache(maxsize=1)
def load_encoder(name: str, int8: bool, layers: int | None = None) -> SentenceEncoder:
    """With `layers`, only so many of the first ones are kept."""
    network, tokenizer = huggingface.load_pretrained(name, "AutoModel")
    if layers is not None and layers < network.config.num_hidden_layers:
        network, _ = huggingface.load_pretrained(name, "AutoModel", num_hidden_layers=layers)
    huggingface.check_tokenizer(tokenizer, name)
    files = huggingface.to_files(network, tokenizer)
    prefix = E5_PREFIX if E5_NAME.search(name) else ""
    stored = {"format": FORMAT, "files": files, "int8": int8, "prefix": prefix}
    return SentenceEncoder.from_bytes(srsly.msgpack_dumps(stored))


@serialize_attr.register(SentenceEncoder)
def _serialize(_: SentenceEncoder, value: SentenceEncoder, name: str, model: Model) -> bytes:
    return value.data


@deserialize_attr.register(SentenceEncoder)
def _deserialize(_: SentenceEncoder, value: bytes, name: str, model: Model) -> SentenceEncoder:
    return SentenceEncoder.from_bytes(value)
