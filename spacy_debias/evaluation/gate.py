"""Thresholds on metrics, for gating a release."""

from collections.abc import Iterable
from math import isfinite
from typing import NamedTuple

from ..errors import DebiasError, check_choice
from .bias import MIN_TEXTS
from .compare import METRICS, Json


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
        if not isfinite(limit) or not 0 <= limit <= (100 if name == "word_fairness" else 1):
            raise DebiasError(f"{text!r} needs a number from 0 to 1, as in {name}=0.8.")
        return cls(name, limit, is_minimum)


def _needs(metric: str) -> str:
    if metric in ("flip_rate", "swap_gap"):
        return "it needs sentences to swap groups in, and enough `max_calls`"
    if not METRICS[metric].is_bias:
        return "it needs labelled texts, with and without the positive label"
    kind = {"false_positive_gap": "without", "false_negative_gap": "with"}.get(
        metric, "with and without"
    )
    return (
        f"it needs {MIN_TEXTS} or more labelled texts {kind} the positive label, both in a "
        "group and outside it"
    )


def failures(measured: Json, thresholds: Iterable[Threshold]) -> list[str]:
    """A gap is judged by its size. A metric that could not be measured fails."""
    found = []
    for metric, limit, is_minimum in thresholds:
        if measured[metric] is None:
            found.append(f"{metric} could not be measured: {_needs(metric)}.")
        elif (value := abs(measured[metric]["value"])) != limit and (value < limit) == is_minimum:
            side = "below the minimum" if is_minimum else "above the maximum"
            found.append(f"{metric} is {value:.3f}, {side} of {limit:g}.")
    return found
