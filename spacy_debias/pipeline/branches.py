"""Sets up the two networks of a `debiased_textcat`."""

from typing import Any, NoReturn

import srsly
from spacy import registry
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model

from ..adapters.base import Adapter
from ..adapters.components import listeners, model_of
from ..correction.methods import INVARIANT
from ..correction.warm_start import copy_weights
from ..errors import DebiasError
from ..models.counts import build_mention_counts
from ..models.pretrained import offer_vectors
from ..models.transformer import share_frozen_encoders
from ..progress import logger

# Enough for a layer to find out its shapes.
SAMPLE_TEXTS = 10


def hold_branches(branches: list[Model]) -> Model:
    """One model for spaCy's optimizer to walk. Its layers are the branches."""
    if any(listeners(branch) for branch in branches):
        raise DebiasError(
            "A branch reads masked copies of the text, so it cannot listen to a shared "
            "encoder. Give its model one of its own, as spacy_debias.debias() does."
        )
    return Model("branches", _no_forward, layers=branches)


def _no_forward(model: Model, docs: object, is_train: bool) -> NoReturn:
    raise DebiasError("This model only holds the branches. Call the component's predict() instead.")


def complete(holder: Model, nlp: Language, name: str, method: str, exclusive: bool) -> None:
    """Add a stereotype branch if there is none. It is built, since copying a model is unsafe."""
    if len(holder.layers) == 1 and method == INVARIANT:
        holder.layers.append(build_mention_counts(exclusive))
    elif len(holder.layers) == 1:
        config = nlp.config.interpolate()["components"][name]["model"]
        holder.layers.append(registry.resolve({"model": config})["model"])
    if any(branch.attrs.get("multi_label") == exclusive for branch in holder.layers):
        raise DebiasError(
            f"The classifier is {'exclusive' if exclusive else 'multi-label'}, so set "
            f"exclusive_classes = {str(exclusive).lower()} in the models of {name!r}."
        )


def initialize(
    holder: Model, nlp: Language, classifier: Adapter, docs: list[Doc], warm_start: bool
) -> bool:
    """Give both branches weights. Returns whether the text branch got the classifier's."""
    text, stereotype = holder.layers
    offer_vectors(holder, classifier.vectors)
    sample = list(filter(len, docs))[:SAMPLE_TEXTS]
    labels = text.ops.alloc2f(len(sample), len(classifier.labels))
    source = classifier.model if warm_start else None
    copied = source is not None and copy_weights(nlp, source, text)
    if warm_start and not copied:
        logger.warning(
            "The corrected model has another architecture than the classifier, so it starts from "
            "new weights."
        )
    if not copied:
        text.initialize(X=sample, Y=labels)
    stereotype.initialize(X=sample, Y=labels)
    _share_encoders(nlp)
    return copied


def weights(holder: Model) -> list[Any]:
    """Unpacked, so that a large value in them can be stored once for two components."""
    return [srsly.msgpack_loads(branch.to_bytes()) for branch in holder.layers]


def load(holder: Model, nlp: Language, stored: list[Any]) -> None:
    for branch, weights in zip(holder.layers, stored):
        branch.from_bytes(srsly.msgpack_dumps(weights))
    _share_encoders(nlp)


def _share_encoders(nlp: Language) -> None:
    share_frozen_encoders(filter(None, (model_of(pipe) for _, pipe in nlp.components)))
