"""Work on a pipeline, spread over processes or a Dask cluster."""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import spacy
from spacy.language import Language
from thinc.api import Config

from .errors import DebiasError
from .models.torch_support import use_one_thread
from .user_code import import_code

# Given a worker's own pipeline, makes the function that it applies to each item.
MakeWork = Callable[[Language], Callable[[Any], Any]]
Map = Callable[[Iterable[Any]], Iterator[Any]]
Submit = Callable[[Any], Any]


@dataclass(frozen=True)
class Workers:
    """`code` is a file that defines the pipeline's own functions, for local workers to import."""

    n_process: int = 1
    scheduler: str | None = None
    code: Path | None = None
    gpu_id: int = -1

    def __post_init__(self) -> None:
        if self.n_process < 1 and self.n_process != -1:
            raise DebiasError("Give `n_process` a number of processes, or -1 for one per core.")

    @property
    def are_several(self) -> bool:
        return self.scheduler is not None or self.n_process != 1


class Job(NamedTuple):
    """All that a worker needs, so that it need not share a disk with us."""

    key: str
    config: str
    pipeline: bytes
    make_work: MakeWork
    gpu_id: int


@contextmanager
def run_on_workers(nlp: Language, make_work: MakeWork, workers: Workers) -> Iterator[Map]:
    """A `map` that keeps the items' order, and holds only a few of them at a time."""
    if not workers.are_several:
        yield partial(map, make_work(nlp))
        return
    job = Job(uuid4().hex, nlp.config.to_str(), nlp.to_bytes(), make_work, workers.gpu_id)
    with (_cluster if workers.scheduler else _pool)(job, workers) as (submit, width):

        def run(items: Iterable[Any]) -> Iterator[Any]:
            pending: deque[Any] = deque()
            for item in items:
                pending.append(submit(item))
                if len(pending) > 2 * width:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

        yield run


_local = threading.local()


def _load(job: Job) -> None:
    """Build the job's pipeline, once per thread of a worker."""
    if getattr(_local, "key", None) != job.key:
        if job.gpu_id >= 0:
            spacy.require_gpu(job.gpu_id)
        config = Config().from_str(job.config, interpolate=False)
        nlp = spacy.util.load_model_from_config(config).from_bytes(job.pipeline)
        _local.work, _local.key = job.make_work(nlp), job.key


def _work(item: Any, job: Job | None = None) -> Any:
    _load(job or _local.job)
    return _local.work(item)


def _start_worker(job: Job, code: Path | None) -> None:
    use_one_thread()
    if code is not None:
        import_code(code)
    # Loading waits for the first item, so that its errors reach the caller.
    _local.job = job


@contextmanager
def _pool(job: Job, workers: Workers) -> Iterator[tuple[Submit, int]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    width = (cores or 1) if workers.n_process == -1 else workers.n_process
    # Forking after torch has started its threads can hang, so workers start afresh.
    pool = ProcessPoolExecutor(width, get_context("spawn"), _start_worker, (job, workers.code))
    try:
        yield (lambda item: pool.submit(_work, item)), width
    except BrokenExecutor:
        raise DebiasError(
            "A worker process died, perhaps for lack of memory. Run again with a lower `n_process`."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise DebiasError('`scheduler` needs Dask: pip install "dask[distributed]"') from None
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
        # Bound in a partial, an item is not searched for keys and tasks as Dask's arguments are.
        yield (lambda item: client.submit(partial(_work, item), shared, pure=False)), width
