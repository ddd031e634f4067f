"""The decisions file, which says of each shortcut and suspect whether to remove it or keep it.

    {"format": 1, "remove": ["reuters", {"pattern": "Ticket [0-9]+"}], "keep": ["tennis"]}

The report's page saves one. Its entries have the form that `naming` describes.
"""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..data.files import read_text
from ..errors import DebiasError, check_format
from .naming import Named, named_shortcuts

FILE, FORMAT = "decisions.json", 1
DecisionsFile = str | PathLike[str] | Mapping[str, Any] | None


class ReviewDecisions(NamedTuple):
    remove: list[Named]
    keep: list[Named]


def read_decisions(given: DecisionsFile) -> ReviewDecisions | None:
    """From the file, or from a mapping with its content."""
    if given is None:
        return None
    name, content = ("`decisions`", given) if isinstance(given, Mapping) else _read(given)
    if not (
        isinstance(content, Mapping)
        and {"remove", "keep"} & set(content)
        and set(content) <= {"format", "remove", "keep"}
        and all(isinstance(content.get(key, []), list) for key in ("remove", "keep"))
    ):
        raise DebiasError(
            f'{name} must hold the lists "remove" and "keep", and nothing else. Save it from the '
            "review in a report."
        )
    check_format("decisions file", {"format": FORMAT, **content}, FORMAT)
    decisions = ReviewDecisions(content.get("remove", []), content.get("keep", []))
    try:
        removed, kept = ({s.text for s in named_shortcuts(entries)} for entries in decisions)
    except DebiasError as error:
        raise DebiasError(f"{name} has a bad entry: {error}") from None
    if both := sorted(removed & kept):
        raise DebiasError(f"{name} says both to remove and to keep {both[0]!r}. Choose one.")
    return decisions


def _read(given: Any) -> tuple[str, Any]:
    if not (isinstance(given, str | PathLike) and Path(given).is_file()):
        raise DebiasError(
            f"`decisions` is {given!s:.200}, which is no file. Give the path of {FILE}."
        )
    try:
        return str(given), json.loads(read_text(Path(given)))
    except json.JSONDecodeError as error:
        raise DebiasError(f"{given} is not valid JSON: {error}.") from None
