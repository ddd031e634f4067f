"""Word statistics of a sharded corpus, from one process or from several.

Each shard gives exact integer sums, so the word table is the same whichever way they are run.
"""

from collections.abc import Callable, Sequence
from functools import partial

from spacy.language import Language

from ...adapters.components import component_named
from ...adapters.remote import distributed
from ...attribution.explainer import Explainer
from ...attribution.learning import count_words, plan_counting
from ...attribution.stats import WordStats
from ...pipeline.detector import StereotypeDetector
from ...progress import progress
from ...workers import Workers, run_on_workers
from .shards import Shard, read_shards, shard_bytes


def count_shards(
    detector: StereotypeDetector, shards: Sequence[Shard], workers: Workers | None = None
) -> WordStats:
    """Word statistics of DocBins with gold `cats`. Only a few are in memory at a time."""
    nlp, setup, workers = detector.nlp, detector.setup, workers or Workers()

    def count(explainer: Explainer) -> WordStats:
        return count_words(
            explainer, lambda: ((d, d.cats) for d in read_shards(nlp, shards)), setup
        )

    if not workers.are_several:
        return count(detector.explainer)
    if setup.samples_adaptively(detector.explainer):
        # Each round of sampling depends on the last, so only the model's calls are spread.
        with distributed(nlp, detector.textcat, workers) as remote:
            return count(detector.explainer_for(remote))
    counter, _ = plan_counting(detector.explainer, lambda: read_shards(nlp, shards), setup)
    with run_on_workers(nlp, partial(_shard_counter, detector.name, counter.rate), workers) as run:
        for stats in run(map(shard_bytes, progress(shards, "Explaining", None, "shard"))):
            counter.stats.merge(stats)
    return counter.stats


def _shard_counter(name: str, rate: float, nlp: Language) -> Callable[[bytes], WordStats]:
    detector = component_named(nlp, name)
    setup = detector.setup

    def count_shard(shard: bytes) -> WordStats:
        counter = setup.new_counter(detector.explainer, rate)
        counter.run((doc, doc.cats) for doc in read_shards(nlp, [shard]))
        return counter.stats.select(list(counter.stats.index))

    return count_shard
