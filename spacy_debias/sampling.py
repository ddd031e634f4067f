"""Orders and samples texts by a hash of their content, so that no result depends on row order.

Every job puts its examples in this order first. The first n of them are then a random sample, even
if the user's file is sorted by label or alternates between labels.
"""

import hashlib
import heapq
from collections.abc import Callable, Iterable
from typing import TypeVar

from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc
from spacy.training import Example

Item = TypeVar("Item")


def content_hash(content: object) -> bytes:
    data = content if isinstance(content, bytes) else str(content).encode("utf8", "surrogatepass")
    return hashlib.blake2b(data, digest_size=8).digest()


def doc_key(doc: Doc, labels: object) -> bytes:
    """Copies of a text sort next to each other, and their labels break the tie."""
    return content_hash(doc.to_array([ORTH, SPACY]).tobytes()) + content_hash(labels)


def example_key(example: Example) -> bytes:
    return doc_key(example.predicted, example.reference.cats)


def sample(
    items: Iterable[Item], count: int, key: Callable[[Item], bytes] = content_hash
) -> list[Item]:
    """The first `count` items in hash order. Only that many are in memory at a time."""
    return heapq.nsmallest(count, items, key=key)
