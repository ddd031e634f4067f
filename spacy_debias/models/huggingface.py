"""Loading, storing and running Hugging Face models."""

import copy
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DebiasError

# On a CPU, batches of this many word pieces keep a layer's activations in the cache.
BATCH_PIECES = 1024
GPU_BATCH_PIECES = 16_384
# What BERT and most encoders since can read, for a model that states no limit.
USUAL_LIMIT = 512
# No word piece has more characters than this on average, so the rest of a text is never read.
CHARACTERS_PER_PIECE = 32


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' progress bars and load reports."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def load_pretrained(name: str, auto_class: str, **options: Any) -> tuple[Any, Any]:
    """A model, in single precision, and its tokenizer. Every weight must be in the checkpoint."""
    import transformers

    try:
        with quietly():
            loader = getattr(transformers, auto_class)
            model, report = loader.from_pretrained(
                name, output_loading_info=True, trust_remote_code=False, **options
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise DebiasError(
            f"Cannot load the model {name!r}: {str(error).splitlines()[0]} Name a Hugging Face "
            "model or a local model folder, and check the connection."
        ) from None
    if [key for key in report["missing_keys"] if "pooler" not in key]:
        raise DebiasError(
            f"{name!r} lacks some of the weights that this task needs, so its answers would be "
            "random. Name a model that was trained for the task, such as text classification."
        )
    return model.float().eval().to(current_device()), tokenizer


def current_device() -> Any:
    """The device that spaCy was told to use."""
    from thinc.util import get_torch_default_device

    return get_torch_default_device()


def to_files(model: Any, tokenizer: Any) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder, quietly():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return {path.name: path.read_bytes() for path in sorted(Path(folder).glob("*.*"))}


def from_files(files: dict[str, bytes], auto_class: str) -> tuple[Any, Any]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, data in files.items():
            Path(folder, Path(name).name).write_bytes(data)
        return load_pretrained(folder, auto_class, use_safetensors=True)


def quantized(model: Any) -> Any:
    """A copy with 8-bit linear layers, for the CPU."""
    import torch

    with warnings.catch_warnings():
        # torch is moving this function to a package of its own, and says so on every call.
        warnings.simplefilter("ignore")
        settings = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        return torch.ao.quantization.quantize_dynamic(copy.deepcopy(model).cpu(), settings)


def piece_limit(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", USUAL_LIMIT)
    # RoBERTa's first two positions are reserved. It has 514 of them, for 512 pieces.
    return min(tokenizer.model_max_length, positions - 2 * (positions % 8 == 2))


def first_pieces(tokenizer: Any, texts: Sequence[str], limit: int) -> list[list[int]]:
    cut = [text[: CHARACTERS_PER_PIECE * limit] for text in texts]
    return tokenizer(cut, truncation=True, max_length=limit)["input_ids"]


def run_by_length(
    model: Any, pad: int | None, pieces: Sequence[list[int]], read: Callable[[Any, Any], Any]
) -> np.ndarray:
    """A row per list of pieces, from `read(output, mask)`. Like lengths share a batch."""
    import torch

    lengths = np.array([len(own) for own in pieces])
    order, rows = np.argsort(-lengths, kind="stable"), []
    budget = BATCH_PIECES if model.device.type == "cpu" else GPU_BATCH_PIECES
    rest = order
    while len(rest):
        longest = max(lengths[rest[0]], 1)
        # A model with no padding token can only take one text at a time.
        group = rest[: 1 if pad is None else max(1, budget // longest)]
        group = group[lengths[group] >= 0.75 * lengths[group[0]]]
        real = np.arange(longest) < lengths[group, None]
        ids: Any = np.full(real.shape, pad or 0)
        ids[real] = [piece for i in group for piece in pieces[i]]
        ids, mask = (torch.as_tensor(part, device=model.device).long() for part in (ids, real))
        with torch.inference_mode():
            rows.append(read(model(input_ids=ids, attention_mask=mask), mask).float().cpu().numpy())
        rest = rest[len(group) :]
    return np.concatenate(rows)[np.argsort(order)]
