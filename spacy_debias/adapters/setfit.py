"""A SetFit model: a sentence encoder under a scikit-learn or a torch head."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import MethodType
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import torch

from ..errors import DebiasError
from ..models import huggingface
from ..plain_text import encodable
from ..task import Task
from .base import PROBES, TOLERANCE, ExternalAdapter, ModelOptions, check_probabilities, renamed
from .scikit import dump_estimator, load_estimator

MODEL_SETTINGS = ("multi_target_strategy", "normalize_embeddings", "labels")
HEAD_SETTINGS = ("in_features", "out_features", "temperature", "eps", "bias", "multitarget")


@runtime_checkable
class SetFitModel(Protocol):
    """Known by its parts, since the library need not be installed."""

    model_body: Any
    model_head: Any

    def predict_proba(self, inputs: Any) -> Any: ...


def _model_of(given: Any) -> Any:
    """Its `predict` and `predict_proba` stand for the model."""
    return given.__self__ if isinstance(given, MethodType) else given


class SetFitClassifier(ExternalAdapter):
    """Calling a SetFit model gives its predictions, so this calls `predict_proba`."""

    kind = "setfit"
    costly = True

    def __init__(self, model: Any, names: Sequence[Any] | None = None) -> None:
        self.setfit, self.name = model, "SetFit"
        exclusive = not getattr(model, "multi_target_strategy", None)
        self.classes: list[Any] = list(range(self(PROBES).shape[1]))
        if exclusive:
            # A scikit-learn head scores only the classes that it was fitted on.
            self.classes = list(getattr(model.model_head, "classes_", self.classes))
        labels = getattr(model, "labels", None)
        named = [c if isinstance(c, str) or not labels else labels[int(c)] for c in self.classes]
        self.task = Task(renamed(named, names, self.name), exclusive)

    @classmethod
    def recognises(cls, model: Any) -> bool:
        return isinstance(_model_of(model), SetFitModel)

    @classmethod
    def open(cls, model: Any, opening: ModelOptions) -> Self:
        return cls(_model_of(model), opening.label_names)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        scores = np.array(self.setfit.predict_proba(list(map(encodable, texts))).tolist())
        # The strategy "multi-output" gives the probabilities of no and of yes for each label.
        return check_probabilities(scores[:, :, -1] if scores.ndim == 3 else scores, self.name)

    def weights(self) -> Any:
        body, head = self.setfit.model_body, self._torch_head() or self.setfit.model_head
        reading = sorted(body.tokenizer.get_vocab().items()), body.max_seq_length
        return body.state_dict(), repr(body), reading, head, self.setfit.normalize_embeddings

    def _torch_head(self) -> dict[str, Any] | None:
        """Its settings and weights, or None for a scikit-learn head."""
        if not isinstance(head := self.setfit.model_head, torch.nn.Module):
            return None
        return {
            "settings": {name: getattr(head, name, None) for name in HEAD_SETTINGS},
            "weights": {name: tensor.cpu().numpy() for name, tensor in head.state_dict().items()},
        }

    def to_dict(self) -> dict[str, Any]:
        """SetFit's own files hold a pickle, so the head is stored apart from the encoder."""
        with tempfile.TemporaryDirectory() as folder, huggingface.quietly():
            self.setfit.model_body.save(folder, create_model_card=False)
            paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
            files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        stored = {
            "files": files,
            "head": self._torch_head() or dump_estimator(self.setfit.model_head),
            "settings": {name: getattr(self.setfit, name) for name in MODEL_SETTINGS},
            "labels": list(self.labels),
        }
        try:
            is_whole = np.allclose(self.from_dict(stored)(PROBES), self(PROBES), atol=TOLERANCE)
        except (TypeError, RuntimeError):
            is_whole = False
        if not is_whole:
            raise DebiasError(
                "This SetFit model has code of its own, which cannot be saved. Give a function "
                "that calls its predict_proba."
            )
        return stored

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        try:
            import setfit
        except ImportError:
            raise DebiasError("The pipeline holds a SetFit model: pip install setfit") from None
        if isinstance(stored["head"], bytes):
            head = load_estimator(stored["head"])
        else:
            device = huggingface.current_device()
            head = setfit.SetFitHead(**stored["head"]["settings"], device=device)
            head.load_state_dict({k: torch.tensor(v) for k, v in stored["head"]["weights"].items()})
        model = setfit.SetFitModel(_load_body(stored["files"]), head, **stored["settings"])
        return cls(model).with_labels(stored["labels"])


def _load_body(files: dict[str, bytes]) -> Any:
    from sentence_transformers import SentenceTransformer

    # modules.json names classes to import, and a pipeline must not choose what code runs.
    kinds = [module["type"] for module in json.loads(files["modules.json"])]
    if others := [kind for kind in kinds if not kind.startswith("sentence_transformers.")]:
        raise DebiasError(f"The code of {others[0]} cannot be stored. Give a function instead.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, huggingface.quietly():
        for name, data in files.items():
            path = Path(folder, name).resolve()
            # A .bin file is a pickle.
            if path.is_relative_to(Path(folder).resolve()) and path.suffix != ".bin":
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        return SentenceTransformer(folder, device=str(huggingface.current_device()))
