"""Reads a vector table from a Hugging Face encoder or a spaCy pipeline."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from thinc.api import Model

from ..errors import DebiasError
from .vectors import DEFAULT_VECTORS, MULTILINGUAL_VECTORS, WordVectors

EMBEDDING_NAMES = (
    "word_embeddings.weight",
    "embed_tokens.weight",
    "tok_embeddings.weight",
    "wte.weight",
    "shared.weight",
)


def default_vectors(lang: str) -> str:
    return DEFAULT_VECTORS if lang == "en" else MULTILINGUAL_VECTORS


def default_encoder(lang: str, english: str) -> str:
    return english if lang == "en" else MULTILINGUAL_VECTORS


@lru_cache(maxsize=2)
def load_vectors(name: str) -> WordVectors:
    """`name` is a spaCy package or folder, or a Hugging Face model name or folder."""
    if (Path(name) / "config.cfg").exists() or ("/" not in name and spacy.util.is_package(name)):
        return _from_pipeline(name)
    table = _embedding_table(name)
    tokenizer = _tokenizer(name)
    spec = tokenizer.to_str()
    special = [token["id"] for token in json.loads(spec)["added_tokens"] if token["special"]]
    # A bare word-start marker says nothing about the word that it precedes.
    special += [i for i in map(tokenizer.token_to_id, ("▁", "Ġ")) if i is not None]
    return WordVectors.from_table(name, table, tokenizer=spec, special=special)


def init_vectors(layer: Model) -> WordVectors:
    """Give a layer the vectors that its `source` attribute names, unless it holds some."""
    if not layer.attrs["vectors"].width:
        layer.attrs["vectors"] = load_vectors(layer.attrs["source"])
    return layer.attrs["vectors"]


def offer_vectors(model: Model, vectors: WordVectors | None) -> None:
    """Give vectors that are at hand to the layers that name them, so that none is fetched again."""
    for layer in model.walk():
        if vectors is not None and layer.attrs.get("source") == vectors.name:
            layer.attrs["vectors"] = vectors


def _from_pipeline(name: str) -> WordVectors:
    vectors: Any = spacy.load(name).vocab.vectors
    if getattr(vectors, "mode", None) != "default" or not vectors.size:
        raise DebiasError(
            f"The pipeline {name!r} has no word vector table (floret vectors are not supported). "
            "Name a pipeline that has one, such as en_core_web_lg, or a Hugging Face encoder."
        )
    keys = np.array(list(vectors.key2row), "uint64")
    rows = np.array(list(vectors.key2row.values()), "int32")
    table = vectors.data.get() if hasattr(vectors.data, "get") else vectors.data
    return WordVectors.from_table(name, table, keys=keys, rows=rows)


def model_file(name: str, *filenames: str) -> Path:
    """The first of the files that the model has, from a folder, the local cache or the hub."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cause = "the folder has none"
    for filename in filenames:
        if Path(name).is_dir():
            if (Path(name) / filename).exists():
                return Path(name) / filename
            continue
        try:
            cached = try_to_load_from_cache(name, filename)
            return Path(cached if isinstance(cached, str) else hf_hub_download(name, filename))
        except Exception as error:  # The hub client raises many unrelated types.
            cause = type(error).__name__
    raise DebiasError(
        f"Cannot get {' or '.join(filenames)} for the vectors {name!r} ({cause}). Check the name "
        "and the connection, or name a local model folder or an installed spaCy pipeline."
    )


def _embedding_table(name: str) -> np.ndarray:
    import torch
    from safetensors.torch import load_file

    path = model_file(name, "model.safetensors", "pytorch_model.bin")
    if path.suffix == ".bin":
        weights = torch.load(path, map_location="cpu", weights_only=True)
    else:
        weights = load_file(path)
    for key, tensor in weights.items():
        if key.endswith(EMBEDDING_NAMES):
            return tensor.float().numpy()
    raise DebiasError(f"{name!r} has no word embedding table. Name a text encoder.")


def _tokenizer(name: str) -> Any:
    from tokenizers import BertWordPieceTokenizer, Tokenizer, pre_tokenizers

    path = model_file(name, "tokenizer.json", "vocab.txt")
    if path.suffix == ".txt":
        cased = "The" in path.read_text("utf8").split("\n")
        return BertWordPieceTokenizer(str(path), lowercase=not cased)
    tokenizer = Tokenizer.from_file(str(path))
    if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
        # Byte-level vocabularies hold whole words only with their leading space.
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    return tokenizer
