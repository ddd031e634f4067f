"""Word statistics of a sharded corpus, from one process or from several.

Each shard gives exact integer sums, so the word table is the same whichever way they are run.
"""

from collections.abc import Callable, Sequence
from functools import partial

from spacy.language import Language

from ...adapters.components import component_named
from ...adapters.remote import distributed
from ...attribution.explainer import Explainer
from ...attribution.learning import count_words, plan_survey
from ...attribution.stats import WordStats
from ...pipeline.detector import StereotypeDetector
from ...progress import progress
from ...workers import Workers, run_on_workers
from .shards import Shard, read_shards, shard_bytes


def survey_shards(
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
    if setup.races(detector.explainer):
        # Each round of a race depends on the last, so only the model's calls are spread.
        with distributed(nlp, detector.textcat, workers) as remote:
            return count(detector.explainer_for(remote))
    survey, _ = plan_survey(detector.explainer, lambda: read_shards(nlp, shards), setup)
    with run_on_workers(nlp, partial(_surveyor, detector.name, survey.rate), workers) as run:
        for stats in run(map(shard_bytes, progress(shards, "Explaining", None, "shard"))):
            survey.stats.merge(stats)
    return survey.stats


def _surveyor(name: str, rate: float, nlp: Language) -> Callable[[bytes], WordStats]:
    detector = component_named(nlp, name)
    setup = detector.setup

    def survey_shard(shard: bytes) -> WordStats:
        survey = setup.new_survey(detector.explainer, rate)
        survey.run((doc, doc.cats) for doc in read_shards(nlp, [shard]))
        return survey.stats.select(list(survey.stats.index))

    return survey_shard
