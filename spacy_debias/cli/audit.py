"""The command that audits any model."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Exit

from ..errors import DebiasError
from . import options as o
from .correct import BatchSize, Int8, LabelNames, MaxCalls, Model, NoLabels, Retries, Texts
from .next_command import command_for_decisions
from .options import BIAS, MODEL, SPEED, option
from .wording import with_flags

CI = "In CI"


def audit(
    pipeline: Model,
    data: Texts = None,
    output: o.ReportFolder = None,
    minimums: Annotated[
        list[str] | None, option("Fail below this, as in recall=0.8.", CI, "--min")
    ] = None,
    maximums: Annotated[
        list[str] | None, option("Fail above this, as in swap_gap=0.02.", CI, "--max")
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
        bool, option("Fail unless the verdict is that no bias was found.", CI, "--fail-on-bias")
    ] = False,
    separator: o.Separator = None,
    header: o.Header = None,
    label_separator: o.LabelSeparator = None,
    labels_file: o.LabelsFile = None,
    shares: o.Shares = None,
    no_labels: NoLabels = False,
    label_names: LabelNames = None,
    lang: o.Lang = None,
    max_calls: MaxCalls = None,
    int8: Int8 = False,
    n_process: o.NProcess = 1,
    scheduler: o.Scheduler = None,
    shortcuts: o.Shortcuts = None,
    named: o.NamedShortcuts = None,
    patterns: o.ShortcutPatterns = None,
    templates: Annotated[
        Path | None, option("Sentences with a slot such as {religion}, one a line.", BIAS)
    ] = None,
    pairs: Annotated[
        Path | None, option("Two columns of texts that should score alike.", BIAS)
    ] = None,
    thorough: Annotated[bool, option("Go on once a bias is found.", SPEED, "--thorough")] = False,
    baseline: Annotated[
        str | None, option("An earlier version of MODEL, to compare with.", CI)
    ] = None,
    fail_on_worse: Annotated[
        bool, option("Fail unless it is no worse than the baseline.", CI, "--fail-on-worse")
    ] = False,
    tolerance: Annotated[float, option("A change for the worse that passes, from 0 to 1.", CI)] = 0,
    accuracy_tolerance: Annotated[
        float | None, option("The same for macro-F1 and AUC. Default: --tolerance.", CI)
    ] = None,
    subject: o.Subject = None,
    waive: Annotated[
        list[str] | None, option("Checks to leave out of the verdict, as a,b.", CI)
    ] = None,
    junit: Annotated[Path | None, option("A file for JUnit XML.", CI)] = None,
    markdown: Annotated[Path | None, option("A file for a summary in Markdown.", CI)] = None,
    batch_size: BatchSize = None,
    retries: Retries = None,
    cache: Annotated[Path | None, option("A folder that keeps the model's answers.", MODEL)] = None,
    model_id: Annotated[
        str | None, option("The model's name in the cache. A function needs one.", MODEL)
    ] = None,
    baseline_id: Annotated[str | None, option("The baseline's name in the cache.", MODEL)] = None,
    decisions: o.Decisions = None,
) -> None:
    """Find a classifier's bias and, with texts, its shortcuts.

    Exits with 1 if the audit fails, with 2 on bad input, and with 3 if the model fails.
    """
    reading = o.reading(arguments := dict(locals()))
    from ..checks.gate import Threshold
    from ..checks.metrics import SWAP_METRICS
    from ..data.outputs import write_text
    from ..jobs import audit as job
    from ..jobs.output_folders import (
        METRICS_FILE,
        REPORT_FILE,
        WORDS_FILE,
        check_report_folder,
        check_summary_files,
        save_report,
    )
    from ..report.junit import as_junit
    from ..report.markdown import as_markdown
    from ..report.outcomes import Gate
    from ..report.terminal import plain
    from ..report.verdict import audit_headline

    thresholds = [Threshold.parse(text, True) for text in minimums or ()]
    thresholds += [Threshold.parse(text, False) for text in maximums or ()]
    gate = Gate(thresholds, fail_on_bias, fail_on_worse, tolerance, accuracy_tolerance)
    if baseline is None and (fail_on_worse or tolerance or accuracy_tolerance):
        raise DebiasError("There is no earlier version to compare with. Give --baseline.")
    files = METRICS_FILE, REPORT_FILE, WORDS_FILE
    if output:
        check_report_folder(output, files, overwrite)
    taken = [output / name for name in files] if output else []
    check_summary_files(list(filter(None, (junit, markdown))), taken, overwrite)
    o.set_up(gpu_id, code)
    report = job.audit(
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
        workers=o.workers_for(pipeline, n_process, scheduler, code, gpu_id),
        shortcuts=o.shortcut_setting(shortcuts, named, patterns),
        templates=templates,
        pairs=pairs,
        thorough=thorough or any(threshold.metric in SWAP_METRICS for threshold in thresholds),
        baseline=baseline,
        batch_size=batch_size,
        retries=job.RETRIES if retries is None else retries,
        cache=cache,
        model_id=model_id,
        baseline_id=baseline_id,
        subject=o.scope_list(subject),
        waive=o.comma_list(",".join(waive or ())),
        decisions=decisions,
        **reading,
    )
    if report.review and data:
        command = command_for_decisions(None if report.labels_only else pipeline, data, arguments)
        report = replace(report, review=replace(report.review, command=command))
    if output:
        save_report(report, output, files)
    if junit:
        write_text(junit, as_junit(report, gate))
    if markdown:
        write_text(markdown, as_markdown(report, gate, with_flags))
    o.print_summary(report)
    failed = report.failures_of(thresholds)
    failed += [audit_headline(report)] * (fail_on_bias and report.biased is not False)
    failed += report.regressions(tolerance, accuracy_tolerance) if fail_on_worse else []
    for line in failed:
        print(f"FAILED: {plain(with_flags(line))}")
    if failed:
        raise Exit(1)
    if thresholds:
        print("Every threshold holds.")
