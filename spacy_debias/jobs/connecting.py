"""Opens a model for an audit, with its batches, its retries and its cache."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language

from ..adapters.answers import Answers, cache_name
from ..adapters.base import Adapter, ModelOptions
from ..adapters.calling import Caller
from ..adapters.components import deciding_classifier, is_third_party
from ..adapters.function import FunctionClassifier
from ..adapters.function_export import CorrectedFunction
from ..adapters.labelling import LabelClassifier
from ..adapters.loading import adapter_for, open_model
from ..adapters.remote import distributed
from ..adapters.spacy_pipeline import classifier_of
from ..adapters.weights import FUNCTIONS_CHANGE, UnknownWeights, weights_hash
from ..checks.base import check_same_labels
from ..data.labels import label_key
from ..data.records import Record
from ..errors import DebiasError
from ..workers import Workers
from .wrapping import WrappedModel, wrap

# An interruption loses the batch that is under way, so with a cache a batch is small.
CACHED_BATCH = 32


class Connection(NamedTuple):
    """An opened model, and the `Caller` that counts and caches its calls."""

    model: Language | Adapter
    caller: Caller


@contextmanager
def connect(
    model: Any, opening: ModelOptions, cache: Path | None, model_id: str | None, textcat: str | None
) -> Iterator[Connection]:
    """`model` is loaded, unless it is a name on the Hugging Face hub."""
    caller = opening.caller or Caller()
    if cache is None:
        yield Connection(open_model(model, opening), caller)
        return
    caller.batch_size = caller.batch_size or CACHED_BATCH
    # Opening a function calls it, and those calls are cached too. Other models are opened first.
    opened = None if adapter_for(model) is FunctionClassifier else open_model(model, opening)
    model_id = model_id or _identify(model if opened is None else opened, textcat)
    with closing(Answers(cache, cache_name(model_id, opening.int8, textcat))) as caller.stored:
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


def expect_labels(
    connections: Sequence[Connection], records: Sequence[Record], positive_label: Any
) -> None:
    """Tell each model that gives labels, and no scores, which ones the data has."""
    labels = sorted({label for record in records for label in record.cats})
    for model in label_only_models(connections):
        # As for any model, 0 and 1 may be the places of labels that the user has listed.
        by_place = model.is_closed and all(map(str.isdigit, labels))
        shared = {*map(label_key, labels)} & {*map(label_key, model.known_labels)}
        if len(labels) > 1 and not (shared or by_place):
            raise DebiasError(
                f"{model.name} gives labels such as {model.known_labels[0]!r:.80}, and the data "
                f"has {labels[:20]}. Let it return the data's labels, or list its own in "
                "`label_names`."
            )
        model.expect(labels + [str(positive_label)] * (positive_label is not None))


def label_only_models(connections: Sequence[Connection]) -> list[LabelClassifier]:
    return [model for model, _ in connections if isinstance(model, LabelClassifier)]


def wrap_all(
    connections: Sequence[Connection],
    records: Sequence[Record],
    lang: str,
    textcat: str | None,
    max_calls: int | None,
) -> list[WrappedModel]:
    """Wrap each version of a model. One that gives only labels takes those of the other too."""
    label_only = label_only_models(connections)

    def wrapped(model: Language | Adapter, caller: Caller) -> WrappedModel:
        return wrap(
            model,
            records,
            lang=None if isinstance(model, Language) else lang,
            textcat=textcat,
            max_calls=max_calls,
            # Such a model has its caller already.
            caller=Caller() if model in label_only else caller,
        )

    scoring = {i: wrapped(*pair) for i, pair in enumerate(connections) if pair[0] not in label_only}
    labels = [label for version in scoring.values() for label in version.classifier.labels]
    labels += [label for model in label_only for label in model.known_labels]
    for model in label_only:
        model.expect(labels)
    versions = [scoring.get(i) or wrapped(*pair) for i, pair in enumerate(connections)]
    check_same_labels(version.classifier for version in versions)
    return versions


@contextmanager
def on_workers(versions: Sequence[WrappedModel], workers: Workers) -> Iterator[None]:
    """In this block, the models' calls are made by the workers, if there are several."""
    with ExitStack() as stack:
        for version in versions if workers.are_several else ():
            remote = distributed(version.nlp, version.name, workers)
            version.classifier.inner = stack.enter_context(remote)
        yield
