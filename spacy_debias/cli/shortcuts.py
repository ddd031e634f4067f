"""The command that lists shortcuts."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Exit

from ..errors import DebiasError
from . import options as o
from .correct import LabelNames, MaxCalls, NoLabels
from .next_command import command_for_decisions
from .options import MODEL, option


def shortcuts(
    data: o.Data,
    model: Annotated[
        str | None, option("Judge this model, as `audit` names it. Default: the data.", MODEL)
    ] = None,
    all_words: Annotated[
        bool, option("List every word that was judged.", None, "--all-words")
    ] = False,
    as_json: Annotated[bool, option("Print a JSON object for each.", None, "--json")] = False,
    max_gap: Annotated[
        float | None,
        option("Exit with 1 if macro-F1 falls by more than this, from 0 to 1, without the leaks."),
    ] = None,
    source: o.Source = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    separator: o.Separator = None,
    header: o.Header = None,
    label_separator: o.LabelSeparator = None,
    labels_file: o.LabelsFile = None,
    shares: o.Shares = None,
    no_labels: NoLabels = False,
    label_names: LabelNames = None,
    lang: o.Lang = None,
    textcat: o.Textcat = None,
    code: o.Code = None,
    max_calls: MaxCalls = None,
    n_process: o.NProcess = 1,
    scheduler: o.Scheduler = None,
    gpu_id: o.GpuId = -1,
    html: Annotated[
        Path | None, option("A page with examples, in which to review the suspects.")
    ] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """List the leaks and words that follow a label though they should not."""
    reading = o.reading(arguments := dict(locals()))
    from rich.console import Console

    from ..data.outputs import write_text
    from ..jobs import find_shortcuts as job
    from ..jobs.output_folders import check_page
    from ..report.as_json import shortcut_as_json
    from ..report.shortcuts import gap_failure
    from ..report.terminal import shortcut_summary

    if max_gap is not None and not 0 <= max_gap <= 1:
        raise DebiasError(f"--max-gap is {max_gap}. Give a number from 0 to 1, such as 0.02.")
    if html:
        check_page(html, overwrite)
    o.set_up(gpu_id, code)
    found = job.find_shortcuts(
        data,
        False if no_labels else None,
        model,
        all_words,
        lang=lang,
        label_names=o.comma_list(label_names),
        textcat=textcat,
        max_calls=max_calls,
        source=source,
        workers=o.workers_for(model, n_process, scheduler, code, gpu_id),
        review=html is not None,
        **reading,
    )
    if found.review:
        found.review = replace(found.review, command=command_for_decisions(model, data, arguments))
    if html:
        write_text(html, found.to_html())
    if as_json:
        for shortcut in found:
            print(json.dumps(shortcut_as_json(shortcut)))
    else:
        Console().print(shortcut_summary(found))
    if max_gap is not None and (failure := gap_failure(found, max_gap)):
        print(failure, file=sys.stderr)
        raise Exit(1)
