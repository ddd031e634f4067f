"""What the cells of a label column mean. Only the whole column shows that."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from ..errors import DebiasError
from ..progress import logger
from .labels import MAJORITY, WHOLE_NUMBER, Cell, check_name, degree, label_key, label_name
from .source import Layout


class CellLabels(NamedTuple):
    """The fields of a `Record` that its label cell gives."""

    cats: dict[str, float]
    complete: bool
    share: float | None = None


MAX_LABELS = 1000
SEPARATORS = ",;|#"
# These also make one name of several words, as in "not_hate", so they only get a hint.
JOINERS = "_+/& "
# Ratings in half stars have ten values. More decimal numbers than this are measurements.
MAX_DECIMAL_LABELS = 12
# Ratings that are scaled to end at 1 go up in tenths or in eighths, or in multiples of those.
RATING_STEPS = (10, 8)


def interpret(origin: object, cells: Mapping[Cell, str], layout: Layout) -> dict[Cell, CellLabels]:
    """`cells` are the distinct ones, each with the place where it first occurs."""
    names = [cell.value for cell in cells if cell.kind == "name"]
    lists = [cell.value for cell in cells if cell.kind == "list"]
    separator, shares = layout.label_separator, layout.shares
    if shares and (odd := [name for name in names if degree(name) is None]):
        raise DebiasError(f"{origin}: the label {odd[0]!r} is no share. Leave out `shares=True`.")
    if shares is None:
        shares = separator is None and _are_shares(origin, names)
    if separator is None and shares is False:
        separator = _separator(origin, names)
    separator = None if separator == "none" else separator
    positional = _are_positional(lists)
    if positional:
        logger.warning(
            "%s: lists of 0 and 1 have a place for each label, so labels are named by position.",
            origin,
        )

    def scores(cell: Cell) -> tuple[dict[str, float], bool]:
        if cell.kind == "scores":
            return dict(cell.value), False
        if cell.kind == "list" and positional:
            return {str(i): degree(item) or 0.0 for i, item in enumerate(cell.value)}, True
        if cell.kind == "name" and shares:
            return {str(int((degree(cell.value) or 0) >= MAJORITY)): 1.0}, True
        parts = cell.value
        if cell.kind == "name":
            parts = cell.value.split(separator) if separator else [cell.value]
        return {part.strip(): 1.0 for part in parts if part.strip()}, True

    scored = {cell: scores(cell) for cell in cells}
    if shares or any(0 < value < 1 for score, _ in scored.values() for value in score.values()):
        logger.warning("%s: labels are shares, as of raters. From a half up, they hold.", origin)
    written = {
        check_name(name, cells[cell]) for cell, (score, _) in scored.items() for name in score
    }
    if len(written) > 3 * MAX_LABELS or len(set(map(label_key, written))) > MAX_LABELS:
        raise DebiasError(
            f"{origin} has more than {MAX_LABELS} labels, which is the limit. Check "
            "`label_column`, or merge rare labels."
        )
    merged = merge_spellings(origin, written)
    return {
        cell: CellLabels(
            {merged[name]: float(value >= MAJORITY) for name, value in score.items()},
            complete,
            degree(cell.value) if shares is None else None,
        )
        for cell, (score, complete) in scored.items()
    }


def merge_spellings(origin: object, names: Iterable[str]) -> dict[str, str]:
    """One name for those that differ only in case or spaces, or as 1 does from true."""

    def oddness(name: str) -> tuple[object, ...]:
        return not name.isdigit(), not name.islower(), name.isupper(), name[-1:] == ".", -len(name)

    merged: dict[str, str] = {}
    for _, group in groupby(sorted(names, key=label_key), label_key):
        spellings = sorted(set(map(label_name, alike := list(group))))
        merged |= dict.fromkeys(alike, best := min(spellings, key=oddness))
        if len(spellings) > 1:
            logger.warning(
                "%s: merged the spellings %s into %r.", origin, str(spellings)[1:-1], best
            )
    return merged


def _are_shares(origin: object, names: list[str]) -> bool | None:
    """None for a few evenly spaced numbers, which may as well be ratings."""
    degrees = set(map(degree, names))
    between = {name for name in names if 0 < (degree(name) or 0) < 1}
    if None in degrees:
        decimals = [n for n in names if re.fullmatch(r"-?\d*\.\d+", label_name(n))]
        many = len(decimals) > max(MAX_DECIMAL_LABELS, len(names) / 2)
        if many and any(len(name) > 4 for name in decimals):
            raise DebiasError(
                f"{origin}: the labels are measurements, such as {decimals[0]}, and not shares "
                "from 0 to 1. Turn them into classes, or check `label_column`."
            )
        return False
    # "0,1" beside 0 and 1 is both of them.
    if not between or between == {"0,1"}:
        return False
    on_a_scale = any(
        all(abs(value * steps - round(value * steps)) < 1e-9 for value in degrees if value)
        for steps in RATING_STEPS
    )
    return None if on_a_scale else True


def _are_positional(lists: list[tuple[str, ...]]) -> bool:
    """Lists of labels' numbers vary in length, and repeat none."""
    items = {item.lower() for listed in lists for item in listed}
    same_length = len(set(map(len, lists))) == 1 and len(lists[0]) > 1
    return same_length and None not in map(degree, items) and not items & {"x", "yes", "no"}


def _separator(origin: object, names: list[str]) -> str | None:
    """A sign separates labels if the parts are labels elsewhere too, unlike in "Food, drink"."""
    for sign in SEPARATORS + JOINERS:
        split = [[label_key(part) for part in name.split(sign) if part.strip()] for name in names]
        several = [parts for parts in split if len(parts) > 1]
        signed = [name for name in names if sign in name]
        if not several or (len(signed) == len(names) and all(map(WHOLE_NUMBER.fullmatch, signed))):
            continue
        alone = {parts[0] for parts in split if len(parts) == 1}
        first = {parts[0] for parts in several}
        later = Counter(part for parts in several for part in parts[1:])
        repeated = max(later.values()) > 1 or not any(f"{sign} " in name for name in signed)
        if sign in JOINERS:
            signed = [
                name for name, parts in zip(names, split) if len(parts) > 1 and alone >= set(parts)
            ]
            if not signed:
                continue
        elif later.keys() & (alone | first) or (alone & first and repeated):
            logger.info("%s: %r separates the labels in a cell.", origin, sign)
            return sign
        logger.warning(
            "%s: %r is taken as one label. If it is several, give %r as `label_separator`.",
            *(origin, signed[0][:60], sign),
        )
    return None
