"""What frozen encoders made of recent texts, so that each distinct text is encoded once."""

import hashlib
import threading
from collections.abc import Callable, Sequence

import numpy as np
from cachetools import LRUCache

# Over 100,000 texts for any usual encoder.
CACHE_BYTES = 400 * 2**20

_features: LRUCache[bytes, np.ndarray] = LRUCache(CACHE_BYTES, lambda row: row.nbytes)
_lock = threading.Lock()


def cached_features(
    encoder: bytes, texts: Sequence[str], encode: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """A row per text. `encoder` is a digest that tells one encoder from another."""
    keys = [
        hashlib.blake2b(text.encode("utf8", "ignore"), key=encoder, digest_size=16).digest()
        for text in texts
    ]
    with _lock:
        found = {key: _features[key] for key in keys if key in _features}
    if new := {key: text for key, text in zip(keys, texts) if key not in found}:
        rows = {key: row.copy() for key, row in zip(new, encode(list(new.values())))}
        found |= rows
        with _lock:
            _features.update(rows)
    return np.stack([found[key] for key in keys])
