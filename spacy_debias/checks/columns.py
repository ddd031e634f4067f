"""Groups from the user's own columns: each value, each band of numbers, and their crossings."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from ..data.records import Membership
from ..errors import DebiasError

MAX_GROUPS = 500
# Up to this many different numbers are taken for codes or grades, and each is a group.
MAX_CODES = 10
# Each crossing of two columns is a group, so more columns would leave no power to tell anything.
MAX_COLUMNS = 6
QUARTERS, TENTHS = np.arange(1, 4) / 4, np.arange(1, 10) / 10

Members = dict[str, np.ndarray]


class NumericGroup(NamedTuple):
    """A group from a column that was cut into bands: a range of numbers, or a single one."""

    column: str
    is_one_number: bool


class ColumnGroups(NamedTuple):
    """Which rows each group has, by its name.

    A column of many numbers may hold quantities or codes. Its bands are among the `single` groups.
    The `extra` ones are the two sides of round numbers, and each whole number on its own.
    """

    single: Members
    extra: Members
    crossed: Members
    numeric: dict[str, NumericGroup]


def column_groups(rows: Sequence[Membership], codes: Collection[str] = ()) -> ColumnGroups:
    """`codes` are the columns that are not cut into bands. A lone column is named "group"."""
    names = sorted({name for row in rows if isinstance(row, Mapping) for name in row})
    if len(names) > MAX_COLUMNS:
        raise DebiasError(f"There are {len(names)} group columns. Give {MAX_COLUMNS} at most.")
    found, columns = ColumnGroups({}, {}, {}, {}), []
    for name in names or ["group"]:
        cells = [row.get(name) if isinstance(row, Mapping) else row for row in rows]
        prefix = f"{name}: " * bool(names)
        bands, sides, numbers, words = (
            {prefix + value: inside for value, inside in groups.items()}
            for groups in _groups_of(cells, name, name in codes)
        )
        columns.append(bands | words)
        found.single.update(bands | words)
        found.extra.update(sides | numbers)
        found.numeric.update(
            {group: NumericGroup(name, group in numbers) for group in bands | sides | numbers}
        )
    return found._replace(crossed=dict(_crossings(columns)))


def _crossings(columns: list[Members]) -> Iterator[tuple[str, np.ndarray]]:
    """Of every two columns, and then of every three. The largest are kept."""
    columns = [column for column in columns if column]
    names = [list(column) for column in columns]
    codes = [np.select(list(column.values()), range(len(column)), -1) for column in columns]
    found = []
    for chosen in (*combinations(range(len(columns)), 2), *combinations(range(len(columns)), 3)):
        cells, counts = np.unique([codes[i] for i in chosen], axis=1, return_counts=True)
        found += [(n, chosen, cell) for n, cell in zip(counts, cells.T.tolist()) if min(cell) >= 0]
    for _, chosen, cell in sorted(found, key=lambda crossing: (len(crossing[1]), -crossing[0]))[
        :MAX_GROUPS
    ]:
        parts = {names[i][code]: codes[i] == code for i, code in zip(chosen, cell)}
        yield ", ".join(parts), np.all(list(parts.values()), axis=0)


def _groups_of(
    cells: Sequence[str | None], column: str, are_codes: bool
) -> tuple[Members, Members, Members, Members]:
    """One column's bands, their sides, the whole numbers in them, and its other values."""
    values, array = sorted({cell for cell in cells if cell}), np.array(cells, object)
    numbers = {value: number for value in values if np.isfinite(number := _number(value))}
    bands: Members = {}
    sides: Members = {}
    whole: list[str] = []
    if len(numbers) > MAX_CODES and not are_codes:
        bands, sides = _bands(np.array([numbers.get(cell or "", np.nan) for cell in cells]))
        if len(values) <= MAX_GROUPS and all(map(float.is_integer, numbers.values())):
            whole = list(numbers)
        values = [value for value in values if value not in numbers]
    if len(values) > MAX_GROUPS:
        raise DebiasError(
            f"The group column {column!r} has {len(values)} values, and the limit is {MAX_GROUPS}. "
            "Name a column of group names, not of ids or free text."
        )
    return bands, sides, {v: array == v for v in whole}, {v: array == v for v in values}


def _number(value: str) -> float:
    """NaN for a word, and for a code with a leading zero."""
    try:
        return (
            np.nan if value[0] == "0" and value[1:2].isdigit() else float(value.replace(",", "."))
        )
    except ValueError:
        return np.nan


def _bands(numbers: np.ndarray) -> tuple[Members, Members]:
    """Bands of about a quarter of the rows each, between round numbers.

    A gap may begin inside a band, so the two sides of other round numbers are given too.
    """
    known = numbers[~np.isnan(numbers)]
    # Where most rows have one value, such as 0, the others would all be in one band.
    spread = known if np.ptp(np.quantile(known, QUARTERS)) else np.unique(known)
    decimals = -int(np.floor(np.log10(np.ptp(np.quantile(spread, QUARTERS)) / 2)))
    edges, cuts = (np.unique(np.quantile(spread, at).round(decimals)) for at in (QUARTERS, TENTHS))
    whole = decimals <= 0 and not (known % 1).any()

    def between(ends: Iterable[tuple[float, float]]) -> Members:
        found = {_band_name(a, b, whole): (numbers >= a) & (numbers < b) for a, b in ends}
        return {name: inside for name, inside in found.items() if inside.any()}

    bands = between(pairwise([-np.inf, *edges, np.inf]))
    sides = between(ends for cut in cuts for ends in ((-np.inf, cut), (cut, np.inf)))
    return bands, {name: inside for name, inside in sides.items() if name not in bands}


def _band_name(low: float, high: float, whole: bool) -> str:
    if np.isinf(low) or np.isinf(high):
        return f"under {high:.12g}" if np.isinf(low) else f"{low:.12g} and over"
    return f"{low:.12g} to {high - 1:.12g}" if whole else f"{low:.12g} to under {high:.12g}"
