"""Detection over shards of a corpus: in this process, on several, or on a Dask cluster.

Each shard gives exact integer sums, so the word table is the same whichever way they are run.
"""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import spacy
from spacy.tokens import DocBin
from thinc.api import Config

from ..errors import DebiasError
from ..lexicon.stats import WordStats
from ..models.torch_support import use_one_thread
from ..pipeline.detector import StereotypeDetector
from ..pipeline.survey import Survey
from ..progress import progress
from .docs import read_shards

Submit = Callable[[bytes], Any]


@dataclass(frozen=True)
class Workers:
    """`code` is a file that registers custom components, for local workers to import."""

    n_process: int = 1
    scheduler: str | None = None
    code: Path | None = None

    def __post_init__(self) -> None:
        if self.n_process < 1 and self.n_process != -1:
            raise DebiasError("Give --n-process a number of processes, or -1 for one per core.")


class Job(NamedTuple):
    """All that a worker needs, so that it need not share a disk with us."""

    key: str
    config: str
    pipeline: bytes
    detector: str
    rate: float


def survey_shards(
    detector: StereotypeDetector, shards: Sequence[Path], workers: Workers | None = None
) -> WordStats:
    """Word statistics of DocBin files with gold `cats`. Only a few are in memory at a time."""
    nlp, workers = detector.nlp, workers or Workers()
    survey, total = detector.plan_survey(lambda: read_shards(nlp, shards))
    if workers.scheduler is None and workers.n_process == 1:
        docs = progress(read_shards(nlp, shards), "Explaining", total, "text")
        survey.run((doc, doc.cats) for doc in docs)
        return survey.stats
    job = Job(uuid4().hex, nlp.config.to_str(), nlp.to_bytes(), detector.name, survey.rate)
    pending: deque[Any] = deque()
    with (_cluster if workers.scheduler else _pool)(job, workers) as (submit, width):
        for path in progress(shards, "Explaining", None, "shard"):
            pending.append(submit(path.read_bytes()))
            if len(pending) > 2 * width:
                survey.stats.merge(pending.popleft().result())
        while pending:
            survey.stats.merge(pending.popleft().result())
    return survey.stats


_local = threading.local()


def _load(job: Job) -> None:
    """Build the job's pipeline, once per thread of a worker."""
    if getattr(_local, "key", None) != job.key:
        config = Config().from_str(job.config, interpolate=False)
        nlp = spacy.util.load_model_from_config(config).from_bytes(job.pipeline)
        _local.detector, _local.rate, _local.key = nlp.get_pipe(job.detector), job.rate, job.key


def _survey_shard(shard: bytes, job: Job | None = None) -> WordStats:
    if job is not None:
        _load(job)
    survey: Survey = _local.detector.new_survey(_local.rate)
    docs = DocBin().from_bytes(shard).get_docs(_local.detector.nlp.vocab)
    survey.run((doc, doc.cats) for doc in docs)
    return survey.stats.select(list(survey.stats.index))


def _start_worker(job: Job, code: Path | None) -> None:
    use_one_thread()
    if code is not None:
        spacy.util.import_file("python_code", code)
    _load(job)


@contextmanager
def _pool(job: Job, workers: Workers) -> Iterator[tuple[Submit, int]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    width = (cores or 1) if workers.n_process == -1 else workers.n_process
    # Forking after torch has started its threads can hang, so workers start afresh.
    pool = ProcessPoolExecutor(width, get_context("spawn"), _start_worker, (job, workers.code))
    try:
        yield (lambda shard: pool.submit(_survey_shard, shard)), width
    except BrokenExecutor:
        raise DebiasError(
            "A worker process died, perhaps for lack of memory. Run again with a lower --n-process."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise DebiasError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DebiasError(f"No Dask scheduler answers at {scheduler} ({error}).") from None
    if not client.nthreads():
        client.close()
        raise DebiasError(f"The Dask cluster at {scheduler} has no workers. Start some first.")
    return client


@contextmanager
def _cluster(job: Job, workers: Workers) -> Iterator[tuple[Submit, int]]:
    with connect(str(workers.scheduler)) as client, warnings.catch_warnings():
        # A task's result, unlike scattered data, is made again if its worker dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(Job, *job, key=f"pipeline-{job.key}")
        width = sum(client.nthreads().values())
        yield (lambda shard: client.submit(_survey_shard, shard, shared, pure=False)), width
