"""Opens a model for an audit, with its batches, its retries and its cache."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language

from ..classifiers.answers import stored_answers
from ..classifiers.base import Adapter, Opening
from ..classifiers.calling import Caller
from ..classifiers.huggingface import HuggingFaceClassifier
from ..classifiers.loading import open_model
from ..classifiers.metered import check_limit
from ..errors import check_count

# An interruption loses the batch that is under way, so with a cache a batch is small.
CACHED_BATCH = 32


@dataclass(frozen=True)
class Calling:
    """How the user wants their models called. These are `audit`'s arguments of the same names."""

    max_calls: int | None = None
    batch_size: int | None = None
    retries: int = 0
    cache: Path | None = None

    def __post_init__(self) -> None:
        check_limit(self.max_calls)
        if self.batch_size is not None:
            check_count("batch_size", self.batch_size, 1)
        check_count("retries", self.retries, 0)


class Connection(NamedTuple):
    model: Language | Adapter
    caller: Caller


@contextmanager
def connect(
    model: Any,
    model_id: str | None,
    calling: Calling,
    label_names: Sequence[Any] | None,
    int8: bool,
    textcat: str | None,
) -> Iterator[Connection]:
    """`model` is loaded, unless it is a name on the Hugging Face hub."""
    caller = Caller(
        calling.batch_size or (CACHED_BATCH if calling.cache else None), calling.retries
    )
    opening, known_by = Opening(label_names, int8, caller, labels_suffice=True), model
    if isinstance(model, str):
        # The weights behind a name may change, so it is they that count.
        model, opening = HuggingFaceClassifier.open(model, opening), Opening()
        known_by = model.network, model.tokenizer
    with ExitStack() as stack:
        if calling.cache is not None:
            options = {"int8": int8, "textcat": textcat}
            stored = stored_answers(calling.cache, known_by, model_id, options)
            caller.stored = stack.enter_context(stored)
        yield Connection(open_model(model, opening), caller)
