"""Runs a BERT encoder on torch's own layers.

Importing transformers takes longer than a search for shortcuts in a small data set does.
"""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..plain_text import encodable
from .huggingface import current_device
from .pretrained import model_file
from .runner import BATCH_PIECES, GPU_BATCH_PIECES
from .torch_support import length_groups

# The parts of a `torch.nn.TransformerEncoderLayer`, and their names in a BERT checkpoint.
LAYER_PARTS = {
    "self_attn.in_proj_": [f"attention.self.{part}." for part in ("query", "key", "value")],
    "self_attn.out_proj.": ["attention.output.dense."],
    "norm1.": ["attention.output.LayerNorm."],
    "linear1.": ["intermediate.dense."],
    "linear2.": ["output.dense."],
    "norm2.": ["output.LayerNorm."],
}


class Bert:
    """`name` is a Hugging Face model or its folder. Texts are cut to `max_pieces`."""

    def __init__(self, name: str, max_pieces: int) -> None:
        from safetensors.torch import load_file
        from tokenizers import Tokenizer

        self.config = json.loads(model_file(name, "config.json").read_text("utf8"))
        self.tokenizer = Tokenizer.from_file(str(model_file(name, "tokenizer.json")))
        self.tokenizer.enable_truncation(max_pieces)
        self.tokenizer.no_padding()
        self.file, self.device = model_file(name, "model.safetensors"), current_device()
        self._weights = load_file(self.file, str(self.device))

    @property
    def piece_vectors(self) -> np.ndarray:
        """(word pieces, width): its input embeddings."""
        return self._weights["embeddings.word_embeddings.weight"].cpu().numpy()

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width): the sum of each text's last hidden states."""
        import torch

        pieces = [one.ids for one in self.tokenizer.encode_batch(list(map(encodable, texts)))]
        sums = np.zeros((len(texts), self.config["hidden_size"]), "f")
        size = BATCH_PIECES if self.device.type == "cpu" else GPU_BATCH_PIECES
        # The texts of a batch have one length, so none is padded.
        for rows in length_groups(np.array(list(map(len, pieces))), size, min_share=1):
            with torch.inference_mode():
                ids = torch.tensor([pieces[i] for i in rows], device=self.device)
                sums[rows] = self._layers(self._embedded(ids)).sum(dim=1).cpu().numpy()
        return sums

    def _embedded(self, ids: Any) -> Any:
        from torch.nn.functional import layer_norm

        words, positions, types, scale = (
            self._weights[f"embeddings.{name}.weight"]
            for name in (
                "word_embeddings",
                "position_embeddings",
                "token_type_embeddings",
                "LayerNorm",
            )
        )
        states = words[ids] + positions[: ids.shape[1]] + types[0]
        shift = self._weights["embeddings.LayerNorm.bias"]
        return layer_norm(states, scale.shape, scale, shift, self.config["layer_norm_eps"])

    @cached_property
    def _layers(self) -> Any:
        import torch

        config, layers = self.config, torch.nn.Sequential()
        for number in range(config["num_hidden_layers"]):
            layer = torch.nn.TransformerEncoderLayer(
                config["hidden_size"],
                config["num_attention_heads"],
                config["intermediate_size"],
                activation=config["hidden_act"],
                layer_norm_eps=config["layer_norm_eps"],
                batch_first=True,
                device="meta",
            )
            weights = {
                part + kind: torch.cat(
                    [self._weights[f"encoder.layer.{number}.{name}{kind}"] for name in names]
                )
                for part, names in LAYER_PARTS.items()
                for kind in ("weight", "bias")
            }
            layer.load_state_dict(weights, assign=True)
            layers.append(layer)
        return layers.eval()
