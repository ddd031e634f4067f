"""The commands that take a trained pipeline."""

import json
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument

from ..errors import DebiasError
from ..plain_text import printable
from . import options as o
from .options import option


def tune(
    pipeline: o.Pipeline,
    output: o.PipelineFolder,
    data: Annotated[
        Path | None,
        Argument(
            help="Labelled texts. Default: the dev texts of a folder from `fit`.",
            show_default=False,
        ),
    ] = None,
    strength: Annotated[float | None, option("From 0 to 1.")] = None,
    threshold: Annotated[float | None, option("The score that the positive label needs.")] = None,
    max_false_positive_rate: Annotated[float | None, option("A goal, such as 0.01.")] = None,
    min_recall: Annotated[float | None, option("A goal, such as 0.9.")] = None,
    positive_label: o.PositiveLabel = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    separator: o.Separator = None,
    header: o.Header = None,
    label_separator: o.LabelSeparator = None,
    labels_file: o.LabelsFile = None,
    shares: o.Shares = None,
    code: o.Code = None,
    gpu_id: o.GpuId = -1,
    overwrite: o.Overwrite = False,
    removal: o.Removal = None,
) -> None:
    """Set a corrected pipeline's strength, removal or threshold, with no training."""
    reading = o.reading(locals())
    from ..correction.fusion import SHORTCUTS_ONLY
    from ..jobs import tune as job
    from ..jobs.output_folders import check_pipeline_folder, save_pipeline
    from ..pipeline.assembly import corrected_component

    check_pipeline_folder(output, overwrite)
    o.set_up(gpu_id, code)
    nlp = job.tune(
        pipeline,
        data,
        strength=strength,
        threshold=threshold,
        positive_label=positive_label,
        max_false_positive_rate=max_false_positive_rate,
        min_recall=min_recall,
        removal=removal,
        **reading,
    )
    save_pipeline(nlp, output, overwrite)
    pipe = corrected_component(nlp)
    thresholds = "".join(f" Threshold for {k}: {v:.4g}." for k, v in pipe.threshold.items())
    removed = f" Removal: {pipe.removal:g}." * (
        removal is not None or pipe.removal != SHORTCUTS_ONLY
    )
    print(printable(f"Wrote {output}. Strength: {pipe.strength:g}.{removed}{thresholds}"))


def evaluate(
    pipeline: o.Pipeline,
    data: o.Data,
    output: o.ReportFolder = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    group_column: o.GroupColumn = None,
    terms: o.Terms = None,
    positive_label: o.PositiveLabel = None,
    code: o.Code = None,
    gpu_id: o.GpuId = -1,
    overwrite: o.Overwrite = False,
    separator: o.Separator = None,
    header: o.Header = None,
    label_separator: o.LabelSeparator = None,
    labels_file: o.LabelsFile = None,
    shares: o.Shares = None,
) -> None:
    """Compare a corrected pipeline with its baseline on labelled texts."""
    reading = o.reading(locals())
    from ..jobs import evaluate as job
    from ..jobs.output_folders import METRICS_FILE, REPORT_FILE, check_report_folder, save_report

    if output:
        check_report_folder(output, (METRICS_FILE, REPORT_FILE), overwrite)
    listed = o.read_terms(terms, group_column)
    o.set_up(gpu_id, code)
    report = job.evaluate(pipeline, data, terms=listed, positive_label=positive_label, **reading)
    if output:
        save_report(report, output)
    o.print_summary(report)


def explain(
    pipeline: o.Pipeline,
    texts: Annotated[list[str], Argument(help="Texts, each in quotes. - reads standard input.")],
    html: Annotated[Path | None, option("Write a page here, not to the terminal.")] = None,
    textcat: o.Textcat = None,
    code: o.Code = None,
    gpu_id: o.GpuId = -1,
    overwrite: o.Overwrite = False,
) -> None:
    """Show what each token of a text adds to the pipeline's final decision."""
    from rich.console import Console

    from ..adapters.loading import load_pipeline
    from ..data.outputs import refuse_existing, write_text
    from ..data.reader import clean_text
    from ..jobs import predict as job
    from ..report.highlight import explanation_text, explanations_page

    refuse_existing([html] if html else (), overwrite)
    texts = [clean_text(sys.stdin.read() if text == "-" else text, "The input") for text in texts]
    if not all(texts):
        raise DebiasError("A text is empty, so there is nothing to explain.")
    o.set_up(gpu_id, code)
    views = job.explain(load_pipeline(pipeline), texts, textcat)
    if html:
        write_text(html, explanations_page(views))
        print(f"Wrote {html}.")
    else:
        Console().print(*map(explanation_text, views))


def predict(
    pipeline: o.Pipeline,
    data: o.Data,
    output: Annotated[
        Path | None, option("A JSONL file. Default: standard output.", None, "--output", "-o")
    ] = None,
    explain: Annotated[bool, option("Add each token's values.", None, "--explain")] = False,
    text_column: o.TextColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    textcat: o.Textcat = None,
    code: o.Code = None,
    n_process: o.NProcess = 1,
    gpu_id: o.GpuId = -1,
    overwrite: o.Overwrite = False,
    separator: o.Separator = None,
    header: o.Header = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Stream a file's texts through a pipeline, to a line of JSON each."""
    reading = o.reading(locals())
    from ..data.outputs import refuse_existing, replacing
    from ..jobs import predict as job
    from ..workers import Workers

    if output and (
        output.suffix not in (".jsonl", ".ndjson") or output.resolve() == data.resolve()
    ):
        raise DebiasError(
            "Predictions are JSON lines. Give --output a .jsonl file other than the input."
        )
    refuse_existing([output] if output else (), overwrite)
    workers = Workers(n_process, scheduler, code, gpu_id)
    o.set_up(gpu_id, code)
    results = job.predict(
        pipeline, data, explain=explain, textcat=textcat, workers=workers, **reading
    )
    with ExitStack() as stack:
        path = stack.enter_context(replacing(output)) if output else None
        file = stack.enter_context(path.open("w", encoding="utf8")) if path else sys.stdout
        for result in results:
            print(json.dumps(result, ensure_ascii=path is None), file=file)


def package(
    pipeline: o.Pipeline,
    output: Annotated[Path, option("The folder for the wheels.", None, "--output", "-o")],
    name: Annotated[
        str, option("The name after the language code. Default: debiased.")
    ] = "debiased",
    version: Annotated[str, option("The package's version. Default: 1.0.0.")] = "1.0.0",
    code: o.Code = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Build a wheel of a pipeline, which loads by name once it is installed."""
    from ..jobs.package import build_wheels

    o.set_up(-1, code)
    wheels = build_wheels(pipeline, output, name, version, code, overwrite)
    print(f"Install with: pip install {shlex.join(map(str, wheels))}")
    print(f'Load with: spacy.load("{wheels[-1].name.split("-")[0]}")')
