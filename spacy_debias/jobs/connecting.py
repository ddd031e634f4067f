"""Opens a model for an audit, with its batches, its retries and its cache."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language

from ..adapters.answers import Answers, cache_name
from ..adapters.base import Adapter, Opening
from ..adapters.calling import Caller
from ..adapters.components import deciding_classifier, is_third_party
from ..adapters.function import FunctionClassifier
from ..adapters.function_export import CorrectedFunction
from ..adapters.loading import adapter_for, open_model
from ..adapters.metered import check_limit
from ..adapters.spacy_pipeline import classifier_of
from ..adapters.weights import FUNCTIONS_CHANGE, UnknownWeights, weights_hash
from ..errors import DebiasError, check_count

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
    opening = Opening(label_names, int8, caller, labels_suffice=True)
    if calling.cache is None:
        yield Connection(open_model(model, opening), caller)
        return
    # Opening a function calls it, and those calls are cached too. Other models are opened first.
    opened = None if adapter_for(model) is FunctionClassifier else open_model(model, opening)
    model_id = model_id or _identify(model if opened is None else opened, textcat)
    with closing(Answers(calling.cache, cache_name(model_id, int8, textcat))) as caller.stored:
        yield Connection(open_model(model, opening) if opened is None else opened, caller)


def _identify(model: Any, textcat: str | None) -> str:
    """A hash of its weights."""
    try:
        if isinstance(model, Language):
            classifier = classifier_of(model, deciding_classifier(model, textcat))
            return weights_hash([classifier.weights(), _tokenizer_rules(model)])
        if not isinstance(model, Adapter | CorrectedFunction):
            raise UnknownWeights(FUNCTIONS_CHANGE)
        return weights_hash(model.weights())
    except UnknownWeights as error:
        raise DebiasError(
            f"The `cache` cannot tell this model from another, since {error}. Give `model_id` (or "
            "`baseline_id` for a baseline) a name that changes with the model, such as its version."
        ) from None


def _tokenizer_rules(nlp: Language) -> Any:
    if is_third_party(nlp.tokenizer):
        raise UnknownWeights("its tokenizer is custom code")
    return nlp.lang, nlp.tokenizer.to_bytes(exclude=["vocab"])  # type: ignore[union-attr]
