"""Writing results so that an interruption leaves none half-written, and no other file is lost."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import DebiasError


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write a file or folder to. On success its files take their places.

    Any other file in the folder `path` stays.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".part", f".{path.name}.", path.parent) as folder:
        scratch = Path(folder, path.name)
        yield scratch
        if not (scratch.is_dir() and path.is_dir()):
            scratch.replace(path)
            return
        for name in files_under(scratch):
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(path / name)


def files_under(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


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
