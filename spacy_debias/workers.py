"""Work on a pipeline, spread over processes or a Dask cluster."""

import os
import pickle
import tempfile
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import spacy
from spacy.language import Language
from thinc.api import Config

from .data.chunks import IN_THIS_PROCESS, ChunkMap, call
from .errors import DebiasError
from .models.torch_support import use_one_thread
from .user_code import allow_pickled, import_code, pickled_functions

# Given a worker's own pipeline, makes the function that it applies to each item.
MakeWork = Callable[[Language], Callable[[Any], Any]]
Map = Callable[[Iterable[Any]], Iterator[Any]]
Submit = Callable[[Any], Any]
IN_WORKER = "SPACY_DEBIAS_WORKER"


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
    # The functions that the pipeline calls, since a worker cannot import a script's.
    functions: bytes


@contextmanager
def run_on_workers(nlp: Language, make_work: MakeWork, workers: Workers) -> Iterator[Map]:
    """A `map` that keeps the items' order, and holds only a few of them at a time."""
    if not workers.are_several:
        yield partial(map, make_work(nlp))
        return
    job = Job(
        uuid4().hex,
        nlp.config.to_str(),
        nlp.to_bytes(),
        make_work,
        workers.gpu_id,
        pickled_functions(_functions_of(nlp)),
    )
    started = (
        _cluster(job, workers) if workers.scheduler else _pool(job, workers, _is_of_script(nlp))
    )
    with started as (submit, width):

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
        allow_pickled(job.functions)
        config = Config().from_str(job.config, interpolate=False)
        nlp = spacy.util.load_model_from_config(config).from_bytes(job.pipeline)
        _local.work, _local.key = job.make_work(nlp), job.key


def _work(item: Any, job: Job) -> Any:
    try:
        _load(job)
        return _local.work(item)
    except Exception as error:
        try:
            pickle.loads(cloudpickle.dumps(error))
        except Exception:
            # An error that cannot be pickled would break the pool, as if its worker had died.
            plain = RuntimeError(f"{type(error).__name__}: {error}")
            plain.__notes__ = getattr(error, "__notes__", [])
            raise plain from None
        raise


def _work_from_file(item: Any, file: Path, code: Path | None) -> Any:
    """The job is read from a file, since a pipe to a worker that has died would block for ever."""
    if not hasattr(_local, "job"):
        use_one_thread()
        if code is not None:
            import_code(code)
        _local.job = pickle.loads(file.read_bytes())
    return _work(item, _local.job)


def _functions_of(nlp: Language) -> list[Any]:
    adapters: Iterable[Any] = (getattr(pipe, "adapter", None) for _, pipe in nlp.components)
    return [adapter.function for adapter in adapters if hasattr(adapter, "function")]


def _is_of_script(nlp: Language) -> bool:
    """Whether a component is defined in the running script, which a worker must then import."""
    return any(getattr(pipe, "__module__", "") == "__main__" for _, pipe in nlp.components)


@contextmanager
def _pool(job: Job, workers: Workers, imports_script: bool) -> Iterator[tuple[Submit, int]]:
    import loky

    if imports_script and os.environ.get(IN_WORKER):
        # A worker is importing the script, and is about to start workers of its own.
        os._exit(1)
    width = loky.cpu_count() if workers.n_process == -1 else workers.n_process
    # Workers start afresh, since forking can hang once torch has threads.
    context = loky.backend.get_context("loky_init_main" if imports_script else "loky")
    pool = loky.ProcessPoolExecutor(width, context=context, env={IN_WORKER: "1"})
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "job")).write_bytes(pickle.dumps(job))
        try:
            yield (lambda item: pool.submit(_work_from_file, item, file, workers.code)), width
        except BrokenExecutor:
            guard = 'Put what the script does under `if __name__ == "__main__":`. If it is, run'
            raise DebiasError(
                f"A worker process died. {guard if imports_script else 'Run'} again with a lower "
                "`n_process`, in case memory ran out."
            ) from None
        finally:
            pool.shutdown(kill_workers=True)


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


def _run_tasks(nlp: Language) -> Callable[[Any], Any]:
    return call


@contextmanager
def chunks_on(workers: Workers) -> Iterator[ChunkMap]:
    if not workers.are_several:
        yield IN_THIS_PROCESS
        return
    with run_on_workers(
        spacy.blank("xx"), _run_tasks, replace(workers, code=None, gpu_id=-1)
    ) as run:
        yield ChunkMap(run)
