"""Runs a Hugging Face model on batches of texts."""

import copy
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .torch_support import length_groups

# On a CPU, batches of this many word pieces keep a layer's activations in the cache.
BATCH_PIECES = 1024
GPU_BATCH_PIECES = 16_384
# A text joins a batch if it has this share of the longest one's pieces, which bounds the padding.
MIN_SHARE = 0.75
# What BERT and most encoders since can read, for a model that states no limit.
USUAL_LIMIT = 512
# No word piece has more characters than this on average, so the rest of a text is never read.
CHARACTERS_PER_PIECE = 32


def quantized(model: Any) -> Any:
    """A copy with 8-bit linear layers, for the CPU."""
    import torch

    with warnings.catch_warnings():
        # torch is moving this function to a package of its own, and says so on every call.
        warnings.simplefilter("ignore")
        settings = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        return torch.ao.quantization.quantize_dynamic(copy.deepcopy(model).cpu(), settings)


def piece_limit(model: Any, tokenizer: Any) -> int:
    """The most word pieces that the model reads at once."""
    positions = getattr(model.config, "max_position_embeddings", USUAL_LIMIT)
    # RoBERTa's first two positions are reserved. It has 514 of them, for 512 pieces.
    return min(tokenizer.model_max_length, positions - 2 * (positions % 8 == 2))


class Batch(NamedTuple):
    """`rows` are the numbers of the sequences in it. `real` is False where `ids` is padding."""

    rows: np.ndarray
    ids: np.ndarray
    real: np.ndarray


def padded_batches(
    pieces: Sequence[list[int]], pad: int | None, **grouping: Any
) -> Iterator[Batch]:
    """Sequences of like length together. `grouping` are the options of `length_groups`."""
    lengths = np.array([len(own) for own in pieces])
    # A sequence with no pieces is read as one piece of padding, so that it still gets a row.
    for rows in length_groups(np.maximum(lengths, 1), **grouping):
        real = np.arange(max(lengths[rows[0]], 1)) < lengths[rows, None]
        ids = np.full(real.shape, pad or 0)
        ids[real] = [piece for i in rows for piece in pieces[i]]
        yield Batch(rows, ids, real)


def summed(output: Any, mask: Any) -> Any:
    """What a `Runner` reads from an encoder: the sum of a text's last states."""
    return (output.last_hidden_state * mask[:, :, None]).sum(dim=1)


class Runner:
    """Runs a model that is not being trained on the beginnings of texts. Threads can share it."""

    def __init__(self, model: Any, tokenizer: Any, pad: int | None, int8: bool = False) -> None:
        self.model = quantized(model) if int8 else model
        self.tokenizer, self.pad = tokenizer, pad
        self.limit = piece_limit(model, tokenizer)
        # A fast tokenizer changes its own settings in each call.
        self._lock = threading.Lock()

    def __call__(
        self, texts: Sequence[str], read: Callable[[Any, Any], Any], max_pieces: int | None = None
    ) -> np.ndarray:
        """A row per text, which `read` takes from the model's output and the attention mask."""
        import torch

        limit, device = min(self.limit, max_pieces or self.limit), self.model.device
        with self._lock:
            cut = [text[: CHARACTERS_PER_PIECE * self.limit] for text in texts]
            pieces = self.tokenizer(cut, truncation=True, max_length=limit)["input_ids"]
        size = BATCH_PIECES if device.type == "cpu" else GPU_BATCH_PIECES
        # A model with no padding token can only take one text at a time.
        size = 1 if self.pad is None else size
        rows, outputs = [], []
        for batch in padded_batches(pieces, self.pad, max_tokens=size, min_share=MIN_SHARE):
            ids, mask = (torch.as_tensor(part, device=device).long() for part in batch[1:])
            with torch.inference_mode():
                output = read(self.model(input_ids=ids, attention_mask=mask), mask)
            rows.append(batch.rows)
            outputs.append(output.float().cpu().numpy())
        return np.concatenate(outputs)[np.argsort(np.concatenate(rows))]
