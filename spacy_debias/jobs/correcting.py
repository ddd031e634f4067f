"""Corrects any classifier with no training: it reads a neutral word in place of each mention."""

from collections.abc import Mapping, Sequence
from typing import Any

from spacy.language import Language

from ..correction.corrector import CorrectedModel
from ..correction.methods import SUBSTITUTE
from ..correction.search import DevSet
from ..correction.settings import make_corrector
from ..data.docs import as_examples
from ..data.records import Record
from ..data.splits import match_label
from ..errors import DebiasError
from ..pipeline.assembly import DEBIASED, DETECTOR
from ..pipeline.examples import truths_of
from ..pipeline.tuning import calibrate_on
from ..progress import logger
from ..report.verdict import subject_sentences
from .reporting import MAX_TEST_TEXTS
from .wrapping import Wrapped, is_labelled

# Choosing the neutral words takes up to this many calls.
STAND_IN_CALLS = 500
# Of the rest of a budget, each text takes two calls, and detection has what is left.
SCORING_SHARE = 0.3
# With fewer labelled texts, a tuned threshold would mostly fit their noise.
MIN_CALIBRATION_TEXTS = 50


def correct_model(
    wrapped: Wrapped,
    records: Sequence[Record],
    detector_settings: Mapping[str, object],
    positive_label: str | None,
    seed: int,
) -> Language:
    nlp, classifier = wrapped.nlp, wrapped.classifier
    if classifier.calls_left < STAND_IN_CALLS:
        raise DebiasError(
            "Choosing neutral words takes a few hundred calls. Set `max_calls` to "
            f"{STAND_IN_CALLS + 10} or more."
        )
    most = min(MAX_TEST_TEXTS, SCORING_SHARE * (classifier.calls_left - STAND_IN_CALLS))
    docs, _ = wrapped.docs(records, seed, most)
    labelled = is_labelled(records) and bool(docs)
    config = wrapped.detector_config(detector_settings) | {"lazy": True}
    detector: Any = nlp.add_pipe(DETECTOR, config=config, after=wrapped.name)
    pipe: Any = nlp.add_pipe(DEBIASED, config={"method": SUBSTITUTE}, after=DETECTOR)
    spare = (
        1.0
        if classifier.limit is None
        else 1 - (STAND_IN_CALLS + len(docs)) / (classifier.calls_left - len(docs))
    )
    wrapped.learn_words(detector, docs, labelled, max(spare, 0))
    examples = as_examples(docs) if labelled and len(docs) >= MIN_CALIBRATION_TEXTS else []
    truths = truths_of(classifier.task, examples)
    pipe.set_corrector(
        make_corrector(classifier, detector.marker, str(nlp.lang), truths, pipe.settings)
    )
    if (positive := match_label(classifier.task, positive_label)) is not None:
        pipe.positive_label = positive
    if examples:
        counted = CorrectedModel(pipe.corrector, classifier, nlp.make_doc)
        calibrate_on(pipe, DevSet.of(counted, examples))
    elif labelled:
        logger.warning(
            "Calibration takes %d labelled texts, so no score is shifted.", MIN_CALIBRATION_TEXTS
        )
    for sentence in subject_sentences(detector.table):
        logger.warning(sentence)
    logger.info("The model was called on %s texts.", f"{classifier.calls:,}")
    return nlp
