"""A transformer classifier, frozen as in the paper or fine-tuned, on spacy-transformers."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from spacy import registry
from thinc.api import Linear, Model, chain, torch2xp, xp2torch

from ..errors import DebiasError
from .features import cached_features
from .head import build_classifier
from .huggingface import check_tokenizer, quietly
from .runner import padded
from .tokens import Tokens
from .torch_support import length_groups, limit_threads_after_fork

# What BERT and most encoders since can read.
USUAL_WINDOW = 512


@registry.architectures("spacy_debias.Transformer.v1")
def build_transformer(
    exclusive_classes: bool = True,
    name: str = "roberta-base",
    frozen: bool = True,
    hidden: int = 100,
    nO: int | None = None,
) -> Model:
    """The mean of all word-piece states, then a tanh layer. Long texts take several windows."""
    try:
        from spacy_transformers.layers import TransformerModel
        from spacy_transformers.span_getters import get_doc_spans
    except ImportError:
        raise DebiasError(
            "Transformer backbones need spacy-transformers: pip install spacy-transformers"
        ) from None
    limit_threads_after_fork()
    encoder: Model = Model(
        "encode_and_pool",
        _forward,
        init=_init,
        layers=[TransformerModel(name, get_doc_spans, {"use_fast": True}, {})],
        dims={"nO": None},
        attrs={"frozen": frozen},
    )
    features: Model = chain(encoder, Linear(nO=hidden), Model("tanh", _tanh, dims={"nO": hidden}))
    return build_classifier("spacy_debias.transformer", features, exclusive_classes, nO)


def _tanh(layer: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    outputs = layer.ops.xp.tanh(inputs)
    return outputs, lambda d_outputs: d_outputs * (1 - outputs**2)


def _init(layer: Model, X: Any = None, Y: Any = None) -> None:
    encoder = layer.layers[0]
    try:
        with quietly():
            encoder.initialize()
    except (OSError, ValueError) as error:
        raise DebiasError(
            f"Cannot load the encoder {encoder.attrs['name']!r}: {str(error).splitlines()[0]} "
            "Name a Hugging Face model or a local model folder."
        ) from None
    check_tokenizer(encoder.tokenizer, encoder.attrs["name"])  # type: ignore[attr-defined]
    # A checkpoint may be stored in half precision, which Thinc's optimizer cannot train.
    encoder.transformer.float()  # type: ignore[attr-defined]
    layer.set_dim("nO", encoder.get_dim("nO"))


def _windows(encoder: Any, texts: list[str]) -> tuple[list[list[int]], np.ndarray]:
    """The word pieces of each window, and the text that it belongs to."""
    # XLNet states -1, for no limit. Two positions are left free, since RoBERTa reserves them.
    stated = getattr(encoder.transformer.config, "max_position_embeddings", 0)
    positions = stated - 2 if stated > 0 else USUAL_WINDOW
    tokenizer = encoder.tokenizer
    # Whatever the tokenizer puts around one word goes around each window.
    sample = tokenizer("a", return_special_tokens_mask=True)
    inner = np.flatnonzero(np.array(sample["special_tokens_mask"]) == 0)
    before, after = sample["input_ids"][: inner[0]], sample["input_ids"][inner[-1] + 1 :]
    room = min(tokenizer.model_max_length, positions) - len(before) - len(after)
    windows, owners = [], []
    pieces = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
    for owner, ids in enumerate(pieces):
        for start in range(0, max(len(ids), 1), room):
            windows.append(before + ids[start : start + room] + after)
            owners.append(owner)
    return windows, np.array(owners)


def _encode(layer: Model, texts: list[str], is_train: bool) -> tuple[Any, Callable]:
    from spacy_transformers.data_classes import WordpieceBatch
    from transformers.utils.generic import ModelOutput

    ops: Any = layer.ops
    encoder: Any = layer.layers[0]
    windows, owners = _windows(encoder, texts)
    lengths = np.array([len(window) for window in windows])
    totals = np.bincount(owners, lengths)
    pooled = ops.alloc2f(len(texts), layer.get_dim("nO"))
    callbacks = []
    # Gradients must pass through Thinc's wrapper, so this cannot use the Runner.
    for group in length_groups(np.maximum(lengths, 1)):
        ids, real = padded([windows[i] for i in group], encoder.tokenizer.pad_token_id)
        batch = WordpieceBatch([], ids, real.astype("f"), lengths[group].tolist(), None)
        output, callback = encoder.layers[0](batch, is_train)
        shares = ops.asarray((real / totals[owners[group], None]).astype("f"))[:, :, None]
        states = torch2xp(output.last_hidden_state.detach().float(), ops=ops)
        group_owners = ops.asarray1i(owners[group])
        ops.scatter_add(pooled, group_owners, (states * shares).sum(axis=1))
        callbacks.append((callback, group_owners, shares))

    def backprop(d_pooled: Any) -> list:
        for callback, texts, shares in callbacks:
            callback(ModelOutput(last_hidden_state=xp2torch(d_pooled[texts][:, None] * shares)))
        return []

    return pooled, backprop


def _identity(layer: Model) -> bytes:
    encoder: Any = layer.layers[0]
    # The pooler is not used, and is random where a checkpoint has none.
    weights = [w for name, w in encoder.transformer.named_parameters() if "pooler" not in name]
    sample = b"".join(w.detach().flatten()[:4].float().cpu().numpy().tobytes() for w in weights)
    return hashlib.blake2b(sample).digest()


def share_frozen_encoders(models: Iterable[Model]) -> None:
    """Let layers that hold equal frozen encoders hold one."""
    first: dict[bytes, Model] = {}
    for layer in [node for model in models for node in model.walk()]:
        if layer.name == "encode_and_pool" and layer.attrs["frozen"] and layer.has_dim("nO"):
            layer.layers[0] = first.setdefault(_identity(layer), layer.layers[0])


def _frozen_features(layer: Model, texts: list[str]) -> np.ndarray:
    def encode(new: list[str]) -> np.ndarray:
        return layer.ops.to_numpy(_encode(layer, new, is_train=False)[0])

    return cached_features(_identity(layer), texts, encode)


def _forward(layer: Model, docs: Any, is_train: bool) -> tuple[Any, Callable]:
    texts = Tokens.of(docs).signs_as_words().texts()
    if layer.attrs["frozen"]:
        features: Any = _frozen_features(layer, texts)
        return layer.ops.asarray(features), lambda d_pooled: []
    return _encode(layer, texts, is_train)
