"""Loading pipelines, and writing results so that an interruption leaves none half-written."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from ..errors import DebiasError


def load_pipeline(name: str | Path) -> Language:
    """An installed package, a pipeline's folder, or the output folder of `fit`."""
    if (Path(name) / "debiased" / "config.cfg").exists():
        name = Path(name) / "debiased"
    try:
        return spacy.load(name)
    except DebiasError:
        raise
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0].split(". ")[0]
        raise DebiasError(
            f"Cannot load the pipeline {str(name)!r}: {cause}. Give an installed spaCy package or "
            "a pipeline's folder, and --code if it has custom components."
        ) from None


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write a file or folder to. It takes the place of `path` on success."""
    scratch = path.with_name(f".{path.name}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(scratch)
    try:
        yield scratch
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)
    finally:
        remove(scratch)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf8")


def write_json(path: Path, data: Any) -> None:
    write_text(path, json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf8"))


def refuse_existing(paths: Iterable[Path], overwrite: bool) -> None:
    if not overwrite and (found := [path for path in paths if path.exists()]):
        raise DebiasError(f"{found[0]} exists. Choose another output, or add --overwrite.")
