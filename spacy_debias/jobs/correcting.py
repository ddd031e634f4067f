"""Corrects any classifier with no training: it reads no shortcut, and no word for a group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..adapters.base import probabilities
from ..attribution.hiding_costs import Cost
from ..attribution.table import WordTable
from ..checks.shortcut_test import slices_of
from ..correction.calibration import Calibration
from ..correction.corrector import CorrectedModel
from ..correction.fusion import usual_weak
from ..correction.methods import SUBSTITUTE
from ..correction.offsets import fit_offsets
from ..correction.removal import RemovalSearch, search_removal
from ..correction.search import DevSet, effects_on
from ..correction.settings import make_corrector
from ..data.docs import as_examples
from ..data.records import Record
from ..data.splits import match_label
from ..errors import DebiasError
from ..models.tokens import Tokens
from ..pipeline.assembly import DEBIASED, DETECTOR
from ..pipeline.examples import truths_of
from ..pipeline.tuning import calibrate_on
from ..progress import logger
from ..report.findings import CONSTANT
from ..report.harm import change_sentences, cost_sentences, subject_sentences
from ..report.shortcuts import doubt_sentences, removed_sentences, weakening_sentences
from .harm import changed_decisions, weigh_hiding
from .reporting import MAX_TEST_TEXTS
from .wrapping import Wrapped, is_labelled

# Choosing the neutral words takes up to this many calls.
STAND_IN_CALLS = 500
# Of the rest of a budget, scoring the texts takes this share, and detection has what is left.
SCORING_SHARE = 0.6
# With fewer labelled texts, a tuned threshold would mostly fit their noise.
MIN_CALIBRATION_TEXTS = 50
BEFORE, AFTER = "before", "after"


def correct_model(
    wrapped: Wrapped,
    records: Sequence[Record],
    detector_settings: Mapping[str, object],
    positive_label: str | None,
    removal: float | None,
    seed: int,
) -> Language:
    nlp, classifier = wrapped.nlp, wrapped.classifier
    if classifier.calls_left < STAND_IN_CALLS:
        raise DebiasError(
            "Choosing neutral words takes a few hundred calls. Set `max_calls` to "
            f"{STAND_IN_CALLS + 10} or more."
        )
    config: dict[str, object] = {"shortcuts": is_labelled(records), "lazy": True}
    config |= wrapped.detector_config(detector_settings)
    # Each text is scored as it is, as it is read, and perhaps once more for its evidence alone.
    # Labels take one more, to measure what hiding costs.
    calls = (3 if config["shortcuts"] is True else 2) + is_labelled(records)
    most = min(MAX_TEST_TEXTS, SCORING_SHARE / calls * (classifier.calls_left - STAND_IN_CALLS))
    docs, _ = wrapped.docs(records, seed, most)
    wrapped.check_label_order(docs)
    labelled = is_labelled(records) and bool(docs)
    detector: Any = nlp.add_pipe(DETECTOR, config=config, after=wrapped.name)
    pipe: Any = nlp.add_pipe(DEBIASED, config={"method": SUBSTITUTE}, after=DETECTOR)
    reserved = STAND_IN_CALLS + (calls - 1) * len(docs)
    spare = 1 - reserved / (classifier.calls_left - len(docs))
    wrapped.learn_words(detector, docs, labelled, max(spare, 0), removing=True)
    examples = as_examples(docs) if labelled and len(docs) >= MIN_CALIBRATION_TEXTS else []
    truths = truths_of(classifier.task, examples)
    corrector = make_corrector(classifier, detector.marker, str(nlp.lang), truths, pipe.settings)
    costs: list[Cost] | None = []
    if labelled:
        words, costs = weigh_hiding(
            detector.words, corrector, classifier, docs, (calls - 2) * len(docs)
        )
        detector.set_words(words, classifier)
        corrector = replace(corrector, marker=words.marker)
    offsets = fit_offsets(corrector, classifier, docs, detector.table.shortcuts)
    pipe.set_corrector(replace(corrector, offsets=offsets))
    if (positive := match_label(classifier.task, positive_label)) is not None:
        pipe.positive_label = positive
    counted = CorrectedModel(pipe.corrector, classifier, nlp.make_doc)
    if examples:
        calibrate_on(pipe, _dev_set(counted, examples, detector.table, removal))
    elif detector.marker.weakener is not None:
        usual = usual_weak(classifier.task, effects_on(counted, docs, 1), None)
        pipe.calibration = Calibration(usual_weak=usual)
    if removal is not None:
        pipe.removal = removal
    if labelled and not examples:
        logger.warning(
            "Calibration takes %d labelled texts, so no score is shifted.", MIN_CALIBRATION_TEXTS
        )
    counted = replace(counted, corrector=pipe.corrector)
    sentences = _summary(counted, detector.table, pipe.removal_search, docs * labelled)
    sentences += cost_sentences(costs, detector.table)
    if docs and not labelled:
        changed, shown = changed_decisions(counted, docs)
        sentences += change_sentences(changed, len(docs), shown)
    for sentence in [CONSTANT] * classifier.is_constant + sentences:
        logger.warning(sentence)
    logger.info("The model was called on %s texts.", f"{classifier.calls:,}")
    return nlp


def _dev_set(
    model: CorrectedModel, examples: list[Example], table: WordTable, removal: float | None
) -> DevSet:
    if removal is not None or not (table.judgement and table.judgement.model_saw_texts):
        return DevSet.of(model, examples, removal)
    # scikit-learn takes a second to import, and only this needs it.
    from ..correction.rehearsal import rehearse

    effects, truths = rehearse(model.corrector, [eg.reference for eg in examples])
    search = search_removal(model.task, effects, truths)._replace(cross_validated=True)
    dev = DevSet.of(model, examples, search.removal)
    dev.removal_search = search
    return dev


def _summary(
    model: CorrectedModel, table: WordTable, search: RemovalSearch | None, labelled: list[Doc]
) -> list[str]:
    """What the user must know of the correction. Every text here has been scored already."""
    calibration, slices = model.corrector.calibration, []
    removed = table.removed if calibration.removal else []
    if removed and labelled:
        tokens, truths = Tokens.of(labelled), model.task.truths(doc.cats for doc in labelled)
        scores = {BEFORE: probabilities(model.reader, tokens), AFTER: probabilities(model, tokens)}
        slices = slices_of(model.task, tokens, truths, removed, scores)
    left = [own for own in table.shortcuts if own not in table.removed]
    return [
        *removed_sentences(removed, slices, BEFORE, AFTER),
        *weakening_sentences(calibration, search),
        *(doubt_sentences(table.judgement.unchecked, left) if table.judgement else ()),
        *subject_sentences(table),
    ]
