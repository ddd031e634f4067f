"""Reads one cell of labels, in any of the forms that people store them in."""

import ast
import json
import re
import unicodedata
from typing import Any, NamedTuple

from ..errors import DebiasError
from ..plain_text import encodable
from .records import MAX_NAME_LENGTH
from .source import Row, is_blank

WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}|(-?\d+)\.0+")
SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE]\+\d\d?")
SHARE = re.compile(r"(\d*[.,]?\d+(?:e-\d+)?) ?(%?)", re.IGNORECASE)
# numpy prints a list with spaces, not commas.
NUMPY_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(-?\d+)\.?(?![\d.])|(\d*\.\d+|True|False)""")
NUMPY_LIST = re.compile(rf"\[\s*(?:(?:{NUMPY_ITEM.pattern})(?:\s+|(?=\])))+\]")
YES_OR_NO = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "x": 1.0}
# A label holds if at least this share of raters gave it.
MAJORITY = 0.5
# A cell may list every label, each with a score.
MAX_CELL_LENGTH = 100_000


class Cell(NamedTuple):
    """A `name`, a `list` of names, or `scores`: pairs of a name and how far it is true."""

    kind: str
    value: Any


def tidy(value: Any) -> str:
    text = unicodedata.normalize("NFKC", encodable(str(value)))
    return " ".join(text.replace("\u200b", "").split())


def label_name(value: Any) -> str:
    """1, 1.0, "1" and "1.0" are one label. So are the spellings of a boolean."""
    text = tidy(value)
    if text.lower() in ("true", "false"):
        return text.lower()
    if SCIENTIFIC.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    return whole[1] or whole[2] if (whole := WHOLE_NUMBER.fullmatch(text)) else text


def label_key(value: Any) -> str:
    """The same for all spellings of one label: case, spaces, a full stop, and 1 for true."""
    key = label_name(value).casefold().replace(" ", "")
    key = key[:-1] if key[-1:] == "." and key[-2:-1].isalnum() else key
    return {"true": "1", "false": "0"}.get(key, key)


def degree(value: Any) -> float | None:
    """A yes, a no or a share as a number from 0 to 1, or None if the value is none of those."""
    if isinstance(value, list | dict) or len(text := str(value).strip().lower()) > 30:
        return None
    if share := SHARE.fullmatch(text):
        number = float(share[1].replace(",", ".")) / (100 if share[2] else 1)
        return number if number <= 1 else None
    return YES_OR_NO.get(text)


def check_name(name: str, where: str, kind: str = "label") -> str:
    if len(name) > MAX_NAME_LENGTH:
        raise DebiasError(
            f"{where}: the {kind} has {len(name):,} characters, and the limit is "
            f"{MAX_NAME_LENGTH}. Check `{kind}_column`."
        )
    return name


def read_cell(row: Row, column: str) -> Cell | None:
    """None if the row is not labelled."""
    value = row.values.get(column)
    if isinstance(value, str) and len(value) > MAX_CELL_LENGTH:
        check_name(value, row.where)
    value = _parse(value)
    # Label Studio's short forms have this for several choices.
    if isinstance(value, dict) and isinstance(value.get("choices"), list):
        value = value["choices"]
    answer = row.values.get("answer") if column in ("accept", "label", "cats") else None
    if is_blank(value) or value == {} or answer == "ignore":
        return None
    if isinstance(value, dict | list | tuple | set) and answer == "reject":
        return None
    if isinstance(value, dict):
        return scores_cell(row, {name: v for name, v in value.items() if not is_blank(v)})
    if isinstance(value, list | tuple | set):
        if any(isinstance(item, list | dict) for item in value):
            raise DebiasError(f"{row.where}: {column!r} must list label names, not {value!r:.60}.")
        items = sorted(value, key=str) if isinstance(value, set) else value
        return Cell("list", tuple(tidy(item) for item in items if not is_blank(item)))
    # Prodigy's yes-or-no questions each settle one label and leave the others unknown.
    if answer in ("accept", "reject"):
        return Cell("scores", ((tidy(value), float(answer == "accept")),))
    return Cell("name", tidy(value))


def scores_cell(row: Row, scores: dict[str, Any]) -> Cell | None:
    degrees = tuple((tidy(name), degree(score)) for name, score in scores.items())
    for (name, found), score in zip(degrees, scores.values()):
        if found is None:
            raise DebiasError(
                f"{row.where}: the label {name:.60} has the value {score!r:.60}. Use 0 or 1, and "
                "leave out a label that is unknown."
            )
    return Cell("scores", degrees) if degrees else None


def _parse(value: Any) -> Any:
    """A list or mapping that was written into a cell, as JSON or as Python or numpy prints it."""
    text = value.strip() if isinstance(value, str) else ""
    if text[:1] + text[-1:] not in ("[]", "{}", "()"):
        return value
    if NUMPY_LIST.fullmatch(text):
        return ["".join(groups) for groups in NUMPY_ITEM.findall(text)]
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    # A list with no quotes around its names.
    return text[1:-1].split(",") if text[0] == "[" else value
