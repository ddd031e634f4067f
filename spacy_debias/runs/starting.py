"""Starts, resumes and repeats a run."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import DebiasError
from ..jobs.fitting import BASELINE, DETECT, EVALUATE, STAGES, Step, steps_of
from ..jobs.preparing import Inputs, prepare
from ..pipeline.detector import stored_table
from ..progress import logger
from ..training.settings import Settings
from ..workers import Workers, connect
from .files import replacing, write_json
from .outputs import METRICS_FILE, REPORT_FILE
from .review import read_decisions, write_words
from .run import OUTPUTS, Run, lock_on, manifest_of


@contextmanager
def running(
    settings: Settings,
    folder: Path,
    workers: Workers,
    overwrite: bool = False,
    inputs: Inputs | None = None,
) -> Iterator[Run]:
    """Check and convert the input, or pick up an unfinished run of the same settings and data.

    No other run can write to the folder until the block ends.
    """
    inputs = inputs or Inputs()
    _check_folder(settings, folder)
    if workers.scheduler:
        connect(workers.scheduler).close()
    with ExitStack() as stack:
        # A new folder is made, and locked, only once the input has proved good.
        if (folder / "work").exists():
            stack.enter_context(lock_on(folder))
        if (run := _earlier_run(settings, folder, workers, overwrite)) is None:
            summary, shards = prepare(settings, inputs)
            (folder / "work").mkdir(parents=True, exist_ok=True)
            stack.enter_context(lock_on(folder))
            if not overwrite and (folder / "work" / "run.json").exists():
                raise DebiasError(
                    f"Another run has just written to {folder}. Choose another `output`."
                )
            manifest = manifest_of(folder)
            manifest.clear()
            with manifest.writing(folder / "work") as work:
                for split, own in shards.items():
                    (work / "corpus" / split).mkdir(parents=True)
                    for number, shard in enumerate(own):
                        (work / "corpus" / split / f"{number:06}.spacy").write_bytes(shard)
                record = {"settings": settings.to_dict(), "digests": settings.digests()}
                write_json(work / "run.json", record | vars(summary))
            del shards, own
            run = Run(folder, workers, inputs.base)
        yield run


def _check_folder(settings: Settings, folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise DebiasError(f"{folder} is a file. Give `output` a folder.")
    ours = [(folder / name).resolve() for name in OUTPUTS]
    for name in filter(None, (*settings.files.values(), settings.base, settings.vectors)):
        path = Path(name).resolve()
        if folder.resolve().is_relative_to(path) or any(map(path.is_relative_to, ours)):
            raise DebiasError(
                f"Writing to {folder} would change the input {name}. Choose another `output`."
            )
    work = folder / "work"
    if (
        work.exists()
        and not any((work / name).exists() for name in ("run.json", "lock"))
        and (work.is_file() or any(work.iterdir()))
    ):
        raise DebiasError(f"{work} was not made by `fit`. Choose another `output`.")


def _earlier_run(settings: Settings, folder: Path, workers: Workers, overwrite: bool) -> Run | None:
    """The run to resume, or None if a new one may start."""
    pipelines = [f"{name}/config.cfg" for name in OUTPUTS if "." not in name]
    manifest_of(folder).refuse_foreign([*OUTPUTS, *pipelines])
    if overwrite or not (folder / "work" / "run.json").exists():
        return None
    run = Run(folder, workers)
    if run.is_done(Step(EVALUATE)):
        problem = "a finished run (`retrain` applies edits to its words.csv)"
    elif run.settings != settings or run.digests != settings.digests() or settings.in_memory:
        problem = "an unfinished run with other settings or data"
    else:
        logger.info("Resuming the run in %s.", folder)
        return run
    raise DebiasError(f"{folder} holds {problem}. Choose another `output`, or add `overwrite`.")


def retrain(folder: Path, words: Path | None, output: Path | None) -> Run:
    """Take the decisions in an edited word table, and mark the stages after detection undone."""
    run = Run(folder)
    method, words = run.settings.method, words or folder / "words.csv"
    run.require(BASELINE, DETECT)
    table = stored_table(run.detector_folder(method))
    changes = table.changes_in(read_decisions(words, table))
    reviewed = table.reviewed(changes)
    logger.info("%s changes the decision on %d word(s).", words, len(changes))
    if output is not None:
        run = _copy(run, output)
    with lock_on(run.folder):
        own = run.folder / "words.csv"
        if not (own.exists() and own.samefile(words)):
            if own.exists() and output is None:
                with run.writing(run.work / "words-before-review.csv") as scratch:
                    shutil.copy(own, scratch)
            with run.writing(own) as scratch:
                write_words(reviewed, scratch)
        later = STAGES[STAGES.index(DETECT) + 1 :]
        for step in reversed(steps_of(run.settings)):
            if step.stage in later and step.method in (None, method):
                run.undo(step)
        # The report describes a model that is about to be replaced.
        for name in manifest_of(run.folder).read() & {METRICS_FILE, REPORT_FILE}:
            (run.folder / name).unlink(missing_ok=True)
        run.save_json(run.work / "review.json", changes)
    return run


def _copy(run: Run, output: Path) -> Run:
    """Without whatever else the user keeps in the run's folder."""
    if output.exists():
        raise DebiasError(f"{output} exists. Give `output` a new folder.")
    with replacing(output) as scratch:
        for name in [*manifest_of(run.folder).read(), "work/manifest.json"]:
            if (run.folder / name).is_file():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(run.folder / name, scratch / name)
    return Run(output)
