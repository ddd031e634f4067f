"""JSON files: objects in a row or in a list, and the forms of pandas and Label Studio."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..errors import DebiasError
from .columns import LABEL_NAMES
from .files import check_size, find_encoding, open_text, read_lines, suffix_of
from .labels import MAJORITY
from .objects import object_rows
from .source import ReadState, Row, column_key

DECODER, START = json.JSONDecoder(strict=False), re.compile(r"[^\s\ufeff]")


def read_json_file(reading: ReadState) -> Iterator[Row]:
    encoding = find_encoding([reading.path], reading.layout.encoding)
    if _has_object_lines(reading, encoding):
        lines = enumerate(read_lines(reading.path, encoding), 1)
        items = ((n, parsed) for n, line in lines for parsed in _parse(reading, line.strip(), n))
        return object_rows(reading, ((n, _flat(entry)) for n, entry in items), "line")
    check_size([reading.path])
    with open_text(reading.path, encoding) as file:
        values = list(_parse(reading, file.read(), None))
    found = _items(reading, values[0]) if len(values) == 1 else values
    return object_rows(reading, enumerate(map(_flat, found), 1), "item")


def _has_object_lines(reading: ReadState, encoding: str) -> bool:
    with open_text(reading.path, encoding) as file:
        lines = (line.strip("\ufeff \t\r\n") for line in iter(lambda: file.readline(2**24), ""))
        first, second = islice(chain(filter(None, lines), ["", ""]), 2)
    several = second[:1] == "{" or suffix_of(reading.path) != ".json"
    return several and first[:1] in '{"' and not first.endswith((",", "[", "{"))


def _parse(reading: ReadState, text: str, line: int | None) -> Iterator[Any]:
    """Each value in the text. jq writes one after another."""
    end = 0
    while found := START.search(text, end):
        try:
            value, end = DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise DebiasError(
                f"{reading.path}, line {line or getattr(error, 'lineno', 1)}: this is not valid "
                f"JSON ({getattr(error, 'msg', 'it is too large or too deep')}). Mend it there."
            ) from None
        yield value


def _flat(item: Any) -> Any:
    """A task of Label Studio as its data, and the choices that most of its annotations made."""
    if not (
        isinstance(item, dict) and "annotations" in item and isinstance(item.get("data"), dict)
    ):
        return item
    done = [annotation for annotation in item["annotations"] if not annotation.get("was_cancelled")]
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for result in (result for annotation in done for result in annotation.get("result", ())):
        if choices := result.get("value", {}).get("choices"):
            votes[result["from_name"]].update(choices)
    chosen = {
        f"{name} label": [label for label, n in voted.items() if n > MAJORITY * len(done)] or None
        for name, voted in votes.items()
    }
    # The data may hold the labels that were imported with it, which these overrule.
    return {
        k: cell for k, cell in item["data"].items() if column_key(k) not in LABEL_NAMES
    } | chosen


def _items(reading: ReadState, whole: Any) -> list[Any]:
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
