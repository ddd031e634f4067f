"""Word statistics of a sharded corpus, from one process or from several.

Each shard gives exact integer sums, so the word table is the same whichever way they are run.
"""

from collections.abc import Callable, Sequence
from functools import partial

from spacy.language import Language

from ..classifiers.components import component_named
from ..classifiers.remote import distributed
from ..detection.stats import WordStats
from ..pipeline.detector import StereotypeDetector
from ..progress import progress
from ..workers import Workers, run_on_workers
from .corpus import Shard, read_shards, shard_bytes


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
