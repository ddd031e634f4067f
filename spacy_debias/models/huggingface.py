"""Loading and storing Hugging Face models."""

import copy
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import DebiasError

# An empty tokenizer may still hold a piece or two, such as the mark for a space.
STRAY_PIECES = 2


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
    """A model and its tokenizer. Every weight must be in the checkpoint."""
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
    return model.eval().to(current_device()), tokenizer


def check_tokenizer(tokenizer: Any, name: str) -> None:
    """From a folder without its files, transformers makes one of special tokens alone."""
    if tokenizer is None or len(tokenizer) - len(set(tokenizer.all_special_ids)) <= STRAY_PIECES:
        raise DebiasError(
            f"{name!r} has no tokenizer files, so it would read every word as unknown. Put them "
            "beside its weights, with tokenizer.save_pretrained(folder)."
        )


def current_device() -> Any:
    """The device that spaCy was told to use."""
    from thinc.util import get_torch_default_device

    return get_torch_default_device()


def pipeline_device() -> Any:
    """The one that spaCy was told to use, or else the one that `transformers.pipeline` takes."""
    import torch

    if (device := current_device()).type == "cpu" and torch.accelerator.is_available():
        return torch.accelerator.current_accelerator()
    return device


def to_files(model: Any, tokenizer: Any) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder, quietly():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return {path.name: path.read_bytes() for path in sorted(Path(folder).glob("*.*"))}


def from_files(files: dict[str, bytes], auto_class: str) -> tuple[Any, Any]:
    import transformers

    # transformers 4 would load any weights in single precision.
    options = {"torch_dtype": "auto"} if transformers.__version__.startswith("4.") else {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, data in files.items():
            Path(folder, Path(name).name).write_bytes(data)
        return load_pretrained(folder, auto_class, use_safetensors=True, **options)


def merged(model: Any) -> Any:
    """The model, or a copy with its PEFT adapters added to its own weights."""
    if not getattr(model, "peft_config", None):
        return model
    model = copy.deepcopy(model)
    if hasattr(model, "merge_and_unload"):
        return model.merge_and_unload()
    # These adapters were added by transformers, which has no call that merges them.
    for name, layer in reversed(list(model.named_modules())):
        if hasattr(layer, "get_base_layer"):
            layer.merge()
            model.set_submodule(name, layer.get_base_layer())
        elif hasattr(layer, "original_module"):
            model.set_submodule(name, layer.modules_to_save[layer.active_adapters[0]])
    model._hf_peft_config_loaded = False
    return model


def own_code(part: object) -> str | None:
    """The name of a subclass that changes what a model, a tokenizer or a pipeline does."""
    for kind in type(part).__mro__:
        if kind.__module__.partition(".")[0] in ("transformers", "peft"):
            break
        if any(callable(member) and name != "__init__" for name, member in vars(kind).items()):
            return kind.__name__
    return None
