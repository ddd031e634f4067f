"""Writing results so that an interruption leaves none half-written, and no other file is lost."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import DebiasError
from .overwriting import put_in_place, scratch_in


@contextmanager
def replacing(path: Path, outdated: Iterable[str] = ()) -> Iterator[Path]:
    """A scratch path to write a file or folder to. On success it takes its place, in one step.

    In the folder `path`, any other file stays unless it is `outdated`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(path if path.is_dir() else path.parent) as scratch:
        new = scratch / (path.name or "new")
        yield new
        if new.is_dir() and path.is_dir():
            put_in_place(new, path, list(outdated))
        else:
            new.replace(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf8")


def write_json(path: Path, data: Any) -> None:
    write_text(path, json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def damaged(path: Path) -> DebiasError:
    return DebiasError(
        f"{path} is damaged. Restore it from a copy, or run again into a new folder."
    )


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text("utf8"))
    except ValueError:
        raise damaged(path) from None


def refuse_existing(paths: Iterable[Path], overwrite: bool) -> None:
    if not overwrite and (found := [path for path in paths if path.exists()]):
        raise DebiasError(f"{found[0]} exists. Choose another `output`, or add `overwrite`.")


@contextmanager
def claiming(paths: Iterable[Path]) -> Iterator[None]:
    """No other command on this machine can write to these paths until the block ends.

    The locks are in the temporary folder, so that nothing appears beside the outputs.
    """
    with ExitStack() as stack:
        for path in {path.resolve() for path in paths}:
            name = hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
            lock = FileLock(Path(tempfile.gettempdir(), f"spacy-debias-{name}.lock"), mode=0o666)
            try:
                stack.enter_context(lock.acquire(timeout=0))
            except Timeout:
                raise DebiasError(
                    f"Another run is writing to {path}. Wait for it, or choose another `output`."
                ) from None
        yield
