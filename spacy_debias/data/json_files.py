"""JSON files: lines of objects, a list of them, or any of the forms that pandas writes."""

import json
from collections.abc import Iterator
from typing import Any

from ..errors import DebiasError
from .files import check_size, find_encoding, open_text, read_lines, suffix_of
from .objects import object_rows
from .source import Reading, Row, column_key


def read_json_file(reading: Reading) -> Iterator[Row]:
    encoding = find_encoding(reading.path, reading.layout.encoding)
    if _has_object_lines(reading, encoding):
        return object_rows(reading, _lines(reading, encoding), "line")
    check_size([reading.path])
    with open_text(reading.path, encoding) as file:
        items = _items(reading, _parse(reading, file.read().lstrip("\ufeff"), None))
    return object_rows(reading, enumerate(items, 1), "item")


def _has_object_lines(reading: Reading, encoding: str) -> bool:
    with open_text(reading.path, encoding) as file:
        lines = filter(
            None, (line.lstrip("\ufeff").strip() for line in iter(lambda: file.readline(2**24), ""))
        )
        first, second = next(lines, ""), next(lines, "")
    if suffix_of(reading.path) != ".json":
        return (
            not first
            or (first[0] in '{"' and first[-1] not in ",[{")
            or (first[0] + first[-1] == "[]" and bool(second))
        )
    return not first or (first[0] + first[-1] == "{}" and second[:1] == "{")


def _lines(reading: Reading, encoding: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(read_lines(reading.path, encoding), 1):
        if line.strip():
            yield number, _parse(reading, line, number)
        else:
            reading.skipped["empty"] += 1


def _parse(reading: Reading, text: str, line: int | None) -> Any:
    try:
        return json.loads(text.strip() if line else text, strict=False)
    except (ValueError, RecursionError) as error:
        raise DebiasError(
            f"{reading.path}, line {line or getattr(error, 'lineno', 1)}: this is not valid JSON "
            f"({getattr(error, 'msg', 'it is too large or too deep')}). Mend it there."
        ) from None


def _items(reading: Reading, whole: Any) -> list[Any]:
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    if any(isinstance(v, str) and column_key(k) in reading.known for k, v in whole.items()):
        return [whole]
    if {"columns", "data"} <= set(whole):
        return [dict(zip(whole["columns"], cells)) for cells in whole["data"]]
    lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1 and not any(column_key(key) == "text" for key in whole):
        return lists[0]
    parts = list(whole.values())
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(whole, cells)) for cells in zip(*parts)]
    if parts and all(isinstance(part, dict) for part in parts):
        # pandas writes column, then row. Other programs write row, then column.
        def named(keys: Any) -> bool:
            return any(column_key(key) in reading.known for key in keys)

        if named(parts[0]) or (not named(whole) and len(whole) > len(parts[0])):
            return parts
        keys = dict.fromkeys(key for part in parts for key in part)
        return [{name: part.get(key) for name, part in whole.items()} for key in keys]
    return [whole]
