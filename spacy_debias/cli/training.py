"""The commands that train."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..errors import DebiasError
from . import options as o
from .options import BIAS, MODEL, READING, option


def fit(
    train: o.Data,
    output: Annotated[
        Path, option("The folder for the pipelines, word table and report.", None, "--output", "-o")
    ],
    dev: Annotated[Path | None, option("Dev data. Default: 15% of the rows.", READING)] = None,
    test: Annotated[Path | None, option("Test data. Default: 15% of the rows.", READING)] = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    method: Annotated[str, option("invariant (the default) or paper.", MODEL)] = "invariant",
    compare: Annotated[bool, option("Train the other method too.", MODEL, "--compare")] = False,
    backbone: Annotated[
        str | None,
        option(
            "textcnn (the default), hybrid (more accurate), textrcnn, roberta, "
            "transformer, bow or ensemble.",
            MODEL,
        ),
    ] = None,
    encoder: Annotated[
        str | None, option("The Hugging Face encoder of the backbone.", MODEL)
    ] = None,
    vectors: o.Vectors = None,
    lang: o.Lang = None,
    base: Annotated[str | None, option("Debias this pipeline's classifier.", MODEL)] = None,
    textcat: o.Textcat = None,
    code: o.Code = None,
    seed: Annotated[int, option("The random seed. Default: 0.", MODEL)] = 0,
    assignments: Annotated[
        list[str] | None, option("A config value, as in training.max_epochs=5.", MODEL, "--set")
    ] = None,
    scope: o.Scope = None,
    subject: o.Subject = None,
    categories: o.Categories = None,
    never_correct: o.NeverCorrect = None,
    group_column: o.GroupColumn = None,
    terms: o.Terms = None,
    positive_label: o.PositiveLabel = None,
    budget: o.Budget = None,
    max_explained: o.MaxExplained = None,
    n_process: o.NProcess = 1,
    scheduler: o.Scheduler = None,
    gpu_id: o.GpuId = -1,
    title: Annotated[str | None, option("The data's name in the report.")] = None,
    convert_only: Annotated[
        bool, option("Check and convert the input, then stop.", None, "--convert-only")
    ] = False,
    overwrite: o.Overwrite = False,
    strength: Annotated[float | None, option("From 0 to 1. Default: chosen on dev.", BIAS)] = None,
    separator: o.Separator = None,
    header: o.Header = None,
    label_separator: o.LabelSeparator = None,
    labels_file: o.LabelsFile = None,
    shares: o.Shares = None,
    shortcuts: o.Shortcuts = None,
    named: o.NamedShortcuts = None,
    patterns: o.ShortcutPatterns = None,
    source: o.Source = None,
    removal: o.Removal = None,
    decisions: o.Decisions = None,
) -> None:
    """Train a fair classifier on labelled texts, and compare it with a plain one.

    Run the same command again to resume after an interruption.
    """
    reading = o.reading(locals())
    from ..jobs import fit as job
    from ..workers import Workers

    o.set_up(gpu_id, code)
    result = job.fit(
        train,
        dev,
        test,
        output=output,
        overwrite=overwrite,
        backbone=backbone,
        encoder=encoder,
        vectors=vectors,
        lang=lang,
        base=base,
        textcat=textcat,
        method=method,
        compare=compare,
        scope=o.scope_list(scope),
        subject=o.comma_list(subject),
        categories=o.read_categories(categories),
        never_correct=o.comma_list(never_correct),
        strength=strength,
        terms=o.read_terms(terms, group_column),
        positive_label=positive_label,
        budget=budget,
        max_explained=max_explained,
        overrides=o.parse_overrides(assignments),
        title=title,
        workers=Workers(n_process, scheduler, code, gpu_id),
        seed=seed,
        convert_only=convert_only,
        source=source,
        shortcuts=o.shortcut_setting(shortcuts, named, patterns),
        removal=removal,
        decisions=decisions,
        **reading,
    )
    if not convert_only:
        o.print_summary(result.report)


def retrain(
    folder: Annotated[Path, Argument(help="The output folder of `fit`.")],
    words: Annotated[
        Path | None, option("The edited table. Default: the folder's words.csv.")
    ] = None,
    output: Annotated[
        Path | None,
        option(
            "A new folder. Default: replace the folder's debiased pipeline and report.",
            None,
            "--output",
            "-o",
        ),
    ] = None,
    code: o.Code = None,
    gpu_id: o.GpuId = -1,
) -> None:
    """Train again with the decisions in an edited words.csv, without repeating detection."""
    from ..jobs.training import resuming

    o.set_up(gpu_id, code)
    o.print_summary(resuming.retrain(folder, words, output).report)


def sweep(
    folder: Annotated[Path, Argument(help="The output folder of `fit`.")],
    proportions: Annotated[str | None, option("As a,b. Default: 0.05 to 1, by 0.05.")] = None,
    code: o.Code = None,
    gpu_id: o.GpuId = -1,
) -> None:
    """Try the paper's method at several proportions of stereotype words, and choose on dev."""
    from ..jobs import sweep as job
    from ..jobs.training.run_folder import Run

    try:
        shares = [float(share) for share in o.comma_list(proportions) or ()]
    except ValueError:
        raise DebiasError(f"--proportions takes numbers, not {proportions!r}.") from None
    o.set_up(gpu_id, code)
    points = list(job.sweep(Run(folder), shares or [n / 20 for n in range(1, 21)]))
    print("proportion  sigma  dev macro-F1  dev word fairness")
    for share, sigma, macro_f1, fairness in points:
        print(f"{share:10g}  {sigma:5.2f}  {100 * macro_f1:12.1f}  {fairness:17.2f}")
    best = max(points, key=lambda point: point.macro_f1).proportion
    print(f"Best on dev: --method paper --set components.stereotype_detector.proportion={best:g}")
