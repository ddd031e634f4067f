"""Thresholds on metrics, for gating a release."""

from collections.abc import Iterable
from math import isfinite
from typing import NamedTuple

from ..errors import DebiasError, check_choice
from .assess import Assessment
from .metrics import METRICS, SHORTCUT_COUNT


class Threshold(NamedTuple):
    metric: str
    limit: float
    is_minimum: bool

    @classmethod
    def parse(cls, text: str, is_minimum: bool) -> "Threshold":
        name, _, number = text.partition("=")
        name = name.strip().replace("-", "_")
        check_choice("metric", name, METRICS)
        try:
            limit = float(number)
        except ValueError:
            limit = float("nan")
        if name == SHORTCUT_COUNT:
            if not (isfinite(limit) and limit >= 0):
                raise DebiasError(f"{text!r} needs a count, as in {name}=0.")
        elif not isfinite(limit) or not 0 <= limit <= (100 if name == "word_fairness" else 1):
            raise DebiasError(f"{text!r} needs a number from 0 to 1, as in {name}=0.8.")
        return cls(name, limit, is_minimum)


class Failure(NamedTuple):
    """`size` is None if the metric could not be measured, or not for every check and group."""

    threshold: Threshold
    size: float | None


def failures(found: Assessment, model: str, thresholds: Iterable[Threshold]) -> list[Failure]:
    """A gap is judged by its size. A limit holds only if its metric was measured in full."""
    measured, broken = found.measured(model), []
    for threshold in thresholds:
        size = abs(measured[threshold.metric].value) if threshold.metric in measured else None
        if size is not None and (
            size < threshold.limit if threshold.is_minimum else size > threshold.limit
        ):
            broken.append(Failure(threshold, size))
        elif size is None or threshold.metric in found.partial_metrics:
            broken.append(Failure(threshold, None))
    return broken
