"""Runs a Hugging Face model on batches of texts."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..plain_text import encodable
from .tokens import PAIR
from .torch_support import length_groups

# On a CPU, batches of this many word pieces keep a layer's activations in the cache.
BATCH_PIECES = 512
GPU_BATCH_PIECES = 16_384
# A text joins a batch if it has this share of the longest one's pieces, which bounds the padding.
MIN_SHARE = 0.75
# Rounding moves an output by far less than this share of it, even in half precision.
PADDING_NOISE = 0.01
# Attention takes memory by the square of the length, so a model that states no limit gets this one.
LONGEST = 4096
# A word piece has far fewer characters than this, so the rest of a long text need not be read.
CHARACTERS_PER_PIECE = 32


def piece_limit(model: Any, tokenizer: Any) -> int:
    """The most word pieces that the model reads at once."""
    from transformers.tokenization_utils_base import LARGE_INTEGER

    positions = getattr(model.config, "max_position_embeddings", None) or 0
    for name, layer in model.named_modules():
        if name.endswith("position_embeddings") and getattr(layer, "padding_idx", None) is not None:
            # RoBERTa and its kin count positions from just after the number of their padding token.
            positions -= layer.padding_idx + 1
            break
    stated = [
        length for length in (positions, tokenizer.model_max_length) if 0 < length < LARGE_INTEGER
    ]
    return min(stated, default=LONGEST)


def padded(pieces: Sequence[list[int]], pad: int | None, width: int = 1) -> tuple[Any, Any]:
    """The sequences as rows of at least this width, and where they are not padding."""
    lengths = np.array([len(of_text) for of_text in pieces])
    real = np.arange(max(lengths.max(), width)) < lengths[:, None]
    ids = np.full(real.shape, pad or 0)
    ids[real] = [piece for of_text in pieces for piece in of_text]
    return ids, real


def summed(output: Any, mask: Any) -> Any:
    """What a `Runner` reads from an encoder: the sum of a text's last states."""
    return (output.last_hidden_state * mask[:, :, None]).sum(dim=1)


class Runner:
    """Runs a model that is not being trained. Threads can share it.

    `read` takes a row for each text from the model's output and the attention mask.
    """

    def __init__(
        self, model: Any, tokenizer: Any, read: Callable[[Any, Any], Any], int8: bool = False
    ) -> None:
        from .int8 import quantized

        self.model, self.tokenizer, self._read = model, tokenizer, read
        self.limit = piece_limit(model, tokenizer)
        self._pad = getattr(model.config, "pad_token_id", tokenizer.pad_token_id)
        self._end = getattr(model.config, "eos_token_id", None)
        # A fast tokenizer changes its own settings in each call.
        self._lock = threading.Lock()
        on_cpu = model.device.type == "cpu"
        self._size, self._share = BATCH_PIECES if on_cpu else GPU_BATCH_PIECES, MIN_SHARE
        # In half precision, a batch's shape moves the second digit of a score.
        if self._pad is None or (on_cpu and model.dtype.itemsize < 4):
            self._size = 1
        elif not self._ignores_padding():
            self._share = 1
        if int8:
            self.model = quantized(model)

    def __call__(self, texts: Sequence[str], **options: Any) -> np.ndarray:
        """`options` are the tokenizer's. A text that is too long is always cut."""
        is_pair = np.array([PAIR in text for text in texts], bool)
        if is_pair.any() and not is_pair.all():
            order = np.argsort(is_pair, kind="stable")
            kinds = np.split(order, [(~is_pair).sum()])
            outputs = [self([texts[i] for i in kind], **options) for kind in kinds]
            return np.concatenate(outputs)[np.argsort(order)]
        encoded = self._encode(texts, options)
        lengths = np.array([max(len(ids), 1) for ids in encoded["input_ids"]])
        # BART and T5 refuse a batch whose texts hold unequal numbers of end marks.
        alone = np.array([self._end in ids[:-1] for ids in encoded["input_ids"]])
        groups = [
            *length_groups(np.where(alone, 0, lengths), self._size, self._share),
            *np.flatnonzero(alone)[:, None],
        ]
        outputs = [self._run(encoded, rows) for rows in groups]
        return np.concatenate(outputs)[np.argsort(np.concatenate(groups))]

    def _encode(self, texts: Sequence[str], options: dict[str, Any]) -> Any:
        limit = min(self.limit, options.get("max_length") or self.limit)
        options = options | {"truncation": True, "max_length": limit, "padding": False}
        most = CHARACTERS_PER_PIECE * self.limit
        kept = slice(most) if self.tokenizer.truncation_side == "right" else slice(-most, None)
        texts = list(map(encodable, texts))
        with self._lock:
            if texts and PAIR in texts[0]:
                firsts, seconds = zip(*(text.split(PAIR, 1) for text in texts))
                return self.tokenizer(list(firsts), list(seconds), **options)
            encoded = self.tokenizer([text[kept] for text in texts], **options)
            if any(len(t) > most and len(ids) < limit for t, ids in zip(texts, encoded.input_ids)):
                return self.tokenizer(texts, **options)
        return encoded

    def _run(self, encoded: Any, rows: Sequence[int] | np.ndarray, width: int = 1) -> np.ndarray:
        import torch

        ids, real = padded([encoded["input_ids"][i] for i in rows], self._pad, width)
        inputs = {"input_ids": ids, "attention_mask": real}
        if types := encoded.get("token_type_ids"):
            inputs["token_type_ids"], _ = padded([types[i] for i in rows], 0, width)
        given = {k: torch.as_tensor(v, device=self.model.device).long() for k, v in inputs.items()}
        with torch.inference_mode():
            return self._read(self.model(**given), given["attention_mask"]).float().cpu().numpy()

    def _ignores_padding(self) -> bool:
        """XLNet, for one, judges a text by its last position, whatever stands there."""
        encoded = self._encode(["not good"], {"max_length": self.limit - 1})
        width = len(encoded["input_ids"][0])
        plain, longer = (self._run(encoded, [0], width + more) for more in (0, 1))
        return bool(np.allclose(plain, longer, atol=PADDING_NOISE * abs(plain).max()))
