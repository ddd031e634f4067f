"""How components are stored: msgpack with a format number and a checksum, and never pickle."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar, Self

import srsly

from .data.outputs import replacing
from .errors import DebiasError, check_format

FORMAT = 6
# The first format with a checksum.
FIRST_SEALED = 2
# Anything smaller is not worth sharing between components.
MIN_SHARED_BYTES = 2**16
SHARED, HEAD_BYTES = "shared bytes", 256
# The sources of the word lists ask that this goes wherever a copy of them does.
NOTICE = files(__package__) / "NOTICE"


class Damaged(DebiasError):
    """Stored bytes are not those that were written."""


def seal(stored: dict[str, Any]) -> bytes:
    body = srsly.msgpack_dumps(stored)
    checksum = _checksum(body, FORMAT)
    return srsly.msgpack_dumps({"format": FORMAT, "checksum": checksum, "body": body})


def unpack(data: bytes, what: str) -> dict[str, Any]:
    """The outer layer of what was stored, with a `format` that this release reads."""
    try:
        outer: Any = srsly.msgpack_loads(data)
        outer["format"]
    except Exception:  # msgpack raises many unrelated types.
        raise Damaged(f"The stored {what} is damaged.") from None
    check_format(what, outer, FORMAT)
    return outer


def unseal(data: bytes, what: str) -> dict[str, Any]:
    """What was sealed, with its `format`."""
    outer = unpack(data, what)
    body, version = outer.get("body"), outer["format"]
    if (
        version < FIRST_SEALED
        or not isinstance(body, bytes)
        or (_checksum(body, version) != outer.get("checksum"))
    ):
        raise Damaged(f"The stored {what} is damaged.")
    return {"format": version, **srsly.msgpack_loads(body)}  # type: ignore[dict-item]


def _checksum(body: bytes, version: int) -> int:
    """It starts from the format, so that a damaged number cannot pass for an earlier format."""
    return zlib.crc32(body, version - FIRST_SEALED)


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """A file's bytes. Damage that shows while they are used is reported with the file's name."""
    try:
        yield path.read_bytes()
    except (Damaged, FileNotFoundError, KeyError, IndexError, TypeError, ValueError) as error:
        if isinstance(error, DebiasError) and not isinstance(error, Damaged):
            raise DebiasError(f"{path}: {error}") from None
        raise DebiasError(
            f"{path} is damaged or missing. Restore it from a copy, or save the pipeline again."
        ) from error


class StoredInOneFile:
    """`to_disk` and `from_disk` for a component that has `to_bytes` and `from_bytes`."""

    state_file: ClassVar[str]
    to_bytes: Callable[..., bytes]
    from_bytes: Callable[..., Any]

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self._write(path, self.to_bytes())

    def _write(self, path: str | Path, data: bytes) -> None:
        with replacing(Path(path)) as folder:
            folder.mkdir()
            (folder / self.state_file).write_bytes(data)
            (folder / NOTICE.name).write_bytes(NOTICE.read_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        with reading(Path(path) / self.state_file) as data:
            return self.from_bytes(data)


def _replace(value: Any, change: Callable[[Any], Any]) -> Any:
    changed = change(value)
    if changed is value and isinstance(value, dict):
        return {key: _replace(inner, change) for key, inner in value.items()}
    if changed is value and isinstance(value, list) and not isinstance(next(iter(value), 0), float):
        return [_replace(inner, change) for inner in value]
    return changed


def leave_out_shared(stored: Any, other: bytes) -> Any:
    """Put a reference in place of each large value, such as an encoder, that `other` holds too."""

    def refer(value: Any) -> Any:
        if isinstance(value, bytes) and len(value) >= MIN_SHARED_BYTES:
            reference: list[Any] = [value[:HEAD_BYTES], len(value), zlib.crc32(value)]
            if _find(other, *reference) == value:
                return {SHARED: reference}
        return value

    return _replace(stored, refer)


def put_back_shared(stored: Any, other: bytes) -> Any:
    def fetch(value: Any) -> Any:
        if not (isinstance(value, dict) and SHARED in value):
            return value
        if (found := _find(other, *value[SHARED])) is None:
            raise Damaged("A shared value is missing.")
        return found

    return _replace(stored, fetch)


def _find(data: bytes, head: bytes, size: int, checksum: int) -> bytes | None:
    at = data.find(head)
    while at >= 0:
        if zlib.crc32(found := data[at : at + size]) == checksum:
            return found
        at = data.find(head, at + 1)
    return None
