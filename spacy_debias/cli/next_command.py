"""The command that a report's page shows, for the reader to paste."""

import shlex
from pathlib import Path
from typing import Any

WRITTEN_TYPES = (".csv", ".tsv", ".txt", ".json", ".xlsx", ".parquet")


def shell_command(words: list[Any], **options: Any) -> str:
    """A command line that the user can paste. `options` are by their names in Python."""
    line = ["spacy-debias", *words]
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            line.append(f"--{'' if value else 'no-'}{flag}")
        elif value is not None:
            line += [
                part
                for one in (value if isinstance(value, list) else [value])
                for part in (f"--{flag}", one)
            ]
    return shlex.join(map(str, line))


def command_for_decisions(model: str | None, data: Path, arguments: dict[str, Any]) -> str:
    """The command that removes what a review marked, and changes nothing else.

    It corrects the `model`, or with none it copies the data. `arguments` are the present command's.
    """
    from ..shortcuts.decisions import FILE

    names = ["text_column", "encoding", "sheet", "separator", "header", "lang"]
    if model is not None:
        names += [
            "label_column",
            "label_separator",
            "labels_file",
            "shares",
            "label_names",
            "textcat",
            "code",
        ]
    options = {name: arguments[name] for name in names}
    if model is None:
        words = ["neutralize", data]
        options["output"] = f"cleaned{data.suffix if data.suffix in WRITTEN_TYPES else '.jsonl'}"
    else:
        words = ["correct", model, data, *["--no-labels"] * arguments["no_labels"]]
        options["output"] = "corrected"
    return shell_command(words, decisions=FILE, scope="none", **options)
