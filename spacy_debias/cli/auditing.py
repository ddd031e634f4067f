"""The command that audits any model."""

from pathlib import Path
from typing import Annotated

from typer import Exit

from . import options as o
from .black_box import Int8, LabelNames, MaxCalls, Model, NoLabels, Texts
from .options import option
from .wording import with_flags


def audit(
    pipeline: Model,
    data: Texts = None,
    output: o.ReportFolder = None,
    minimums: Annotated[
        list[str] | None, option("Fail below this, as in recall=0.8.", None, "--min")
    ] = None,
    maximums: Annotated[
        list[str] | None, option("Fail above this, as in swap_gap=0.02.", None, "--max")
    ] = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    group_column: o.GroupColumn = None,
    terms: o.Terms = None,
    positive_label: o.PositiveLabel = None,
    categories: o.Categories = None,
    vectors: o.Vectors = None,
    textcat: o.Textcat = None,
    code: o.Code = None,
    budget: o.Budget = None,
    max_explained: o.MaxExplained = None,
    gpu_id: o.GpuId = -1,
    overwrite: o.Overwrite = False,
    fail_on_bias: Annotated[
        bool, option("Fail unless the verdict is that no bias was found.", None, "--fail-on-bias")
    ] = False,
    separator: o.Separator = None,
    header: o.Header = None,
    label_separator: o.LabelSeparator = None,
    labels_file: o.LabelsFile = None,
    no_labels: NoLabels = False,
    label_names: LabelNames = None,
    lang: o.Lang = None,
    max_calls: MaxCalls = None,
    int8: Int8 = False,
    n_process: o.NProcess = 1,
    scheduler: o.Scheduler = None,
    shortcuts: o.Shortcuts = None,
    named: o.NamedShortcuts = None,
) -> None:
    """Find a classifier's bias and, with texts, its shortcuts. Exits with 1 if a limit fails."""
    reading = o.reading(locals())
    from .. import api
    from ..evaluation.gate import Threshold
    from ..runs.outputs import (
        METRICS_FILE,
        REPORT_FILE,
        WORDS_FILE,
        check_report_folder,
        save_report,
    )
    from ..workers import Workers

    thresholds = [Threshold.parse(text, True) for text in minimums or ()]
    thresholds += [Threshold.parse(text, False) for text in maximums or ()]
    files = METRICS_FILE, REPORT_FILE, WORDS_FILE
    if output:
        check_report_folder(output, files, overwrite)
    o.set_up(gpu_id, code)
    file = pipeline.rpartition(":")[0]
    report = api.audit(
        pipeline,
        data,
        False if no_labels else None,
        terms=o.read_terms(terms, group_column),
        positive_label=positive_label,
        label_names=o.comma_list(label_names),
        lang=lang,
        textcat=textcat,
        categories=o.read_categories(categories),
        vectors=vectors,
        max_calls=max_calls,
        budget=budget,
        max_explained=max_explained,
        int8=int8,
        workers=Workers(n_process, scheduler, Path(file) if file.endswith(".py") else code, gpu_id),
        shortcuts=o.shortcut_setting(shortcuts, named),
        **reading,
    )
    if output:
        save_report(report, output, files)
    o.print_summary(report)
    failed = report.failures_of(thresholds)
    failed += [report.verdict[0]] * (fail_on_bias and report.biased is not False)
    for line in failed:
        print(f"FAILED: {with_flags(line)}")
    if failed:
        raise Exit(1)
    if thresholds:
        print("Every threshold holds.")
