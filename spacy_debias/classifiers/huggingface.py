"""A Hugging Face text classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from ..errors import DebiasError
from ..models import huggingface
from ..models.runner import Runner
from ..task import Task
from .base import ExternalAdapter, Opening, renamed

AUTO_CLASS = "AutoModelForSequenceClassification"
# A model's name on the hub, or its folder, is given after this.
PREFIX = "hf:"


@runtime_checkable
class TransformersPipeline(Protocol):
    """Known by its parts, since importing the class takes seconds."""

    task: str
    model: Any
    tokenizer: Any
    _postprocess_params: dict[str, Any]

    def postprocess(self, model_outputs: Any) -> Any: ...


class HuggingFaceClassifier(ExternalAdapter):
    """As `transformers.pipeline` with truncation: a long text is judged by its beginning.

    `defaults` are the options that the user's pipeline was made with, which shape its output.
    """

    kind = "huggingface"
    costly = has_int8 = True

    def __init__(
        self, model: Any, tokenizer: Any, name: str, opening: Opening, defaults: Mapping[str, Any]
    ) -> None:
        self.name, self.int8 = name, opening.int8
        self.network, self.tokenizer, self.defaults = model, tokenizer, dict(defaults)
        config = model.config
        self._runner = Runner(model, tokenizer, config.pad_token_id, opening.int8)
        if config.problem_type == "regression":
            raise DebiasError(f"{name} is a regression model. Give a classifier.")
        exclusive = config.num_labels > 1 and config.problem_type != "multi_label_classification"
        own = [config.id2label[i] for i in range(config.num_labels)]
        self.task = Task(renamed(own, opening.label_names, name), exclusive)
        self.has_mask = bool(tokenizer.mask_token)
        self.mask = tokenizer.mask_token or self.mask

    @classmethod
    def recognises(cls, model: Any) -> bool:
        named = isinstance(model, str) and model.startswith(PREFIX)
        return named or isinstance(model, TransformersPipeline)

    @classmethod
    def open(cls, model: str | TransformersPipeline, opening: Opening) -> Self:
        if isinstance(model, str):
            name = model.removeprefix(PREFIX)
            return cls(*huggingface.load_pretrained(name, AUTO_CLASS), name, opening, {})
        if model.task not in ("text-classification", "sentiment-analysis"):
            raise DebiasError(
                f"This is a {model.task} pipeline. Give a text-classification one, or a "
                "function that calls it and returns probabilities."
            )
        # transformers has no public way to ask for these.
        made_with = model._postprocess_params
        defaults = {"top_k": made_with["top_k"]} if "top_k" in made_with else {}
        return cls(model.model, model.tokenizer, model.model.name_or_path, opening, defaults)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self.task.probabilities(self.network_logits(texts))

    def network_logits(self, texts: Sequence[str], max_pieces: int | None = None) -> np.ndarray:
        return self._runner(texts, lambda output, _: output.logits, max_pieces).astype("d")

    def __reduce__(self) -> tuple[Any, ...]:
        opening = Opening(self.labels, self.int8)
        return type(self), (self.network, self.tokenizer, self.name, opening, self.defaults)

    def to_dict(self) -> dict[str, Any]:
        files = huggingface.to_files(self.network, self.tokenizer)
        return {
            "files": files,
            "name": self.name,
            "int8": self.int8,
            "labels": self.labels,
            "defaults": self.defaults,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        model, tokenizer = huggingface.from_files(stored["files"], AUTO_CLASS)
        return cls(
            model,
            tokenizer,
            stored["name"],
            Opening(stored.get("labels"), stored["int8"]),
            stored.get("defaults", {}),
        )
