"""Any function from a list of texts to probabilities."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from ..errors import DebiasError
from ..progress import logger
from ..user_code import Function, allow, allowed_function, reference_to
from .base import PROBES, ExternalAdapter, Opening, check_probabilities, renamed, task_of


@runtime_checkable
class Tensor(Protocol):
    def detach(self) -> Any: ...


@runtime_checkable
class Frame(Protocol):
    columns: Any

    def to_numpy(self) -> np.ndarray: ...


class FunctionClassifier(ExternalAdapter):
    """The function gives a row of probabilities, one probability, or a dict, for each text."""

    kind = "function"

    def __init__(
        self, function: Function, labels: Sequence[Any] | None = None, reference: str | None = None
    ) -> None:
        self.function = function
        self.name = reference or reference_to(function)
        # What the function returns for a few texts, just as it returns it.
        self.sample = self._call(list(PROBES))
        output = self._rows(self.sample, len(PROBES))
        self._keys = list(output[0]) if isinstance(output[0], Mapping) else None
        given = getattr(function, "labels", None) if labels is None else labels
        # Labels that the function did not name are only the numbers of its columns.
        self.unnamed = self._keys is None and given is None
        self._probed = scores = self._scores(output)
        # Columns have no names to be matched with, so even digits are taken in the order given.
        columns = range(scores.shape[1]) if given is None else [""] * scores.shape[1]
        names = (
            renamed(self._keys, labels, self.name)
            if self._keys
            else renamed(columns, given, self.name)
        )
        self.task = task_of(names, scores)

    @classmethod
    def recognises(cls, model: Any) -> bool:
        return callable(model)

    @classmethod
    def open(cls, model: Function, opening: Opening) -> Self:
        return cls(model, opening.label_names)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        scores = self._scores(self._rows(self._call(list(texts)), len(texts)))
        if scores.shape[1] != len(self.labels):
            raise DebiasError(f"{self.name} must give the same number of scores for every text.")
        return scores

    def probed(self) -> dict[str, np.ndarray]:
        return dict(zip(PROBES, self._probed))

    def _call(self, texts: list[str]) -> Any:
        output = self.function(texts)
        return list(output) if isinstance(output, Iterator) else output

    def _rows(self, output: Any, count: int) -> list[Any]:
        if isinstance(output, Tensor):
            output = output.detach().cpu().numpy()
        if isinstance(output, Frame):
            output = [dict(zip(output.columns, row)) for row in output.to_numpy()]
        countless = isinstance(output, Mapping | str) or not isinstance(output, Iterable)
        rows = [] if countless else list(output)
        if len(rows) != count:
            raise DebiasError(
                f"{self.name} got a list of {count} texts, and must return one result for "
                f"each: a row of probabilities, or a dict. It returned {output!r:.80}."
            )
        # Hugging Face's form: a {"label", "score"} for each label.
        if isinstance(rows[0], list) and rows[0] and isinstance(rows[0][0], Mapping):
            rows = [dict(sorted((one["label"], one["score"]) for one in row)) for row in rows]
        return rows

    def _scores(self, rows: list[Any]) -> np.ndarray:
        try:
            if self._keys is not None:
                rows = [[row[key] for key in self._keys] for row in rows]
            scores = np.array(rows, "d").reshape(len(rows), -1)
        except (KeyError, TypeError, ValueError):
            raise DebiasError(
                f"{self.name} must give a probability for every label of every text, and gave "
                f"{rows[0]!r:.80}. Return scores, not the predicted label."
            ) from None
        scores = check_probabilities(scores, self.name)
        single = scores.shape[1] == 1 and self._keys is None
        return np.hstack([1 - scores, scores]) if single else scores

    def to_dict(self) -> dict[str, Any]:
        allow(self.function, self.name)
        return {
            "reference": self.name,
            "labels": list(self.labels),
            "probed": self._probed,
            "keys": self._keys and list(map(str, self._keys)),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        loaded = cls(allowed_function(stored["reference"]), stored["labels"], stored["reference"])
        keys = stored.get("keys") or stored["labels"]
        if loaded._keys is not None and list(map(str, loaded._keys)) != list(keys):
            raise DebiasError(f"{loaded.name} no longer gives the labels {keys}.")
        if not np.allclose(loaded._probed, stored["probed"], atol=0.01):
            logger.warning(
                "%s gives other scores than when the pipeline was saved. Correct it again.",
                loaded.name,
            )
        return loaded
