"""What the cells of a label column mean. Only the whole column shows that."""

import re
from collections import Counter
from collections.abc import Mapping

from ..errors import DebiasError
from ..progress import logger
from .labels import WHOLE_NUMBER, Cell, check_name, degree, label_key, label_name

# A row's labels, and whether all others are negative.
Meaning = tuple[dict[str, float], bool]
MAX_LABELS = 1000
# A label holds if at least this share of raters gave it.
MAJORITY = 0.5
SEPARATORS = ",;|#"
# Ratings in half stars have ten values. More decimal numbers than this are measurements.
MAX_DECIMAL_LABELS = 12


def interpret(
    origin: object, cells: Mapping[Cell, str], separator: str | None
) -> dict[Cell, Meaning]:
    """`cells` are the distinct ones, each with the place where it first occurs."""
    names = [cell.value for cell in cells if cell.kind == "name"]
    lists = [cell.value for cell in cells if cell.kind == "list"]
    shares = separator is None and _are_shares(origin, names)
    separator = None if shares or separator == "none" else separator or _separator(origin, names)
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
        parts = (
            cell.value
            if cell.kind == "list"
            else cell.value.split(separator)
            if separator
            else [cell.value]
        )
        return {part.strip(): 1.0 for part in parts if part.strip()}, True

    scored = {cell: scores(cell) for cell in cells}
    if shares or any(0 < value < 1 for own, _ in scored.values() for value in own.values()):
        logger.warning(
            "%s: labels are shares, as of raters. From %g up, one counts as 1.", origin, MAJORITY
        )
    spelled: dict[str, str] = {}
    for cell, (own, _) in scored.items():
        spelled.update(
            (name, label_name(check_name(name, cells[cell])))
            for name in own.keys() - spelled.keys()
        )
        if len(spelled) > 3 * MAX_LABELS:
            break
    merged = merge_spellings(origin, list(dict.fromkeys(sorted(spelled.values()))))
    if len(set(merged.values())) > MAX_LABELS or len(spelled) > 3 * MAX_LABELS:
        raise DebiasError(
            f"{origin} has more than {MAX_LABELS} labels, which is the limit. Check "
            "`label_column`, or merge rare labels."
        )
    return {
        cell: (
            {merged[spelled[name]]: float(value >= MAJORITY) for name, value in own.items()},
            complete,
        )
        for cell, (own, complete) in scored.items()
    }


def merge_spellings(origin: object, names: list[str]) -> dict[str, str]:
    """One name for those that differ only in case or spaces, or as 1 does from true."""
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(label_key(name), []).append(name)
    merged: dict[str, str] = {}
    for own in alike.values():
        best = min(
            own,
            key=lambda name: (
                not name.isdigit(),
                not name.islower(),
                name.isupper(),
                name.endswith("."),
                -len(name),
            ),
        )
        merged |= dict.fromkeys(own, best)
        if len(own) > 1:
            logger.warning(
                "%s: merged the spellings %s into %r.", origin, ", ".join(map(repr, own)), best
            )
    return merged


def _are_shares(origin: object, names: list[str]) -> bool:
    degrees = set(map(degree, names))
    between = {name for name in names if 0 < (degree(name) or 0) < 1}
    if None in degrees:
        decimals = [n for n in names if re.fullmatch(r"-?\d*\.\d+", label_name(n))]
        if (
            len(decimals) > MAX_DECIMAL_LABELS
            and len(decimals) > len(names) / 2
            and any(len(n) > 4 for n in decimals)
        ):
            raise DebiasError(
                f"{origin}: the labels are measurements, such as {decimals[0]}, and not shares "
                "from 0 to 1. Turn them into classes, or check `label_column`."
            )
        return False
    if degrees == {0, 0.5, 1}:
        logger.warning(
            "%s: 0, 0.5 and 1 are taken as three classes. If they are shares, round them.", origin
        )
        return False
    # "0,1" beside 0 and 1 is both of them.
    return bool(between) and between != {"0,1"}


def _are_positional(lists: list[tuple[str, ...]]) -> bool:
    """Lists of labels' numbers vary in length, and repeat none."""
    same_length = len({len(own) for own in lists}) == 1 and len(lists[0]) > 1
    return same_length and all(
        degree(item) is not None and item.lower() not in ("x", "yes", "no")
        for own in lists
        for item in own
    )


def _separator(origin: object, names: list[str]) -> str | None:
    """A sign separates labels if the parts are labels elsewhere too, unlike in "Food, drink"."""
    for sign in SEPARATORS:
        split = [[label_key(part) for part in name.split(sign) if part.strip()] for name in names]
        several = [parts for parts in split if len(parts) > 1]
        signed = [name for name in names if sign in name]
        if not several or (len(signed) == len(names) and all(map(WHOLE_NUMBER.fullmatch, signed))):
            continue
        alone, first = (
            {parts[0] for parts in split if 0 < len(parts) <= most} for most in (1, MAX_LABELS)
        )
        later = Counter(part for parts in several for part in parts[1:])
        tight = not any(f"{sign} " in name for name in signed)
        if later.keys() & first or (
            alone & {parts[0] for parts in several} and (tight or max(later.values()) > 1)
        ):
            logger.info("%s: %r separates the labels in a cell.", origin, sign)
            return sign
        logger.warning(
            "%s: %r is taken as one label. If it is several, give `label_separator`.",
            origin,
            signed[0][:60],
        )
    return None
