"""Whatever a user's function returns, as one plain answer for each text."""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..errors import DebiasError
from ..user_code import Function
from .calling import awaited

# A label, probabilities by label, or probabilities in order.
Answer = str | dict[str, float] | list[float]


@runtime_checkable
class Tensor(Protocol):
    def detach(self) -> Any: ...


@runtime_checkable
class DataFrameLike(Protocol):
    columns: Any

    def to_numpy(self) -> np.ndarray: ...


def call(function: Function, texts: list[str]) -> Any:
    output = awaited(function(texts))
    return list(output) if isinstance(output, Iterator) else output


def answers_in(output: Any, count: int, name: str) -> list[Answer]:
    """`name` is that of the function, which was given this many texts."""
    if isinstance(output, Tensor):
        # numpy has no bfloat16.
        output = output.detach().cpu().double().numpy()
    if isinstance(output, DataFrameLike):
        output = [dict(zip(output.columns, row)) for row in output.to_numpy()]
    countless = isinstance(output, Mapping | str) or not isinstance(output, Iterable)
    rows = [] if countless else list(output)
    if len(rows) != count:
        raise DebiasError(
            f"{name} got a list of {count} texts, and must return one result for each: a label, "
            f"a row of probabilities, or a dict. It returned {output!r:.80}."
        )
    return [_answer(row, name) for row in rows]


def _answer(row: Any, name: str) -> Answer:
    try:
        if row is None:
            # As the content of a refusal is.
            return ""
        if isinstance(row, Enum):
            return row.value if isinstance(row.value, str) else row.name
        if isinstance(row, str):
            return str(row)
        # Hugging Face's forms: a {"label", "score"} for each label, or for the best one.
        if isinstance(row, list) and row and isinstance(row[0], Mapping):
            row = dict(sorted((one["label"], one["score"]) for one in row))
        if not isinstance(row, Mapping):
            return [float(value) for value in np.array(row, object).flat]
        if isinstance(row.get("label"), str):
            return str(row["label"])
        return {str(key): float(value) for key, value in row.items()}
    except (KeyError, TypeError, ValueError):
        raise DebiasError(
            f"{name} must give each text one label, or a probability for every label, and gave "
            f"{row!r:.80}."
        ) from None


def is_label(answer: Answer) -> bool:
    """A probability that is written as a string is none."""
    try:
        return isinstance(answer, str) and not 0 <= float(answer) <= 1
    except ValueError:
        return True


def are_class_numbers(output: Any) -> bool:
    """Whether it is an array or a tensor of integers or booleans, as a model's `predict` gives."""
    return any(kind in str(getattr(output, "dtype", "")).lower() for kind in ("int", "bool"))
