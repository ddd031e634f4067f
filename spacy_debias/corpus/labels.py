"""Reads a row's labels, in any of the forms that people store them in."""

import ast
import json
import re
import unicodedata
from typing import Any

from ..errors import DebiasError
from .rows import Row, is_blank

WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}|(-?\d+)\.0+")
SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE]\+\d\d?")


def label_name(value: Any) -> str:
    """1, 1.0, "1" and "1.0" are one label. So are the spellings of a boolean."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).replace("\u200b", "").split())
    if text.lower() in ("true", "false"):
        return text.lower()
    if SCIENTIFIC.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    return whole[1] or whole[2] if (whole := WHOLE_NUMBER.fullmatch(text)) else text


def read_cats(row: Row, column: str) -> tuple[dict[str, float], bool] | None:
    """The labels, and whether all others are negative. None if the row is not labelled."""
    value = _parse(row.values.get(column))
    answer = row.values.get("answer") if column in ("accept", "label") else None
    if is_blank(value) or value == {} or answer == "ignore":
        return None
    if isinstance(value, dict):
        known = {name: score for name, score in value.items() if not is_blank(score)}
        return {label_name(name): _truth(row, name, score) for name, score in known.items()}, False
    if isinstance(value, list | tuple):
        if any(isinstance(item, list | dict) for item in value):
            raise DebiasError(f"{row.where}: {column!r} must list label names, not {value!r:.60}.")
        names = [label_name(item) for item in value if not is_blank(item)]
        return None if answer == "reject" else (dict.fromkeys(names, 1.0), True)
    # Prodigy's yes-or-no questions each settle one label and leave the others unknown.
    if answer in ("accept", "reject"):
        return {label_name(value): float(answer == "accept")}, False
    return {label_name(value): 1.0}, True


def _parse(value: Any) -> Any:
    """A list or mapping that was written into a cell, as JSON or as Python prints it."""
    if isinstance(value, str) and (text := value.strip())[:1] + text[-1:] in ("[]", "{}"):
        for parse in (json.loads, ast.literal_eval):
            try:
                parsed = parse(text)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            return sorted(parsed, key=str) if isinstance(parsed, set) else parsed
    return value


def _truth(row: Row, name: str, score: Any) -> float:
    truth = {"0": 0.0, "false": 0.0, "1": 1.0, "true": 1.0}.get(label_name(score))
    if truth is None:
        raise DebiasError(
            f"{row.where}: the label {name!r} has the value {score!r}. Use 0 or 1, and leave out "
            "a label that is unknown."
        )
    return truth
