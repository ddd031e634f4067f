"""Groups from the user's own columns: each value, each band of numbers, and their crossings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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


class ColumnGroups(NamedTuple):
    """Which rows each group has, by its name. `sides` are those above and below a round number."""

    single: Members
    sides: Members
    crossed: Members


def column_groups(rows: Sequence[Membership]) -> ColumnGroups:
    names = dict.fromkeys(name for row in rows if isinstance(row, Mapping) for name in row)
    if not names:
        cells = [row if isinstance(row, str) else None for row in rows]
        return ColumnGroups(*_groups_of(cells, "group"), {})
    if len(names) > MAX_COLUMNS:
        raise DebiasError(f"There are {len(names)} group columns. Give {MAX_COLUMNS} at most.")
    columns: list[Members] = []
    sides: Members = {}
    for name in names:
        cells = [row.get(name) if isinstance(row, Mapping) else None for row in rows]
        own, more = (
            {f"{name}: {value}": inside for value, inside in groups.items()}
            for groups in _groups_of(cells, repr(name))
        )
        columns.append(own)
        sides |= more
    single = {name: inside for column in columns for name, inside in column.items()}
    return ColumnGroups(single, sides, dict(_crossings(columns)))


def _crossings(columns: list[Members]) -> Iterator[tuple[str, np.ndarray]]:
    """Of every two columns, and then of every three. The largest are kept."""
    columns = [own for own in columns if own]
    names = [list(own) for own in columns]
    codes = [np.select(list(own.values()), range(len(own)), -1) for own in columns]
    found = []
    for chosen in (*combinations(range(len(columns)), 2), *combinations(range(len(columns)), 3)):
        cells, counts = np.unique([codes[i] for i in chosen], axis=1, return_counts=True)
        found += [(n, chosen, cell) for n, cell in zip(counts, cells.T.tolist()) if min(cell) >= 0]
    for _, chosen, cell in sorted(found, key=lambda own: (len(own[1]), -own[0]))[:MAX_GROUPS]:
        parts = {names[i][code]: codes[i] == code for i, code in zip(chosen, cell)}
        yield ", ".join(parts), np.all(list(parts.values()), axis=0)


def _groups_of(cells: Sequence[str | None], column: str) -> tuple[Members, Members]:
    """The groups of one column, and its sides if it holds numbers."""
    values = sorted({cell for cell in cells if cell})
    numbers = {value: number for value in values if np.isfinite(number := _number(value))}
    bands: Members = {}
    sides: Members = {}
    if len(numbers) > MAX_CODES:
        bands, sides = _bands(np.array([numbers.get(cell or "", np.nan) for cell in cells]))
        values = [value for value in values if value not in numbers]
    if len(values) > MAX_GROUPS:
        raise DebiasError(
            f"The {column} column has {len(values)} values, and the limit is {MAX_GROUPS}. "
            "Name a column of group names, not of ids or free text."
        )
    array = np.array(cells, object)
    return bands | {value: array == value for value in values}, sides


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
