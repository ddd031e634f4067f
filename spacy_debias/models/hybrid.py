"""A frozen sentence encoder beside a TextCNN. One reads the sentence, the other single words."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy import registry
from thinc.api import Linear, Model, Relu, chain

from ..errors import check_count
from .encoder import SentenceEncoder, load_encoder
from .head import with_activation
from .textcnn import build_textcnn
from .tokens import MASK, Tokens
from .vectors import DEFAULT_VECTORS

# The length of the encoder's vectors. Its head then learns as fast as the TextCNN does.
SCALE = 10.0
# On hate speech, a linear model does as well without the last two of this encoder's layers.
USUAL_LAYERS = {"intfloat/e5-small-v2": 10}


@registry.architectures("spacy_debias.Hybrid.v1")
def build_hybrid(
    exclusive_classes: bool = True,
    name: str = DEFAULT_VECTORS,
    int8: bool = False,
    hidden: int = 256,
    vectors: str = DEFAULT_VECTORS,
    widths: Sequence[int] = (1, 2, 3, 4, 5),
    filters: int = 100,
    nO: int | None = None,
    layers: int | None = None,
) -> Model:
    """The mean of two models' logits: a TextCNN, and a ReLU layer on the encoder `name`.

    `layers` is how many of the encoder's are run. By default all are, but for `USUAL_LAYERS`.
    """
    if (layers := USUAL_LAYERS.get(name) if layers is None else layers) is not None:
        check_count("layers", layers, 1)
    attrs = {"name": name, "int8": int8, "layers": layers, "encoder": SentenceEncoder()}
    encoder: Model = Model("encode", _encode, init=_init_encoder, dims={"nO": None}, attrs=attrs)
    words = build_textcnn(exclusive_classes, vectors, widths, filters)
    both: list[Model] = [words, chain(encoder, Relu(hidden, dropout=0.0), Linear())]
    logits: Model = Model("either_or_both", _combine, layers=both)
    return with_activation("spacy_debias.hybrid", logits, _init, exclusive_classes, nO)


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    if Y is not None and not model.has_dim("nO"):
        model.set_dim("nO", Y.shape[1])
    words, sentence = model.get_ref("logits").layers
    encoder, hidden, output = sentence.layers
    labels = model.ops.alloc2f(1, model.get_dim("nO"))
    words.initialize(X, labels)
    features = model.ops.alloc2f(1, encoder.initialize().get_dim("nO"))
    output.initialize(hidden.initialize(features).predict(features), labels)


def _init_encoder(layer: Model, X: Any = None, Y: Any = None) -> None:
    if not layer.attrs["encoder"]:
        layer.attrs["encoder"] = load_encoder(*map(layer.attrs.get, ("name", "int8", "layers")))
    layer.set_dim("nO", layer.attrs["encoder"].width)


def _encode(layer: Model, tokens: Tokens, is_train: bool) -> tuple[Any, Callable]:
    read = tokens.signs_as_words().without(
        tokens.orths == np.uint64(tokens.vocab.strings.add(MASK))
    )
    features = layer.attrs["encoder"]([text.strip() for text in read.texts()])
    return layer.ops.asarray(features * np.float32(SCALE)), lambda d_features: []


def _combine(layer: Model, docs: Any, is_train: bool) -> tuple[Any, Callable]:
    """In training each text goes to one of the two, or the faster learner would do all the work."""
    tokens = Tokens.of(docs)
    words, backprop_words = layer.layers[0].get_ref("logits")(tokens, is_train)
    sentence, backprop_sentence = layer.layers[1](tokens, is_train)
    share: Any = 0.5
    if is_train:
        drawn: Any = np.random.random((len(tokens), 1)) < 0.5
        share = layer.ops.asarray2f(drawn)

    def backprop(d_logits: Any) -> list:
        backprop_words(d_logits * share)
        backprop_sentence(d_logits * (1 - share))
        return []

    return words * share + sentence * (1 - share), backprop
