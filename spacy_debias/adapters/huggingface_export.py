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
from ..models.tokens import BATCH_TEXTS, PAIR, Tokens, batches_by_size
from .base import Adapter, all_logits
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
        if not isinstance(inputs, Sized):
            return self._outputs(inputs, batch_size, inner, shaping)
        items: Any = inputs
        # A torch Dataset need not raise an IndexError at its end.
        each = map(items.__getitem__, range(len(items))) if _is_indexed(inputs) else inputs
        return _Counted(
            self._outputs(each, max(batch_size, BATCH_TEXTS), inner, shaping), len(items)
        )

    def _outputs(
        self, inputs: Iterable[Any], size: int, inner: Adapter | PaperModel, shaping: Any
    ) -> Iterator[Any]:
        joiner = PAIR if isinstance(inner, _Network) else " "
        texts = (_text_of(item, joiner) for item in inputs)
        for batch in batches_by_size(texts, size, length=lambda text: 0):
            with self._zones() as lent:
                model = replace(lent, inner=inner)
                tokens = Tokens.of(map(model.make_doc, as_texts(batch)))
                rows = all_logits(model, tokens)
            yield from (self._output(logits, shaping) for logits in rows)

    def _output(self, logits: np.ndarray, shaping: Mapping[str, Any]) -> Any:
        """The one best label is the model's decision, even where it has the lower score."""
        task, outputs = self.corrected.task, {"logits": torch.as_tensor(logits[None])}
        if shaping.get("top_k", 1) != 1 or not task.is_binary or task.threshold == 0.5:
            return self.postprocess(outputs, **shaping)
        (decided,) = task.answers(task.probabilities(logits[None]))[0]
        both = self.postprocess(outputs, **{**shaping, "top_k": None})
        best = [one for one in both if one["label"] == task.labels[decided]]
        return best if isinstance(self.postprocess(outputs, **shaping), list) else best[0]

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


class _Counted(Iterator[Any]):
    """An iterator with a length, as transformers gives for a data set."""

    def __init__(self, items: Iterator[Any], count: int) -> None:
        self._items, self._count = items, count

    def __next__(self) -> Any:
        return next(self._items)

    def __len__(self) -> int:
        return self._count


def _is_indexed(inputs: Any) -> bool:
    return hasattr(inputs, "__getitem__") and not isinstance(
        inputs, torch.utils.data.IterableDataset
    )


def _text_of(item: Any, joiner: str) -> Any:
    """A pair is a dict with a `text_pair`, or else [[first, second]], as in transformers."""
    if isinstance(item, Mapping):
        halves = [item.get("text"), item.get("text_pair")]
        return halves[0] if halves[1] is None else joiner.join(as_texts(halves))
    if not isinstance(item, list | tuple):
        return item
    if len(item) != 1 or not isinstance(item[0], list) or len(item[0]) != 2:
        raise DebiasError('Give a pair of texts as {"text": first, "text_pair": second}.')
    return joiner.join(as_texts(item[0]))


def export(model: CorrectedModel) -> CorrectedPipeline:
    return CorrectedPipeline(model)
