"""A Hugging Face text classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import DebiasError
from ..models import huggingface
from ..task import Task
from .base import Adapter

AUTO_CLASS = "AutoModelForSequenceClassification"


class HuggingFaceClassifier(Adapter):
    """As `transformers.pipeline` with truncation: a long text is judged by its beginning."""

    kind = "huggingface"
    costly = True

    def __init__(self, model: Any, tokenizer: Any, name: str, int8: bool = False) -> None:
        self.name, self.int8 = name, int8
        self._original, self._tokenizer = model, tokenizer
        config = model.config
        self._runner = huggingface.Runner(model, tokenizer, config.pad_token_id, int8)
        if config.problem_type == "regression":
            raise DebiasError(f"{name} is a regression model. Give a classifier.")
        exclusive = config.num_labels > 1 and config.problem_type != "multi_label_classification"
        self.task = Task(tuple(config.id2label[i] for i in range(config.num_labels)), exclusive)
        self.has_mask = bool(tokenizer.mask_token)
        self.mask = tokenizer.mask_token or self.mask

    @classmethod
    def named(cls, name: str, int8: bool = False) -> "HuggingFaceClassifier":
        return cls(*huggingface.load_pretrained(name, AUTO_CLASS), name, int8)

    @classmethod
    def of(cls, pipeline: Any, int8: bool = False) -> "HuggingFaceClassifier":
        if pipeline.task not in ("text-classification", "sentiment-analysis"):
            raise DebiasError(
                f"This is a {pipeline.task} pipeline. Give a text-classification one, or a "
                "function that calls it and returns probabilities."
            )
        return cls(pipeline.model, pipeline.tokenizer, pipeline.model.name_or_path, int8)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        logits = self._runner(texts, lambda output, _: output.logits)
        return self.task.probabilities(logits.astype("d"))

    def __reduce__(self) -> tuple[Any, ...]:
        return HuggingFaceClassifier, (self._original, self._tokenizer, self.name, self.int8)

    def to_dict(self) -> dict[str, Any]:
        files = huggingface.to_files(self._original, self._tokenizer)
        return {"files": files, "name": self.name, "int8": self.int8}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "HuggingFaceClassifier":
        model, tokenizer = huggingface.from_files(stored["files"], AUTO_CLASS)
        return cls(model, tokenizer, stored["name"], stored["int8"])
