"""Work on a pipeline, spread over processes or a Dask cluster.

Each shard gives exact integer sums, so the word table is the same whichever way they are run.
"""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import spacy
from spacy.language import Language
from thinc.api import Config

from ..classifiers.base import Adapter
from ..classifiers.components import component_named
from ..classifiers.function import import_code
from ..classifiers.spacy_pipeline import classifier_of
from ..detection.stats import WordStats
from ..errors import DebiasError
from ..models.tokens import Tokens, batches_by_size
from ..models.torch_support import use_one_thread
from ..pipeline.detector import StereotypeDetector
from ..progress import progress
from .corpus import Shard, read_shards, shard_bytes

# Given a worker's own pipeline, makes the function that it applies to each item.
MakeWork = Callable[[Language], Callable[[Any], Any]]
Map = Callable[[Iterable[Any]], Iterator[Any]]
Submit = Callable[[Any], Any]
# Texts go to a worker in parts of this many, so that one call keeps several workers busy.
PART_TEXTS = 64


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


def survey_shards(
    detector: StereotypeDetector, shards: Sequence[Shard], workers: Workers | None = None
) -> WordStats:
    """Word statistics of DocBins with gold `cats`. Only a few are in memory at a time."""
    nlp, workers = detector.nlp, workers or Workers()
    if workers.are_several and detector.races:
        # Each round of a race depends on the last, so only the model's calls are spread.
        own = detector.classifier
        with distributed(nlp, detector.textcat, workers) as remote:
            detector.meter(remote)
            try:
                return survey_shards(detector, shards)
            finally:
                detector.meter(own)
    survey, total = detector.plan_survey(lambda: read_shards(nlp, shards))
    if not workers.are_several:
        survey.run(
            (doc, doc.cats) for doc in progress(read_shards(nlp, shards), "Reading", total, "text")
        )
        return survey.stats
    with run_on_workers(nlp, partial(_surveyor, detector.name, survey.rate), workers) as run:
        for stats in run(map(shard_bytes, progress(shards, "Explaining", None, "shard"))):
            survey.stats.merge(stats)
    return survey.stats


def _surveyor(name: str, rate: float, nlp: Language) -> Callable[[bytes], WordStats]:
    def survey_shard(shard: bytes) -> WordStats:
        survey = component_named(nlp, name).new_survey(rate)
        survey.run((doc, doc.cats) for doc in read_shards(nlp, [shard]))
        return survey.stats.select(list(survey.stats.index))

    return survey_shard


class _Remote(Adapter):
    """A classifier whose calls are made by workers."""

    def __init__(self, local: Adapter, run: Map) -> None:
        self.local, self.run = local, run
        self.task, self.name, self.costly = local.task, local.name, local.costly
        self.mask, self.has_mask = local.mask, local.has_mask

    def _gather(self, parts: Iterable[Any]) -> np.ndarray:
        return np.concatenate([np.zeros((0, len(self.labels))), *self.run(parts)])

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self._gather(batches_by_size(texts, PART_TEXTS))

    def logits(self, tokens: Tokens) -> np.ndarray:
        parts = map(
            tokens.take,
            np.split(np.arange(len(tokens)), range(PART_TEXTS, len(tokens), PART_TEXTS)),
        )
        strings = tokens.vocab.strings
        return self._gather(
            (
                [strings[key] for key in np.unique(part.array[:, :2]).tolist()],
                part.array,
                part.lengths,
            )
            for part in parts
        )


def _scorer(name: str, nlp: Language) -> Callable[[Any], np.ndarray]:
    classifier = classifier_of(nlp, name)

    def score(part: Any) -> np.ndarray:
        if isinstance(part, list):
            return classifier(part)
        for word in part[0]:
            nlp.vocab.strings.add(word)
        return classifier.logits(Tokens(nlp.vocab, np.array(part[1]), part[2]))

    return score


@contextmanager
def distributed(nlp: Language, name: str, workers: Workers) -> Iterator[Adapter]:
    with run_on_workers(nlp, partial(_scorer, name), workers) as run:
        yield _Remote(classifier_of(nlp, name), run)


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
