"""The command that takes texts, and no model."""

from pathlib import Path
from typing import Annotated

from . import options as o
from .options import BIAS, MODEL, option


def neutralize(
    data: o.Data,
    output: Annotated[
        Path, option("The new file. Its ending gives its type.", None, "--output", "-o")
    ],
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    separator: o.Separator = None,
    header: o.Header = None,
    lang: o.Lang = None,
    scope: o.Scope = None,
    categories: o.Categories = None,
    never_correct: o.NeverCorrect = None,
    shortcuts: Annotated[
        bool, option("Find shortcuts from the file's labels, and repair them.", BIAS, "--shortcuts")
    ] = False,
    named: o.NamedShortcuts = None,
    patterns: o.ShortcutPatterns = None,
    found: Annotated[
        Path | None,
        option(
            "What `shortcuts --json` printed. Its sure findings are repaired.",
            BIAS,
            "--shortcuts-file",
        ),
    ] = None,
    pipeline: Annotated[
        str | None, option("A corrected pipeline, whose own words are used.", MODEL)
    ] = None,
    code: o.Code = None,
    overwrite: o.Overwrite = False,
    decisions: o.Decisions = None,
) -> None:
    """Copy a file, with neutral words for mentions and any shortcuts repaired. Columns are kept."""
    reading = o.reading(locals())
    from ..jobs.neutralize import neutralize_file

    o.set_up(-1, code)
    rows, changed = neutralize_file(
        data,
        output,
        overwrite=overwrite,
        lang=lang,
        pipeline=pipeline,
        scope=o.scope_list(scope),
        categories=o.read_categories(categories),
        never_correct=o.comma_list(never_correct),
        shortcuts=o.shortcut_setting(shortcuts or None, named, patterns, found) or False,
        decisions=decisions,
        **reading,
    )
    print(f"Wrote {rows:,} rows to {output}. Texts that changed: {changed:,}.")
