"""The commands that take a trained pipeline."""

import json
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from ..errors import DebiasError
from . import options as o
from .options import option

Folder = Annotated[Path | None, option("A folder for the report.", None, "--output", "-o")]
REPORT_FILES = ("metrics.json", "report.html")


def audit(
    pipeline: o.Pipeline,
    data: o.Data,
    output: Folder = None,
    minimums: Annotated[
        list[str] | None, option("Fail below this, as in bpsn_auc=0.85.", None, "--min")
    ] = None,
    maximums: Annotated[
        list[str] | None, option("Fail above this, as in flip_rate=0.02.", None, "--max")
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
) -> None:
    """Measure any classifier's bias, with no training. Exits with 1 if a threshold fails."""
    from ..corpus.reader import Layout
    from ..evaluation.gate import Threshold, failures
    from ..workflow import existing
    from ..workflow.storage import refuse_existing

    thresholds = [Threshold.parse(text, True) for text in minimums or ()]
    thresholds += [Threshold.parse(text, False) for text in maximums or ()]
    refuse_existing([output / n for n in (*REPORT_FILES, "words.csv")] if output else (), overwrite)
    layout = Layout(text_column, label_column, group_column, encoding, sheet)
    test = existing.TestData(data, layout, o.read_terms(terms, group_column), positive_label)
    overrides = o.detector_overrides(
        categories=o.read_categories(categories),
        vectors=vectors,
        budget=budget,
        max_explained=max_explained,
    )
    o.set_up(gpu_id, code)
    metrics = existing.audit(pipeline, test, textcat, overrides, output)
    o.print_summary(metrics)
    failed = failures(next(iter(metrics["models"].values())), thresholds)
    for line in failed:
        print(f"FAILED: {line}")
    if failed:
        raise Exit(1)
    if thresholds:
        print("Every threshold holds.")


def evaluate(
    pipeline: o.Pipeline,
    data: o.Data,
    output: Folder = None,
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
) -> None:
    """Compare a debiased pipeline with its baseline on labelled texts."""
    from ..corpus.reader import Layout
    from ..workflow import existing
    from ..workflow.storage import refuse_existing

    refuse_existing([output / name for name in REPORT_FILES] if output else (), overwrite)
    layout = Layout(text_column, label_column, group_column, encoding, sheet)
    test = existing.TestData(data, layout, o.read_terms(terms, group_column), positive_label)
    o.set_up(gpu_id, code)
    o.print_summary(existing.evaluate(pipeline, test, output))


def explain(
    pipeline: o.Pipeline,
    texts: Annotated[list[str], Argument(help="Texts, each in quotes. - reads standard input.")],
    html: Annotated[Path | None, option("Write a page here, not to the terminal.")] = None,
    textcat: o.Textcat = None,
    code: o.Code = None,
    gpu_id: o.GpuId = -1,
    overwrite: o.Overwrite = False,
) -> None:
    """Show what each token of a text adds to the classifier's prediction."""
    from rich.console import Console

    from ..corpus.reader import clean_text
    from ..report.highlight import explanation_text, explanations_page
    from ..workflow.existing import explaining
    from ..workflow.storage import load_pipeline, refuse_existing, write_text

    refuse_existing([html] if html else (), overwrite)
    texts = [clean_text(sys.stdin.read() if text == "-" else text, "The input") for text in texts]
    if not all(texts):
        raise DebiasError("A text is empty, so there is nothing to explain.")
    o.set_up(gpu_id, code)
    views = [doc._.stereotype for doc in explaining(load_pipeline(pipeline), textcat).pipe(texts)]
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
) -> None:
    """Stream a file's texts through a pipeline, to a line of JSON each."""
    from ..corpus.reader import Layout, read_texts
    from ..workflow import existing
    from ..workflow.shards import Workers
    from ..workflow.storage import load_pipeline, refuse_existing, replacing

    if output and (
        output.suffix not in (".jsonl", ".ndjson") or output.resolve() == data.resolve()
    ):
        raise DebiasError(
            "Predictions are JSON lines. Give --output a .jsonl file other than the input."
        )
    refuse_existing([output] if output else (), overwrite)
    workers = Workers(n_process)
    texts = read_texts(data, Layout(text_column, encoding=encoding, sheet=sheet))
    o.set_up(gpu_id, code)
    results = existing.predict(load_pipeline(pipeline), texts, textcat, explain, workers.n_process)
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
    from ..workflow.package import build_wheels

    o.set_up(-1, code)
    wheels = build_wheels(pipeline, output, name, version, code, overwrite)
    print(f"Install with: pip install {shlex.join(map(str, wheels))}")
    print(f'Load with: spacy.load("{wheels[-1].name.split("-")[0]}")')
