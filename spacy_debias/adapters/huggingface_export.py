"""A corrected model as a `transformers` text-classification pipeline."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sized
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import torch
from transformers import PretrainedConfig, PreTrainedModel, TextClassificationPipeline

from ..data.objects import as_texts
from ..errors import DebiasError
from ..models.tokens import BATCH_TEXTS, Tokens, batches_by_size
from .base import Adapter
from .huggingface import HuggingFaceClassifier
from .memory_zones import Zones

if TYPE_CHECKING:
    from ..correction.corrector import CorrectedModel, PaperModel


# The tokenizer options that a call may give. Padding changes no score.
TOKENIZER_OPTIONS = ("truncation", "max_length", "padding")


def _cannot_be_saved(*arguments: Any, **options: Any) -> NoReturn:
    raise DebiasError(
        "A Hugging Face folder has no place for the correction. Save the spaCy pipeline with "
        "nlp.to_disk(folder), and serve it with spacy_debias.export(folder)."
    )


class CorrectedPipeline(TextClassificationPipeline):
    """Takes the same calls as transformers' own, whose code shapes the output.

    A text that is too long for the model is always cut, as it is for `doc.cats`.
    """

    save_pretrained = push_to_hub = _cannot_be_saved

    def __init__(self, corrected: CorrectedModel) -> None:
        self.corrected, self._zones = corrected, Zones(corrected)
        inner = corrected.inner if isinstance(corrected.inner, HuggingFaceClassifier) else None
        config = deepcopy(inner.network.config) if inner else PretrainedConfig()
        config.id2label = dict(enumerate(corrected.labels))
        config.label2id = {label: i for i, label in enumerate(corrected.labels)}
        kind = "single" if corrected.task.exclusive else "multi"
        config.problem_type = f"{kind}_label_classification"
        super().__init__(
            model=ConfigHolder(config),
            tokenizer=inner and inner.tokenizer,
            task="text-classification",
            device="cpu",
            **(inner.defaults if inner else {}),
        )

    def as_classifier(self) -> Adapter:
        """So that an audit of this pipeline sees the corrected scores."""
        return self.corrected

    def check_model_type(self, supported_models: Any) -> None:
        """Any model will do, since transformers does not run it."""

    def run_single(self, inputs: Any, tokenizing: Any, forward: Any, shaping: Any) -> Any:
        return next(self.get_iterator([inputs], 0, 1, tokenizing, forward, shaping))

    def get_iterator(  # type: ignore[override]
        self, inputs: Iterable[Any], num_workers: int, batch_size: int, *params: Any
    ) -> Iterator[Any]:
        """Whole batches are corrected at once. A stream is read no further than `batch_size`."""
        tokenizing, _, shaping = params
        inner = self._reading_with(tokenizing)
        size = max(batch_size, BATCH_TEXTS) if isinstance(inputs, Sized) else batch_size
        for texts in batches_by_size(map(_text_of, inputs), size, length=lambda text: 0):
            with self._zones() as lent:
                model = replace(lent, inner=inner)
                tokens = Tokens.of(map(model.make_doc, as_texts(texts)))
                rows = np.concatenate([model.logits(batch) for batch in tokens.batches()])
            for logits in rows:
                yield self.postprocess({"logits": torch.as_tensor(logits[None])}, **shaping)

    def _reading_with(self, options: Mapping[str, Any]) -> Adapter | PaperModel:
        # transformers 5 hands `return_all_scores` to the tokenizer, which ignores it.
        known = {*TOKENIZER_OPTIONS, *self._preprocess_params, "return_all_scores"}
        if others := set(options) - known:
            raise DebiasError(
                f"A corrected pipeline does not take {', '.join(sorted(others))}. Of the "
                f"tokenizer's options it takes {', '.join(TOKENIZER_OPTIONS)}."
            )
        inner = self.corrected.inner
        return _Network(inner, options) if isinstance(inner, HuggingFaceClassifier) else inner


class ConfigHolder(PreTrainedModel):
    """What a pipeline asks of its `model`: a config and a device.

    The network is not put here, where calling or saving it would bypass the correction.
    """

    save_pretrained = push_to_hub = _cannot_be_saved

    def __init__(self, config: PretrainedConfig) -> None:
        # The network's config may name a kind of attention that this class does not have.
        super().__init__(PretrainedConfig())
        self.config = config
        self.anchor = torch.nn.Parameter(torch.zeros(1), requires_grad=False)

    def forward(self, *inputs: Any, **options: Any) -> NoReturn:
        raise DebiasError("The correction works on texts. Call the pipeline, not its `model`.")


class _Network(Adapter):
    """A model's logits as it gives them, uncentred, since `function_to_apply` may ask for those."""

    def __init__(self, model: HuggingFaceClassifier, options: Mapping[str, Any]) -> None:
        self._model, self._options = model, options
        self.task, self.mask = model.task, model.mask

    def logits(self, tokens: Tokens) -> np.ndarray:
        return self._model.network_logits(self._model.render(tokens), **self._options)


def _text_of(item: Any) -> Any:
    is_pair = isinstance(item, Mapping) and item.get("text_pair") is not None
    if is_pair or isinstance(item, list | tuple):
        raise DebiasError("A corrected model scores single texts. Join a pair into one text.")
    return item.get("text") if isinstance(item, Mapping) else item


def export(model: CorrectedModel) -> CorrectedPipeline:
    return CorrectedPipeline(model)
