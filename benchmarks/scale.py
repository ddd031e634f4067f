"""How the time of `fit` divides among its stages, and how detection grows with the corpus."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import spacy

from spacy_debias.corpus.public import load_dataset
from spacy_debias.models.torch_support import use_one_thread
from spacy_debias.workflow.docs import shard_paths, write_shards
from spacy_debias.workflow.fit import start
from spacy_debias.workflow.settings import Settings
from spacy_debias.workflow.shards import Workers, survey_shards

from .trial import CACHE, Trial, write_splits


def _detect(pipeline: Path, shards: list[Path]) -> dict[str, float]:
    use_one_thread()
    detector = spacy.load(pipeline).add_pipe("stereotype_detector")
    survey_shards(detector, shards[:1])
    began = time.process_time()
    detector.set_stats(survey_shards(detector, shards))
    # Linux only. getrusage would report the parent process's peak.
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return {"seconds": time.process_time() - began, "peak_mib": peak / 1024}


def corpus_size(trial: Trial) -> dict[str, dict[str, float]]:
    """The training texts are repeated, so the vocabulary is fixed. Each size gets a new process."""
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        write_shards(Path(scratch, "all"), islice(cycle(trial.docs["train"]), 20_000))
        for repeats in (1, 10):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                job = pool.submit(
                    _detect, trial.folder, shard_paths(Path(scratch, "all")) * repeats
                )
                results[str(20_000 * repeats)] = job.result()
    return results


def training(source: Path | None) -> dict[str, dict[str, float]]:
    """Seconds per stage of `fit` with default settings."""
    results = {}
    for name in ("twitter", "arc", "stormfront"):
        with tempfile.TemporaryDirectory() as scratch:
            files = write_splits(load_dataset(name, CACHE, source), scratch)
            marks = [time.process_time()]
            run = start(Settings(**files), Path(scratch, "out"), Workers())
            for step in run.steps:
                marks.append(time.process_time())
                run.run_step(*step)
            spans = zip(
                ["convert", *(s for s, _ in run.steps)], marks, [*marks[1:], time.process_time()]
            )
            results[name] = {stage: end - begin for stage, begin, end in spans}
    return results
