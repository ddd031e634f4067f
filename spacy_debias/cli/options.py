"""Options that several commands share, and their translation into the library's terms."""

import json
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import DebiasError
from .wording import with_flags

if TYPE_CHECKING:
    from ..report.result import Report
    from ..workers import Workers

READING, BIAS, MODEL, SPEED = "Reading the data", "Words and groups", "Model", "Speed"


def option(help: str, panel: str | None = None, *names: str, **settings: Any) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, show_default=False, **settings)


Pipeline = Annotated[str, Argument(help="A spaCy pipeline, or the output folder of `fit`.")]
Data = Annotated[
    Path, Argument(help="A CSV, text, JSON, xlsx, Parquet or .spacy file, or a folder.")
]
Overwrite = Annotated[bool, option("Replace earlier output.", None, "--overwrite")]
ReportFolder = Annotated[Path | None, option("A folder for the report.", None, "--output", "-o")]
PipelineFolder = Annotated[Path, option("The folder for the pipeline.", None, "--output", "-o")]
TextColumn = Annotated[list[str] | None, option("The column of texts. Repeat to join.", READING)]
LabelColumn = Annotated[
    list[str] | None, option("The column of labels. Repeat for 0/1 columns.", READING)
]
Separator = Annotated[str | None, option("What is between cells: a sign, tab or none.", READING)]
Header = Annotated[
    bool | None, option("Whether the first row names the columns.", READING, "--header/--no-header")
]
LabelSeparator = Annotated[
    str | None, option("What is between labels in a cell, or none.", READING)
]
Shares = Annotated[
    bool | None,
    option("Whether labels from 0 to 1 are shares of raters.", READING, "--shares/--no-shares"),
]
LabelsFile = Annotated[
    list[Path] | None, option("A label on each line, for each file of texts.", READING)
]
Encoding = Annotated[str | None, option("The encoding, if it is not found.", READING)]
Sheet = Annotated[str | None, option("The sheet of a workbook.", READING)]
GroupColumn = Annotated[
    list[str] | None, option("A column that puts texts in groups. Repeat to cross.", BIAS)
]
Terms = Annotated[Path | None, option("A file of terms, one a line, that define groups.", BIAS)]
PositiveLabel = Annotated[str | None, option("The positive label. Default: the rarer.", BIAS)]
Categories = Annotated[Path | None, option("Your own categories, in TOML or JSON.", BIAS)]
Scope = Annotated[
    str | None,
    option("Categories to correct: a,b, all or none. Default: all but the task's subject.", BIAS),
]
Subject = Annotated[str | None, option("Categories that the task is about, as a,b.", BIAS)]
NeverCorrect = Annotated[str | None, option("Words or phrases to leave as they are, as a,b.", BIAS)]
Shortcuts = Annotated[
    bool | None, option("Whether to look for shortcuts.", BIAS, "--shortcuts/--no-shortcuts")
]
NamedShortcuts = Annotated[
    list[str] | None,
    option("A word or phrase that is a shortcut. Repeat for more.", BIAS, "--shortcut"),
]
ShortcutPatterns = Annotated[
    list[str] | None,
    option("A regular expression that is a shortcut. Repeat for more.", BIAS, "--shortcut-pattern"),
]
Source = Annotated[
    str | None, option("A column that says where each text comes from.", BIAS, "--source")
]
Removal = Annotated[
    float | None,
    option("0 keeps shortcuts, 0.5 removes them, and 1 leaves only supported words.", BIAS),
]
Lang = Annotated[str | None, option("A spaCy language code. Default: that of the texts.", MODEL)]
Textcat = Annotated[str | None, option("The classifier's name in the pipeline.", MODEL)]
Vectors = Annotated[str | None, option("A Hugging Face encoder or a spaCy pipeline.", MODEL)]
Code = Annotated[Path | None, option("A Python file that defines what the pipeline calls.", MODEL)]
Budget = Annotated[int | None, option("Model calls per text, for sampled SHAP.", SPEED)]
MaxExplained = Annotated[int | None, option("About how many texts to explain.", SPEED)]
GpuId = Annotated[int, option("The GPU to use. Default: none.", SPEED)]
Decisions = Annotated[Path | None, option("The file that the review in a report saved.", BIAS)]
Scheduler = Annotated[str | None, option("A Dask scheduler's address.", SPEED)]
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
        from ..user_code import import_code

        import_code(code)


def reading(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that say how to read the data."""
    from ..data.source import Layout

    return {name: arguments[name] for name in Layout.__dataclass_fields__ if name in arguments}


def _read(path: Path) -> str:
    from ..data.files import read_text

    return read_text(path)


def read_terms(path: Path | None, group_column: list[str] | None) -> list[str]:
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


def scope_list(text: str | None) -> list[str] | None:
    return [] if text == "none" else comma_list(text)


def shortcut_setting(
    looking: bool | None,
    words: list[str] | None,
    patterns: list[str] | None,
    file: Path | None = None,
) -> bool | list[Any] | None:
    """`file` holds what `shortcuts --json` printed."""
    named: list[Any] = [*(words or ()), *({"pattern": pattern} for pattern in patterns or ())]
    if (named or file) and looking is False:
        raise DebiasError("Give either --shortcut or --no-shortcuts.")
    if file is None:
        return named or looking
    try:
        repairs = [json.loads(line)["repair"] for line in _read(file).splitlines() if line.strip()]
    except (ValueError, KeyError, TypeError):
        raise DebiasError(
            f"{file} does not hold what `spacy-debias shortcuts --json` prints."
        ) from None
    return [*named, *filter(None, repairs)]


def workers_for(
    model: str | None, n_process: int, scheduler: str | None, code: Path | None, gpu_id: int
) -> "Workers":
    """A model that is named as FILE.py:NAME brings its own code."""
    from ..workers import Workers

    file = (model or "").rpartition(":")[0]
    return Workers(n_process, scheduler, Path(file) if file.endswith(".py") else code, gpu_id)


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


def print_summary(report: "Report") -> None:
    from rich.console import Console

    from ..report.terminal import summary

    Console().print(summary(report, with_flags))
