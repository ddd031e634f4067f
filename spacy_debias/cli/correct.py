"""The command that corrects any model, and the options of all that take one."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from . import options as o
from .options import BIAS, MODEL, READING, SPEED, option

Model = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A spaCy pipeline or package, the output folder of `fit`, hf:NAME for a Hugging Face "
        "model, FILE.skops, or FILE.py:NAME for a function or a model that the file defines.",
    ),
]
Texts = Annotated[
    Path | None, Argument(help="A file of texts, with or without labels.", show_default=False)
]
NoLabels = Annotated[bool, option("Ignore any labels in the file.", READING, "--no-labels")]
LabelNames = Annotated[str | None, option("Names for the model's scores, as a,b.", MODEL)]
Int8 = Annotated[bool, option("Run a Hugging Face model with 8-bit weights.", SPEED, "--int8")]
BatchSize = Annotated[int | None, option("The most texts in one call.", MODEL)]
Retries = Annotated[int | None, option("How often a failed call is made again. Default: 4.", MODEL)]
MaxCalls = Annotated[int | None, option("The most texts that the model may score.", SPEED)]


def correct(
    pipeline: Model,
    output: o.PipelineFolder,
    data: Texts = None,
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
    scope: o.Scope = None,
    categories: o.Categories = None,
    never_correct: o.NeverCorrect = None,
    positive_label: o.PositiveLabel = None,
    label_names: LabelNames = None,
    lang: o.Lang = None,
    vectors: o.Vectors = None,
    textcat: o.Textcat = None,
    code: o.Code = None,
    max_calls: MaxCalls = None,
    budget: o.Budget = None,
    int8: Int8 = False,
    gpu_id: o.GpuId = -1,
    overwrite: o.Overwrite = False,
    shortcuts: o.Shortcuts = None,
    named: o.NamedShortcuts = None,
    patterns: o.ShortcutPatterns = None,
    removal: o.Removal = None,
    subject: o.Subject = None,
    max_cost: Annotated[
        float | None, option("The most macro-F1 to lose; 0.02 is two points.", BIAS)
    ] = None,
    batch_size: BatchSize = None,
    retries: Retries = None,
    decisions: o.Decisions = None,
) -> None:
    """Wrap a classifier so that it scores groups alike and reads no shortcut. Nothing trains."""
    reading = o.reading(locals())
    from ..adapters.function import FunctionClassifier
    from ..jobs import correct as job
    from ..jobs.output_folders import check_pipeline_folder, save_pipeline
    from ..pipeline.assembly import last_of
    from ..pipeline.detector import StereotypeDetector

    check_pipeline_folder(output, overwrite)
    o.set_up(gpu_id, code)
    nlp = job.correct(
        pipeline,
        data,
        False if no_labels else None,
        scope=o.scope_list(scope),
        categories=o.read_categories(categories),
        never_correct=o.comma_list(never_correct),
        positive_label=positive_label,
        label_names=o.comma_list(label_names),
        lang=lang,
        textcat=textcat,
        vectors=vectors,
        max_calls=max_calls,
        budget=budget,
        int8=int8,
        shortcuts=o.shortcut_setting(shortcuts, named, patterns),
        removal=removal,
        for_saving=True,
        subject=o.comma_list(subject),
        max_cost=max_cost,
        batch_size=batch_size,
        retries=job.RETRIES if retries is None else retries,
        decisions=decisions,
        **reading,
    )
    save_pipeline(nlp, output, overwrite)
    print(f"Wrote {output}. Load it with spacy.load({str(output)!r}).")
    adapter = last_of(nlp, StereotypeDetector).classifier
    if isinstance(adapter, FunctionClassifier):
        print(
            f"It calls {adapter.name}, so import that file first, or give it to a command "
            "as --code."
        )
