"""Starts, resumes and repeats a run."""

import shutil
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..corpus.demo import DEMO_TITLE, is_demo
from ..corpus.labels import label_name
from ..corpus.reader import read_records
from ..corpus.records import Splits
from ..corpus.splits import check_sizes, fit_to_task, infer_task, make_splits
from ..errors import DebiasError
from ..evaluation.compare import focus_labels
from ..evaluation.groups import from_column
from ..lexicon.review import read_decisions, write_words
from ..pipeline.classifier import Classifier
from ..pipeline.methods import METHODS
from ..progress import logger
from ..task import Task
from .configs import method_config
from .docs import as_examples, make_docs, write_shards
from .reporting import METRICS_FILE, REPORT_FILE
from .settings import Settings
from .shards import Workers, connect
from .stages import Run, starting_pipeline
from .storage import load_pipeline, remove, replacing, write_json
from .training import add_debiased, add_detector

OUTPUTS = (
    *("baseline", "debiased", "words.csv", METRICS_FILE, REPORT_FILE, "work"),
    *(name for method in METHODS for name in (f"debiased-{method}", f"words-{method}.csv")),
)


def start(settings: Settings, folder: Path, workers: Workers, overwrite: bool = False) -> Run:
    """Check and convert the input, or pick up an unfinished run of the same settings and data."""
    _check_folder(settings, folder)
    if workers.scheduler:
        connect(workers.scheduler).close()
    if not overwrite and (found := [name for name in OUTPUTS if (folder / name).exists()]):
        return _resume(settings, folder, workers, found[0])
    splits = _read(settings)
    nlp, task = _pipeline_and_task(settings, splits)
    origin = f"the pipeline {settings.base}" if settings.base else "the training data"
    splits = {name: fit_to_task(records, task, origin) for name, records in splits.items()}
    check_sizes(splits, settings.train)
    truths = task.truths(record.cats for record in splits["train"])
    focus = focus_labels(task, truths, match_label(task, settings.positive_label))
    _check_components(settings, nlp, task, splits)
    sizes = {name: len(records) for name, records in splits.items()}
    logger.info(
        "Texts: %s. Labels: %d.", ", ".join(f"{n} {s}" for s, n in sizes.items()), len(task.labels)
    )
    record = {
        "settings": settings.to_dict(),
        "title": DEMO_TITLE
        if is_demo(splits["train"])
        else "/".join(Path(settings.train).parts[-2:]),
        "digests": settings.digests(),
        "labels": task.labels,
        "exclusive": task.exclusive,
        "positive_label": task.labels[focus[0]] if len(focus) == 1 else None,
        "texts": sizes,
    }
    with replacing(folder / "work") as work:
        for name, records in splits.items():
            write_shards(work / "corpus" / name, make_docs(nlp, records))
        write_json(work / "run.json", record)
        for name in OUTPUTS:
            remove(folder / name)
    return Run(folder, workers)


def match_label(task: Task, given: str | None) -> str | None:
    names = {label_name(label): label for label in task.labels}
    return given and names.get(label_name(given), given)


def _check_folder(settings: Settings, folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise DebiasError(f"{folder} is a file. Give --output a folder.")
    if (folder / "work").exists() and not (folder / "work" / "run.json").exists():
        raise DebiasError(f"{folder / 'work'} was not made by `fit`. Choose another --output.")
    ours = [(folder / name).resolve() for name in OUTPUTS]
    for name in filter(None, (*settings.files.values(), settings.base, settings.vectors)):
        path = Path(name).resolve()
        if folder.resolve().is_relative_to(path) or any(map(path.is_relative_to, ours)):
            raise DebiasError(
                f"Writing to {folder} would change the input {name}. Choose another --output."
            )


def _resume(settings: Settings, folder: Path, workers: Workers, found: str) -> Run:
    problem = f"{folder / found} exists"
    if (folder / "work").exists():
        run = Run(folder, workers)
        if run.marker("evaluate", None).exists():
            problem = f"{folder} holds a finished run (`retrain` applies edits to its words.csv)"
        elif run.settings != settings or run.record["digests"] != settings.digests():
            problem = f"{folder} holds an unfinished run with other settings or data"
        else:
            logger.info("Resuming the run in %s.", folder)
            return run
    raise DebiasError(f"{problem}. Choose another --output, or add --overwrite.")


def _read(settings: Settings) -> Splits:
    tested = "test" if settings.test else "train"
    records = {
        split: read_records(path, settings.layout, needs_groups=split == tested)
        for split, path in settings.files.items()
    }
    splits = make_splits(records.pop("train"), records, settings.seed)
    from_column([record.group for record in splits["test"]])
    return splits


def _pipeline_and_task(settings: Settings, splits: Splits) -> tuple[Language, Task]:
    task = infer_task(splits, settings.train)
    if not settings.base:
        return starting_pipeline(settings, task.exclusive), task
    nlp = load_pipeline(settings.base)
    if settings.lang not in (None, nlp.lang):
        raise DebiasError(f"{settings.base} is for the language {nlp.lang!r}. Leave out --lang.")
    return nlp, Classifier(nlp, settings.textcat).task


def _check_components(settings: Settings, nlp: Language, task: Task, splits: Splits) -> None:
    """Build every component once, so that a bad setting or model name fails before training."""
    if not settings.base:
        sample = as_examples(make_docs(nlp, splits["train"][:2]))
        nlp.get_pipe("textcat").initialize(lambda: sample, nlp=nlp, labels=task.labels)  # type: ignore[attr-defined]
    classifier = Classifier(nlp, settings.textcat)
    for method in settings.methods:
        config = method_config(nlp, classifier, method, settings.overrides)
        detector = add_detector(nlp, config)
        add_debiased(nlp, config)
    detector.explainer  # noqa: B018
    detector.category_vectors()


def retrain(folder: Path, words: Path | None, output: Path | None) -> Run:
    """Take the decisions in an edited word table, and mark the stages after detection undone."""
    run = Run(folder)
    method, words = run.settings.method, words or folder / "words.csv"
    if not run.marker("detect", None).exists():
        raise DebiasError(f"Detection has not finished in {folder}. Run `fit` again to resume it.")
    table = run.detector(method, reviewed=False).table
    reviewed = table.reviewed(read_decisions(words, table))
    changes = {w: d for w, d in reviewed.overrides.items() if table.overrides.get(w) != d}
    logger.info("%s changes the decision on %d word(s).", words, len(changes))
    if output is not None:
        if output.exists():
            raise DebiasError(f"{output} exists. Give --output a new folder.")
        with replacing(output) as scratch:
            shutil.copytree(folder, scratch, ignore=_foreign(folder))
        run = Run(output)
    own = run.folder / "words.csv"
    if not (own.exists() and own.samefile(words)):
        if own.exists() and output is None:
            shutil.copy(own, run.work / "words-before-review.csv")
        with replacing(own) as scratch:
            write_words(reviewed, scratch)
    for stage, other in (("evaluate", None), ("calibrate", method), ("train", method)):
        run.marker(stage, other).unlink(missing_ok=True)
    write_json(run.work / "review.json", changes)
    return run


def _foreign(folder: Path) -> Any:
    """For `copytree`: skip whatever else the user keeps in the run's folder."""
    return lambda at, names: set(names) - set(OUTPUTS) if Path(at) == folder else ()
