"""Options that several commands share, and their translation into the library's terms."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import DebiasError

READING, BIAS, MODEL, SPEED = "Reading the data", "Words and groups", "Model", "Speed"


def option(help: str, panel: str | None = None, *names: str, **settings: Any) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, show_default=False, **settings)


Pipeline = Annotated[str, Argument(help="A spaCy pipeline, or the output folder of `fit`.")]
Data = Annotated[Path, Argument(help="A CSV, TSV, JSONL, JSON, xlsx, Parquet or .spacy file.")]
Overwrite = Annotated[bool, option("Replace earlier output.", None, "--overwrite")]
TextColumn = Annotated[str | None, option("The column of texts.", READING)]
LabelColumn = Annotated[str | None, option("The column of labels.", READING)]
Encoding = Annotated[str | None, option("The encoding, if it is not found.", READING)]
Sheet = Annotated[str | None, option("The sheet of a workbook.", READING)]
GroupColumn = Annotated[str | None, option("A column that puts texts in groups.", BIAS)]
Terms = Annotated[Path | None, option("A file of terms, one a line, that define groups.", BIAS)]
PositiveLabel = Annotated[str | None, option("The positive label. Default: the rarer.", BIAS)]
Categories = Annotated[Path | None, option("Your own categories, in TOML or JSON.", BIAS)]
Textcat = Annotated[str | None, option("The classifier's name in the pipeline.", MODEL)]
Vectors = Annotated[str | None, option("A Hugging Face encoder or a spaCy pipeline.", MODEL)]
Code = Annotated[Path | None, option("A Python file that registers custom components.", MODEL)]
Budget = Annotated[int | None, option("Model calls per text, for sampled SHAP.", SPEED)]
MaxExplained = Annotated[int | None, option("About how many texts to explain.", SPEED)]
GpuId = Annotated[int, option("The GPU to use. Default: none.", SPEED)]
NProcess = Annotated[int, option("Processes to use; -1 is one per core.", SPEED)]


def set_up(gpu_id: int, code: Path | None) -> None:
    import spacy

    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except (ValueError, RuntimeError) as error:
            raise DebiasError(
                f"Cannot use GPU {gpu_id}: {error}. Install CuPy, or leave out --gpu-id."
            ) from None
    if code is not None:
        spacy.util.import_file("python_code", code)


def _read(path: Path) -> str:
    from ..corpus.decoding import find_encoding

    return path.read_text(find_encoding(path, None))


def read_terms(path: Path | None, group_column: str | None) -> list[str]:
    if path is None:
        return []
    if group_column:
        raise DebiasError("Groups come from --group-column or from --terms. Give only one.")
    terms = [line for line in map(str.strip, _read(path).splitlines()) if line and line[0] != "#"]
    if not terms:
        raise DebiasError(f"{path} has no terms. Write one on each line.")
    return terms


def read_categories(path: Path | None) -> dict[str, Any] | None:
    try:
        return (
            None
            if path is None
            else (json.loads if path.suffix == ".json" else tomllib.loads)(_read(path))
        )
    except ValueError as error:
        raise DebiasError(f"{path} is not valid TOML or JSON: {error}.") from None


def comma_list(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",") if part.strip()]


def detector_overrides(**settings: Any) -> dict[str, Any]:
    return {f"components.stereotype_detector.{k}": v for k, v in settings.items() if v is not None}


def parse_overrides(assignments: list[str] | None) -> dict[str, Any]:
    overrides = {}
    for assignment in assignments or ():
        key, found, value = assignment.partition("=")
        if not found:
            raise DebiasError(f"--set takes KEY=VALUE, such as training.max_epochs=5, not {key!r}.")
        try:
            overrides[key] = json.loads(value)
        except ValueError:
            overrides[key] = value
    return overrides


def print_summary(metrics: dict[str, Any]) -> None:
    from rich.console import Console

    from ..report.terminal import summary

    Console().print(summary(metrics))
