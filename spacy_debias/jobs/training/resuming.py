"""Starts, resumes and repeats a run."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from ...data.outputs import replacing, write_json
from ...data.overwriting import put_in_place
from ...errors import DebiasError
from ...pipeline.detector import stored_table
from ...progress import logger
from ...workers import Workers, connect
from ..output_folders import METRICS_FILE, REPORT_FILE, WORDS_FILE
from ..words_csv import read_words, write_words
from .preparing import Inputs, prepare
from .run_folder import NEXT_RUN, OUTPUTS, REVIEW_FILE, Run, lock_on, manifest_of
from .settings import Settings
from .stages import BASELINE, DETECT, EVALUATE, STAGES, FitResult, Step, steps_of


@contextmanager
def running(
    settings: Settings,
    folder: Path,
    workers: Workers,
    overwrite: bool = False,
    inputs: Inputs | None = None,
) -> Iterator[Run]:
    """Check and convert the input, or pick up an unfinished run of the same settings and data.

    No other run can write to the folder until the block ends. An earlier one that is overwritten
    stays whole until then.
    """
    inputs = inputs or Inputs()
    _check_folder(settings, folder)
    if workers.scheduler:
        connect(workers.scheduler).close()
    with ExitStack() as stack:
        # A new folder is made, and locked, only once the input has proved good.
        if (folder / "work").exists():
            stack.enter_context(lock_on(folder))
        pipelines = [f"{name}/config.cfg" for name in OUTPUTS if "." not in name]
        manifest_of(folder).refuse_foreign([*OUTPUTS, *pipelines])
        place = folder / NEXT_RUN if overwrite and _holds_a_run(folder) else folder
        if (run := _earlier_run(settings, place, workers)) is None:
            summary, shards = prepare(settings, inputs)
            (folder / "work").mkdir(parents=True, exist_ok=True)
            stack.enter_context(lock_on(folder))
            if place == folder and _holds_a_run(folder):
                raise DebiasError(
                    f"Another run has just written to {folder}. Choose another `output`."
                )
            _discard_next(folder)
            (place / "work").mkdir(parents=True, exist_ok=True)
            if place == folder:
                manifest_of(folder).clear()
            with manifest_of(place).writing(place / "work") as work:
                for split, of_split in shards.items():
                    (work / "corpus" / split).mkdir(parents=True)
                    for number, shard in enumerate(of_split):
                        (work / "corpus" / split / f"{number:06}.spacy").write_bytes(shard)
                record = {"settings": settings.to_dict(), "digests": settings.digests()}
                write_json(work / "run.json", record | vars(summary))
            del shards, of_split
            run = Run(place, workers, inputs.base)
        yield run
        if place != folder:
            _replace_with_next(folder)


def _holds_a_run(folder: Path) -> bool:
    return (folder / "work" / "run.json").exists()


def _discard_next(folder: Path) -> None:
    if (folder / NEXT_RUN).exists():
        # It stops being a run first, so that no half of it is resumed.
        (folder / NEXT_RUN / "work" / "run.json").unlink(missing_ok=True)
        shutil.rmtree(folder / NEXT_RUN)


def _replace_with_next(folder: Path, spared: Collection[str] = ()) -> None:
    """The files that are `spared` stay as the folder has them."""
    new, manifest = folder / NEXT_RUN, manifest_of(folder)
    names = manifest_of(new).read()
    manifest.refuse_foreign(names)
    manifest.add(names)
    for name in ("work/lock", *spared):
        (new / name).unlink(missing_ok=True)
    put_in_place(new, folder, manifest.read().difference(spared))
    _discard_next(folder)
    logger.info("Replaced the run in %s.", folder)


def _check_folder(settings: Settings, folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise DebiasError(f"{folder} is a file. Give `output` a folder.")
    ours = [(folder / name).resolve() for name in (*OUTPUTS, NEXT_RUN)]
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


def _earlier_run(settings: Settings, folder: Path, workers: Workers) -> Run | None:
    """The run to resume, or None if a new one may start."""
    if not _holds_a_run(folder):
        return None
    run = Run(folder, workers)
    is_same = run.settings == settings and run.digests == settings.digests()
    is_same &= not settings.in_memory
    if folder.name == NEXT_RUN:
        # One with a review was left by `retrain`.
        if not is_same or (run.work / REVIEW_FILE).exists():
            return None
        # It may have got as far as its report, which is made again to be shown.
        run.undo(Step(EVALUATE))
    elif run.is_done(Step(EVALUATE)) or not is_same:
        problem = (
            "a finished run (`retrain` applies edits to its words.csv)"
            if run.is_done(Step(EVALUATE))
            else "an unfinished run with other settings or data"
        )
        raise DebiasError(f"{folder} holds {problem}. Choose another `output`, or add `overwrite`.")
    logger.info("Resuming the run in %s.", folder)
    return run


def retrain(folder: Path, words: Path | None, output: Path | None) -> FitResult:
    """Take the decisions in an edited word table, and run the stages after detection again."""
    run = Run(folder)
    words = words or folder / WORDS_FILE
    run.require(BASELINE, DETECT)
    table = stored_table(run.detector_folder(run.settings.method))
    changes = table.changes_in(read_words(words, table))
    logger.info("%s changes the decision on %d word(s).", words, len(changes))
    if output is not None and output.exists():
        raise DebiasError(f"{output} exists. Give `output` a new folder.")
    in_folder = folder / WORDS_FILE
    edited_in_place = output is None and in_folder.exists() and in_folder.samefile(words)
    place = output or folder / NEXT_RUN
    with lock_on(folder) if output is None else nullcontext():
        if output is None:
            _discard_next(folder)
        with replacing(place) as scratch:
            copy = _copy(run, scratch)
            copy.save_json(copy.work / REVIEW_FILE, changes)
            if not edited_in_place:
                if in_folder.exists() and output is None:
                    with copy.writing(copy.work / "words-before-review.csv") as backup:
                        shutil.copy(in_folder, backup)
                with copy.writing(scratch / WORDS_FILE) as reviewed:
                    write_words(table.reviewed(changes), reviewed)
        result = Run(place).finish().result()
        if output is None:
            # The user may have gone on editing it.
            _replace_with_next(folder, [WORDS_FILE] * edited_in_place)
    return result


def _copy(run: Run, output: Path) -> Run:
    """As far as detection, and without whatever else the user keeps in the run's folder."""
    later = STAGES[STAGES.index(DETECT) + 1 :]
    undone = {
        f"work/done/{step.name}"
        for step in steps_of(run.settings)
        if step.stage in later and step.method in (None, run.settings.method)
    }
    # The report describes a model that is about to be replaced.
    names = manifest_of(run.folder).read() - undone - {METRICS_FILE, REPORT_FILE}
    for name in [*names, "work/manifest.json"]:
        if (run.folder / name).is_file():
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(run.folder / name, output / name)
    return Run(output)
