"""Any function from a list of texts to probabilities."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from ..errors import DebiasError
from ..progress import logger
from ..user_code import (
    SERIAL,
    Function,
    allow,
    allowed_function,
    lasting_name,
    namesakes,
    reference_to,
    serial_name,
)
from .base import (
    PROBES,
    Adapter,
    ExternalAdapter,
    ModelOptions,
    check_probabilities,
    check_sums,
    corrected_by,
    renamed,
    task_of,
)
from .calling import FIRST, Caller
from .labelling import LabelClassifier
from .outputs import Answer, answers_in, are_class_numbers, call, is_label


class FirstCall(NamedTuple):
    """A function's `answers` to PROBES. `output` is its own form of them, if it was called."""

    answers: list[Answer]
    output: Any

    @classmethod
    def of(cls, function: Function, name: str, caller: Caller) -> "FirstCall":
        outputs = [None]

        def ask(places: list[int]) -> list[Answer]:
            outputs.append(call(function, [PROBES[i] for i in places]))
            answers = answers_in(outputs[-1], len(places), name)
            if len(places) > 1 and not any(answers):
                raise DebiasError(
                    f"{name} gave None or nothing. It must return one result for each text."
                )
            # These are cached before they are read as scores, so a bad one is refused here.
            rows = (answer.values() if isinstance(answer, dict) else answer for answer in answers)
            numbers = [number for row in rows if not isinstance(row, str) for number in row]
            check_probabilities(np.array(numbers), name)
            return answers

        return cls(caller(PROBES, ask, FIRST), outputs[-1])


class FunctionClassifier(ExternalAdapter):
    """The function gives a row of probabilities, one probability, or a dict, for each text."""

    kind = "function"

    def __init__(
        self,
        function: Function,
        labels: Sequence[Any] | None = None,
        first: FirstCall | None = None,
    ) -> None:
        self.function = function
        self.name = lasting_name(function) or reference_to(function)
        output, self.sample = first or FirstCall.of(function, self.name, Caller())
        self._keys = list(output[0]) if isinstance(output[0], dict) else None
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
        self.task = task_of(names, scores, function)

    @classmethod
    def recognises(cls, model: Any) -> bool:
        return callable(model)

    @classmethod
    def open(cls, model: Function, opening: ModelOptions) -> Adapter:
        caller, names = opening.caller or Caller(), opening.label_names
        if hasattr(type(model), "predict_proba"):
            # Calling such an object gives its predictions.
            names = getattr(model, "labels", None) if names is None else names
            model = model.predict_proba  # type: ignore[attr-defined]
        first = FirstCall.of(model, reference_to(model), caller)
        given = getattr(model, "labels", None) if names is None else names
        # "0" and "1" are probabilities, unless there are more labels than they could stand for.
        numbered = given is not None and len(given) > 2 and isinstance(first.answers[0], str)
        # An audit can take predictions of 0 and 1 for scores, but a correction needs real ones.
        numbered |= not opening.labels_suffice and are_class_numbers(first.output)
        if not (numbered or any(map(is_label, first.answers))):
            return cls(model, names, first=first)
        if not opening.labels_suffice:
            raise DebiasError(
                f"{reference_to(model)} gives labels, and only `audit` can do without scores. "
                "Return probabilities, not the predicted label, or use `neutralize` on its texts."
            )
        return LabelClassifier(model, dict(zip(PROBES, first.answers)), given, caller)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        output = call(self.function, list(texts))
        scores = self._scores(answers_in(output, len(texts), self.name))
        if scores.shape[1] != len(self.labels):
            raise DebiasError(f"{self.name} must give the same number of scores for every text.")
        check_sums(self.task, scores, texts, self.name)
        return scores

    def probed(self) -> dict[str, np.ndarray]:
        return dict(zip(PROBES, self._probed))

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None:
        return corrected_by(self.function, texts)

    def _scores(self, rows: list[Any]) -> np.ndarray:
        try:
            if self._keys is not None:
                rows = [[row[key] for key in self._keys] for row in rows]
            scores = np.array(rows, "d").reshape(len(rows), -1)
        except (KeyError, TypeError, ValueError):
            raise DebiasError(
                f"{self.name} must give a probability for every label of every text, and gave "
                f"{rows[0]!r:.80}. Give each text's answer in the same form."
            ) from None
        scores = check_probabilities(scores, self.name)
        single = scores.shape[1] == 1 and self._keys is None
        return np.hstack([1 - scores, scores]) if single else scores

    def to_dict(self) -> dict[str, Any]:
        allow(self.function)
        name = lasting_name(self.function)
        serial = None if name == reference_to(self.function) else serial_name(self.function)
        return {
            "reference": name or serial,
            "serial": serial,
            "labels": list(self.labels),
            "probed": self._probed,
            "keys": self._keys and list(map(str, self._keys)),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """The function of that name, or else the one namesake that gives the stored scores."""
        reference = stored["reference"]
        serial = stored.get("serial") or reference
        shared = serial.partition(SERIAL)[0]
        found = (allowed_function(name, shared) for name in (serial, reference, shared))
        named = next((candidate for candidate in found if candidate is not None), None)
        loaded = None if named is None else cls._as_stored(named, stored)
        if loaded and loaded._scores_as_in(stored):
            return loaded
        alike = []
        for function in (namesake for namesake in namesakes(shared) if namesake != named):
            with suppress(DebiasError):
                alike += [cls._as_stored(function, stored)]
        alike = [candidate for candidate in alike if candidate._scores_as_in(stored)]
        if len(alike) == 1:
            return alike[0]
        if loaded:
            logger.warning(
                "%s gives other scores than when the pipeline was saved. Correct it again.",
                loaded.name,
            )
            return loaded
        fix = f"spacy_debias.allow(function, {reference!r})"
        if namesakes(shared):
            raise DebiasError(
                f"{len(alike) or 'None'} of the allowed functions named {shared} give the scores "
                f"that the pipeline was saved with. Say which one it calls, with {fix}."
            )
        raise DebiasError(
            f"The pipeline calls the function {reference}, which is not stored with it. Import "
            f"{reference.partition(':')[0]} before you load the pipeline, give its file as "
            f"`code`, or call {fix}."
        )

    @classmethod
    def _as_stored(cls, function: Function, stored: dict[str, Any]) -> Self:
        loaded = cls(function, stored["labels"])
        keys = stored.get("keys") or stored["labels"]
        if loaded._keys is not None and list(map(str, loaded._keys)) != list(keys):
            raise DebiasError(f"{loaded.name} no longer gives the labels {keys}.")
        return loaded

    def _scores_as_in(self, stored: dict[str, Any]) -> bool:
        return bool(np.allclose(self._probed, stored["probed"], atol=0.01))
