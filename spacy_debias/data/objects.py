"""Python data as rows: dicts, pairs, texts, data frames, Arrow tables and `datasets`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..errors import DebiasError
from .source import ReadState, Row, column_key

# Few enough that a batch of the longest texts is still small.
BATCH_ROWS = 64


@runtime_checkable
class Dataset(Protocol):
    """One split of the `datasets` library, which need not be installed."""

    features: Any

    def with_format(self, type: None) -> Iterable[dict[str, Any]]: ...


def has_columns(data: Any) -> bool:
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    return isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame | Dataset)


def has_splits(data: Any) -> bool:
    """As a `datasets.DatasetDict` does."""
    return isinstance(data, Mapping) and any(isinstance(part, Dataset) for part in data.values())


def read_objects(reading: ReadState, data: Any) -> Iterator[Row]:
    import narwhals

    if isinstance(data, Dataset):
        features = data.features.to_dict() if data.features else {}
        items: Iterable[Any] = with_class_names(data.with_format(None), features)
    elif isinstance(frame := narwhals.from_native(data, pass_through=True), narwhals.LazyFrame):
        items = frame.collect().iter_rows(named=True)
    elif isinstance(frame, narwhals.DataFrame):
        items = frame.iter_rows(named=True)
    elif isinstance(data, Mapping):
        items = _columns(data)
    elif isinstance(data, Iterable):
        items = data
    else:
        raise DebiasError(
            f"Cannot read a {type(data).__name__}. Give a path, a data frame, a Dataset, or a list "
            "of texts or of (text, label) pairs."
        )
    return object_rows(reading, enumerate(items, 1), "row")


def _columns(data: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if has_splits(data):
        raise DebiasError(f"This holds the splits {list(data)}. Give one, such as data['train'].")
    columns = {name: _cells(part) for name, part in data.items()}
    sizes = {name: len(part) for name, part in columns.items()}
    if len(set(sizes.values())) > 1:
        raise DebiasError(f"Each text needs a value in each column, but their lengths are {sizes}.")
    return (dict(zip(columns, cells)) for cells in zip(*columns.values()))


def _cells(column: Any) -> list[Any]:
    """A column of `datasets` keeps its classes' numbers, as a model that learned from it does."""
    has_classes = hasattr(getattr(column, "features", None), "int2str")
    return [None if has_classes and cell == -1 else cell for cell in column]


def object_rows(reading: ReadState, items: Iterable[tuple[int, Any]], unit: str) -> Iterator[Row]:
    keys: dict[Any, str] = {}
    for number, item in items:
        where, item = f"{reading.path}, {unit} {number}", _plain(item)
        if hasattr(item, "reference"):
            item = item.reference
        if hasattr(item, "cats"):
            item = {"text": item.text} | ({"cats": item.cats} if item.cats else {})
        elif isinstance(item, str) or (unit == "row" and (item is None or isinstance(item, float))):
            item = {"text": item}
        elif isinstance(item, list | tuple) and len(item) == 2:
            item = {"text": item[0], "label": item[1]}
            if isinstance(item["label"], dict):
                item["label"] = item["label"].get("cats", item["label"])
        if not isinstance(item, Mapping):
            raise DebiasError(f'{where}: expected an object such as {{"text": ..., "label": ...}}.')
        for key in item.keys() - keys.keys():
            keys[key] = column_key(key)
            reading.spellings[keys[key]] = str(key)
        yield Row(where, {keys[key]: _plain(value) for key, value in item.items()}, item)


def _plain(value: Any) -> Any:
    """The numbers and arrays of numpy and pyarrow as Python's."""
    value = value.as_py() if hasattr(value, "as_py") else value
    return value.tolist() if hasattr(value, "tolist") else value


def stored_features(schema: Any) -> dict[str, Any]:
    """What `datasets` wrote about the columns of an Arrow table."""
    stored = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    return stored.get("info", {}).get("features", {})


def with_class_names(rows: Iterable[dict], features: Mapping[str, Any]) -> Iterator[dict]:
    """`datasets` stores a class as its number, and no class as -1."""
    classes: dict[str, dict[Any, str]] = {}
    for column, feature in features.items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
            classes[column] = dict(enumerate(inner["names"]))
    for row in rows:
        for column, names in classes.items():
            value = row.get(column)
            row[column] = (
                list(map(names.get, value)) if isinstance(value, list) else names.get(value)
            )
        yield row


def as_texts(data: Any) -> list[str]:
    """A list, an array, a Series or a table of one column, as the texts in it and no others."""
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise DebiasError("The texts must be a list. Give [text] for a single one.")
    if has_columns(data) or (isinstance(data, np.ndarray) and data.ndim > 1):
        table = np.asarray(data, object)
        if table.shape[1:] != (1,):
            raise DebiasError("This is a table. Give only its column of texts.")
        data = table[:, 0]
    # scikit-learn's `load_files` gives bytes, which its vectorizers read as UTF-8.
    texts = [text.decode() if isinstance(text, bytes) else text for text in map(_plain, data)]
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise DebiasError(
                f"Text {number} is {text!r:.40}, not a string. Remove it, or fill it in."
            )
    return list(map(str, texts))
