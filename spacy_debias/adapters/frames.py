"""A scikit-learn model that reads data frames. One column is corrected, and the others are held."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any

import numpy as np

from ..data.objects import as_texts
from ..data.records import Record
from ..data.source import column_key, is_blank
from ..errors import DebiasError
from ..models.tokens import row_texts
from ..privacy import MIN_TEXTS, redact


@dataclass(frozen=True)
class FrameLayout:
    """
    Attributes:
        columns: All that the model was fitted with, in order.
        typical: A value for each other column that it reads. A text with no row gets these.
        numeric: Those of them whose cells are numbers.
    """

    columns: Sequence[str]
    text_column: str
    typical: Mapping[str, Any]
    numeric: Sequence[str]

    def frame(self, texts: Sequence[str]) -> Any:
        import pandas

        rows = [{**getattr(t, "cells", self.typical), self.text_column: str(t)} for t in texts]
        return pandas.DataFrame(rows, columns=list(self.columns))

    def as_input(self, record: Record) -> Record:
        cells = {name: _cell(record, name, name in self.numeric) for name in self.typical}
        return replace(record, cells=cells)

    def texts(self, frame: Any) -> list[str]:
        """The rows of a pandas or polars frame."""
        import narwhals

        table = narwhals.from_native(frame, eager_only=True)
        if missing := [c for c in (self.text_column, *self.typical) if c not in table.columns]:
            raise DebiasError(
                f"The model reads the column {missing[0]!r}, and this frame has none."
            )
        texts = as_texts(table[self.text_column].to_list())
        rows = table.select(list(self.typical)).iter_rows(named=True) if self.typical else None
        return row_texts(texts, rows)


@dataclass(frozen=True)
class FrameModel:
    estimator: Any
    layout: FrameLayout


def text_column_of(estimator: Any, given: Sequence[str]) -> str | None:
    """The column that is corrected, if the model reads frames. `given` is the user's choice."""
    if layout := getattr(estimator, "frame_layout", None):
        return layout.text_column
    # A vectorizer is given one column by its name, and other transformers a list of them.
    texts = list(dict.fromkeys(c for c in _column_choices(estimator) if isinstance(c, str)))
    chosen = [
        name for name in texts if not given or [column_key(name)] == [*map(column_key, given)]
    ]
    if texts and len(chosen) != 1:
        raise DebiasError(
            f"The model reads texts from the columns {texts}. Name one of them as `text_column`. "
            "The others are held as they are."
        )
    return chosen[0] if chosen else None


def with_layout(
    estimator: Any, column: str, records: Sequence[Record], is_file: bool
) -> FrameModel:
    """The cells of a file are strings, and are read as numbers where pandas would."""
    if layout := getattr(estimator, "frame_layout", None):
        return FrameModel(estimator, layout)
    names = list(map(str, estimator.feature_names_in_))
    others = [name for name in _columns_read(estimator, names) if name != column]
    if others and not records:
        raise DebiasError(f"The model also reads the columns {others}. Give a frame that has them.")
    typical, numeric = {}, []
    for name in others:
        cells = [cell for r in records if not is_blank(cell := _cell(r, name, False))]
        if is_file or not any(isinstance(cell, str) for cell in cells):
            with suppress(ValueError, TypeError):
                cells = [cell if isinstance(cell, int) else _number(cell) for cell in cells]
                numeric.append(name)
        typical[name] = _typical(cells, name in numeric)
    return FrameModel(estimator, FrameLayout(names, column, typical, numeric))


def _number(cell: Any) -> float:
    return int(cell) if isinstance(cell, str) and cell.strip("- ").isdigit() else float(cell)


def _typical(cells: list[Any], is_numeric: bool) -> Any:
    """It is saved, so a string must be a common one."""
    if not cells or is_numeric:
        return median_low(cells) if cells else None
    ((value, count),) = Counter(cells).most_common(1)
    return redact(str(value)) if count >= MIN_TEXTS else ""


def _cell(record: Record, name: str, is_numeric: bool) -> Any:
    if (key := column_key(name)) not in (record.columns or {}):
        raise DebiasError(f"{record.where}: the model reads the column {name!r}, which is missing.")
    cell = (record.columns or {})[key]
    if is_blank(cell):
        return float("nan") if is_numeric or not isinstance(cell, str) else cell
    return _number(cell) if is_numeric and isinstance(cell, str) else cell


def _column_choices(estimator: Any) -> list[Any]:
    """What each used part of a ColumnTransformer at the model's start selects."""
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, ColumnTransformer):
        parts: Iterable[Any] = getattr(estimator, "transformers_", ())
        return [columns for _, step, columns in parts if step != "drop"]
    if isinstance(estimator, Pipeline):
        return _column_choices(estimator[0])
    names = "best_estimator_", "estimator_", "calibrated_classifiers_", "estimators_", "estimator"
    inner: Any = next((getattr(estimator, name) for name in names if hasattr(estimator, name)), [])
    members = inner if isinstance(inner, list) else [inner]
    return [columns for member in members for columns in _column_choices(member)]


def _columns_read(estimator: Any, names: list[str]) -> list[str]:
    import pandas
    from sklearn.utils import _safe_indexing

    header = pandas.DataFrame([names], columns=names)
    chosen = (_safe_indexing(header, columns, axis=1) for columns in _column_choices(estimator))
    return list(dict.fromkeys(name for part in chosen for name in np.ravel(part).tolist()))
