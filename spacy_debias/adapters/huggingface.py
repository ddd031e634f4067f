"""A Hugging Face text classifier."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from enum import Enum
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from ..data.reader import clean_text
from ..data.records import Record
from ..errors import DebiasError, blame_model
from ..models import huggingface
from ..models.runner import Runner, piece_limit
from ..models.tokens import PAIR
from ..models.torch_support import sharing_weights
from ..plain_text import encodable
from ..progress import logger
from ..task import Task
from .base import (
    PROBES,
    TOLERANCE,
    ExternalAdapter,
    ModelOptions,
    check_probabilities,
    renamed,
    task_of,
)
from .outputs import answers_in
from .weights import UnknownWeights

AUTO_CLASS = "AutoModelForSequenceClassification"
# A model's name on the hub, or its folder, is given after this.
PREFIX = "hf:"
# Of a pipeline's settings, these shape its output and batches. The rest are for its tokenizer.
SHAPING = ("top_k", "function_to_apply", "return_all_scores", "batch_size")
# The steps of a pipeline, which its owner may have replaced.
STEPS = ("preprocess", "_forward", "forward", "postprocess")
GIVE_A_FUNCTION = "Give a function that calls it and returns every label's probability."


@runtime_checkable
class TransformersPipeline(Protocol):
    """Known by its parts, since importing the class takes seconds."""

    task: str
    model: Any
    tokenizer: Any
    _preprocess_params: dict[str, Any]
    _postprocess_params: dict[str, Any]

    def __call__(self, texts: Any, **options: Any) -> Any: ...

    def postprocess(self, model_outputs: Any) -> Any: ...


class HuggingFaceClassifier(ExternalAdapter):
    """As `transformers.pipeline` with truncation: a long text is judged by its beginning.

    `defaults` are the settings that the user's pipeline was made with.
    """

    kind = "huggingface"
    costly = has_int8 = True

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        name: str,
        opening: ModelOptions,
        defaults: Mapping[str, Any],
    ) -> None:
        self.name, self.int8 = name, opening.int8
        self.network, self.tokenizer, self.defaults = model, tokenizer, dict(defaults)
        self.task = self._task(opening.label_names)
        self._runner = Runner(model, tokenizer, lambda output, _: output.logits, opening.int8)
        self.has_mask = bool(tokenizer.mask_token)
        self.mask = tokenizer.mask_token or self.mask

    def _task(self, names: Sequence[Any] | None) -> Task:
        """By the rule of transformers' own `postprocess`."""
        config = self.network.config
        several = config.num_labels > 1 and config.problem_type != "multi_label_classification"
        applied = self.defaults.get("function_to_apply")
        if applied is None and config.problem_type == "regression":
            raise DebiasError(f"{self.name} is a regression model. Give a classifier.")
        if applied == "none" or (applied == "softmax" and config.num_labels == 1):
            raise DebiasError(
                f"With `function_to_apply` set to {applied!r}, {self.name} gives no probabilities. "
                "Make the pipeline without that. A call of the exported one can still ask for it."
            )
        config_labels = [config.id2label[i] for i in range(config.num_labels)]
        return Task(
            renamed(config_labels, names, self.name), applied == "softmax" if applied else several
        )

    @classmethod
    def recognises(cls, model: Any) -> bool:
        named = isinstance(model, str) and model.startswith(PREFIX)
        return named or isinstance(model, TransformersPipeline)

    @classmethod
    def open(
        cls, model: str | TransformersPipeline, opening: ModelOptions
    ) -> "HuggingFaceClassifier":
        if isinstance(model, str):
            name = model.removeprefix(PREFIX)
            network, tokenizer = huggingface.load_pretrained(name, AUTO_CLASS)
            huggingface.check_tokenizer(tokenizer, name)
            # 8-bit weights run on the CPU alone.
            network = network if opening.int8 else network.to(huggingface.pipeline_device())
            return cls(network, tokenizer, name, opening, {})
        if model.task not in ("text-classification", "sentiment-analysis", ""):
            raise DebiasError(
                f"This is a {model.task} pipeline, not a text-classification one. {GIVE_A_FUNCTION}"
            )
        name = model.model.name_or_path or type(model.model).__name__
        huggingface.check_tokenizer(model.tokenizer, name)
        if model.model.training:
            logger.warning("%s is in training mode. It is run as after its eval().", name)
            model = copy(model)
            model.model = sharing_weights(model.model).eval()
        parts, defaults = (model.model, model.tokenizer, name), _settings(model)
        if not (huggingface.own_code(model) or set(STEPS).intersection(vars(model))):
            plain = cls(*parts, opening._replace(int8=False), defaults)
            owners = CustomPipeline(model, name, ModelOptions())
            if np.allclose(plain(PROBES), owners(PROBES), atol=TOLERANCE):
                return cls(*parts, opening, defaults) if opening.int8 else plain
        return CustomPipeline(model, name, opening)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self.task.probabilities(self.network_logits(texts))

    def as_input(self, record: Record) -> Record:
        if record.halves is None:
            return record
        text = PAIR.join(clean_text(half, record.where) for half in record.halves)
        return replace(record, text=text, raw_text=text)

    def network_logits(self, texts: Sequence[str], **options: Any) -> np.ndarray:
        """`options` are the tokenizer's, and overrule those that the pipeline was made with."""
        options = {
            k: setting for k, setting in (self.defaults | options).items() if k not in SHAPING
        }
        # The tokenizer's own rule: `max_length` cuts a text, unless it is there for the padding.
        if options.get("truncation", not options.get("padding")) in (False, "do_not_truncate"):
            options.pop("max_length", None)
        return self._runner(texts, **options).astype("d")

    def weights(self) -> Any:
        if name := huggingface.own_code(self.network) or huggingface.own_code(self.tokenizer):
            raise UnknownWeights(f"it runs the code of {name}")
        tensors = huggingface.merged(self.network).state_dict()
        reading = sorted(self.tokenizer.get_vocab().items()), self.tokenizer(list(PROBES)).data
        limits = self.tokenizer.truncation_side, self.tokenizer.model_max_length
        return tensors, self.network.config.to_json_string(), reading, limits, self.defaults

    def __reduce__(self) -> tuple[Any, ...]:
        opening = ModelOptions(self.labels, self.int8)
        return type(self), (self.network, self.tokenizer, self.name, opening, self.defaults)

    def to_dict(self) -> dict[str, Any]:
        """It is read back at once, since only that shows whether the files hold the whole model."""
        for part in (self.network, self.tokenizer):
            if name := huggingface.own_code(part):
                raise DebiasError(f"The code of {name} cannot be saved. {GIVE_A_FUNCTION}")
        stored = {
            "files": huggingface.to_files(huggingface.merged(self.network), self.tokenizer),
            "name": self.name,
            "int8": self.int8,
            "labels": self.labels,
            "defaults": self.defaults,
            "truncation_side": self.tokenizer.truncation_side,
        }
        if "config.json" not in stored["files"] or not self._is_like(stored):
            raise DebiasError(
                f"{self.name} would give other scores once it is saved, since its files do not "
                f"hold all of it. {GIVE_A_FUNCTION}"
            )
        return stored

    def _is_like(self, stored: dict[str, Any]) -> bool:
        exact = type(self)(self.network, self.tokenizer, self.name, ModelOptions(), self.defaults)
        try:
            loaded = self.from_dict(stored | {"int8": False}, self.network.device)
        except DebiasError:
            return False
        return bool(np.allclose(loaded(PROBES), exact(PROBES), atol=TOLERANCE))

    @classmethod
    def from_dict(cls, stored: dict[str, Any], device: Any = None) -> Self:
        model, tokenizer = huggingface.from_files(stored["files"], AUTO_CLASS)
        tokenizer.truncation_side = stored.get("truncation_side", tokenizer.truncation_side)
        opening = ModelOptions(stored.get("labels"), stored["int8"])
        model = model.to(
            device or (model.device if opening.int8 else huggingface.pipeline_device())
        )
        return cls(model, tokenizer, stored["name"], opening, stored.get("defaults", {}))


class CustomPipeline(HuggingFaceClassifier):
    """A pipeline with code of its own. It is called as its owner calls it, which is slower."""

    def __init__(self, pipeline: TransformersPipeline, name: str, opening: ModelOptions) -> None:
        self.pipeline = pipeline
        self._options: dict[str, Any] = {"top_k": None, "truncation": True}
        if opening.int8:
            raise DebiasError(f"`int8` cannot run the code of {self._kind}. Leave it out.")
        super().__init__(pipeline.model, pipeline.tokenizer, name, opening, _settings(pipeline))

    @property
    def _kind(self) -> str:
        return type(self.pipeline).__name__

    def _task(self, names: Sequence[Any] | None) -> Task:
        """Its code may have renamed the labels, or changed how scores are made of the logits."""
        if "max_length" not in self.defaults:
            self._options["max_length"] = piece_limit(self.network, self.tokenizer)
        try:
            rows = self._rows(PROBES)
        except TypeError:
            # Its steps take no settings for the tokenizer.
            self._options = {"top_k": None}
            rows = self._rows(PROBES)
        places = {label: i for i, label in self.network.config.id2label.items()}
        self._keys = sorted(rows[0], key=lambda label: (places.get(label, len(places)), label))
        return task_of(renamed(self._keys, names, self.name), self(PROBES))

    def _rows(self, texts: Sequence[str], **options: Any) -> list[Any]:
        with huggingface.quietly(), blame_model():
            output = self.pipeline(list(map(_pipeline_input, texts)), **self._options | options)
        rows = answers_in(output, len(texts), self._kind)
        if not all(isinstance(row, dict) for row in rows):
            raise DebiasError(f"{self._kind} does not score every label. {GIVE_A_FUNCTION}")
        return rows

    def __call__(self, texts: Sequence[str], **options: Any) -> np.ndarray:
        scores = [[row[key] for key in self._keys] for row in self._rows(texts, **options)]
        return check_probabilities(np.array(scores), self._kind)

    def network_logits(self, texts: Sequence[str], **options: Any) -> np.ndarray:
        return self.task.logits(self(texts, **options))

    def weights(self) -> Any:
        raise UnknownWeights(f"it runs the code of {self._kind}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.pipeline, self.name, ModelOptions(self.labels))

    def to_dict(self) -> dict[str, Any]:
        raise DebiasError(f"The code of {self._kind} cannot be saved. {GIVE_A_FUNCTION}")


def _pipeline_input(text: str) -> str | dict[str, str]:
    first, is_pair, second = encodable(text).partition(PAIR)
    return {"text": first, "text_pair": second} if is_pair else first


def _settings(pipeline: TransformersPipeline) -> dict[str, Any]:
    """transformers has no public way to ask for these."""
    shaping = {
        key: setting for key, setting in pipeline._postprocess_params.items() if key in SHAPING
    }
    # In transformers 4 this is what `return_all_scores` sets, and its lists are not sorted.
    if "top_k" in shaping and "_legacy" not in pipeline._postprocess_params:
        shaping["return_all_scores"] = shaping.pop("top_k") is None
    if batch_size := getattr(pipeline, "_batch_size", None):
        shaping["batch_size"] = batch_size
    given = pipeline._preprocess_params | shaping
    return {
        key: setting.value if isinstance(setting, Enum) else setting
        for key, setting in given.items()
    }
