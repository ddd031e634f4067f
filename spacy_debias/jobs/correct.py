"""`correct`: wraps any model so that it reads no shortcut and no mention. Nothing trains."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from spacy.language import Language

from ..adapters.calling import RETRIES, Caller
from ..correction.calibration import check_strength
from ..correction.methods import SUBSTITUTE
from ..data.duplicates import seen_by_split_column
from ..data.splits import match_label, rows_of_split
from ..errors import DebiasError
from ..pipeline.assembly import DEBIASED, DETECTOR
from ..progress import logger
from ..report.findings import CONSTANT
from ..shortcuts.decisions import DecisionsFile
from .arguments import (
    Categories,
    Shortcuts,
    Words,
    given_only,
    models_and_records,
    shortcut_setting,
    with_decisions,
    word_list,
)
from .calibrating import MIN_CALIBRATION_TEXTS, Calibrator
from .harm import keep_subjects, summary_of
from .reporting import MAX_TEST_TEXTS
from .wrapping import is_labelled, wrap

# Choosing the neutral words takes up to this many calls.
STAND_IN_CALLS = 500
# Of the rest of a budget, scoring the texts takes this share, and detection has what is left.
SCORING_SHARE = 0.6


def correct(
    model: Any,
    texts: Any = None,
    labels: Any = None,
    *,
    scope: Words = None,
    categories: Categories = None,
    never_correct: Words = None,
    positive_label: Any = None,
    label_names: Sequence[Any] | None = None,
    lang: str | None = None,
    textcat: str | None = None,
    vectors: str | None = None,
    max_calls: int | None = None,
    budget: int | None = None,
    int8: bool = False,
    seed: int = 0,
    shortcuts: Shortcuts = None,
    removal: float | None = None,
    for_saving: bool = False,
    subject: Words = None,
    max_cost: float | None = None,
    batch_size: int | None = None,
    retries: int = RETRIES,
    decisions: DecisionsFile = None,
    **reading: Any,
) -> Language:
    """A spaCy pipeline in which the model reads a neutral word in place of each mention.

    The model is not changed. With texts, the pipeline also knows the words that the model leans on.
    With labels too, it removes shortcuts, evens out the errors on texts with and without mentions,
    and keeps the model's operating point. It then logs a table of the result, which is also the
    `summary` of its debiased_textcat. With no labels, a text that mentions nobody keeps its score.

    Args:
        scope: The categories to correct, or ["all"]. By default all but the task's own subject.
        never_correct: Words or phrases that are left as they are.
        shortcuts: True finds and removes them, which is the default if there are labels. False
            leaves them. A list names words, phrases, compiled regular expressions or findings.
        removal: At 0 shortcuts count in full, at 0.5 they do not count, and at 1 only the words
            that meaning backs do. By default the most that costs the model little.
        for_saving: Refuse a model that cannot be saved now, rather than when the work is done.
        subject: The categories that the task is about. They are not corrected.
        max_cost: The most macro-F1 that the correction may cost, from 0 to 1. Parts of it are left
            out until it costs no more. It takes labels.
        decisions: The file that the review in a report saved. Exactly the shortcuts that are marked
            "remove" are removed, and no others are looked for.

    The other arguments are those of `audit`.
    """
    shortcuts = shortcut_setting(with_decisions(shortcuts, decisions))
    check_strength(removal, "removal")
    caller = Caller(batch_size, retries)
    (model,), records = models_and_records([model], texts, labels, None, reading)
    records = rows_of_split(seen_by_split_column(records), "dev")
    if shortcuts is True and not records:
        raise DebiasError("Finding shortcuts takes `texts`. Give some, or list the shortcuts.")
    if max_cost is not None and not (isinstance(max_cost, Real) and 0 <= max_cost < 1):
        raise DebiasError(f"`max_cost` is {max_cost!r}. Give a share below 1: 0.02 is two points.")
    if max_cost is not None and not is_labelled(records):
        raise DebiasError("`max_cost` is measured on labelled texts. Give some, or leave it out.")
    options: Any = {"lang": lang, "textcat": textcat, "label_names": label_names, "int8": int8}
    wrapped = wrap(model, records, max_calls=max_calls, uncorrected=True, caller=caller, **options)
    if for_saving and wrapped.is_external:
        wrapped.nlp.to_bytes()
    nlp, classifier = wrapped.nlp, wrapped.classifier
    if classifier.calls_left < STAND_IN_CALLS:
        raise DebiasError(
            "Choosing neutral words takes a few hundred calls. Set `max_calls` to "
            f"{STAND_IN_CALLS + 10} or more."
        )
    shortcuts = is_labelled(records) if shortcuts is None else shortcuts
    settings = given_only(
        scope=word_list(scope),
        subject=word_list(subject),
        categories=categories,
        protect=word_list(never_correct),
        vectors=vectors,
        budget=budget,
        shortcuts=shortcuts,
        lazy=True,
    )
    # Each text is scored as it is, as it is read, and perhaps once more for its supported words.
    # Labels take one more call, to measure what hiding costs, and a limit on that a few more.
    calls = (3 if shortcuts is True else 2) + is_labelled(records) + 3 * (max_cost is not None)
    most = min(MAX_TEST_TEXTS, SCORING_SHARE / calls * (classifier.calls_left - STAND_IN_CALLS))
    docs, _ = wrapped.docs(records, seed, most)
    wrapped.check_label_order(docs)
    labelled = is_labelled(records) and bool(docs)

    config = wrapped.detector_config(settings)
    detector: Any = nlp.add_pipe(DETECTOR, config=config, after=wrapped.name)
    pipe: Any = nlp.add_pipe(DEBIASED, config={"method": SUBSTITUTE}, after=DETECTOR)
    reserved = STAND_IN_CALLS + (calls - 1) * len(docs)
    wrapped.teach(
        detector, docs, labelled, max(1 - reserved / (classifier.calls_left - len(docs)), 0)
    )
    costs = keep_subjects(detector, classifier, docs, (calls - 2) * len(docs), labelled)
    positive = match_label(classifier.task, positive_label)
    calibrator = Calibrator(pipe, detector, classifier, docs, labelled, positive, removal)
    versions, left_in = calibrator.run(), list[str]()
    if versions and max_cost is not None:
        versions, left_in = calibrator.within(versions, max_cost)
    if labelled and not calibrator.calibrates:
        logger.warning(
            "Calibration takes %d labelled texts, so no score is shifted.", MIN_CALIBRATION_TEXTS
        )
    table, corrected = detector.table, calibrator.corrected
    costs = costs and [cost for cost in costs if cost.category in table.corrected_categories]
    sentences = summary_of(corrected, table, pipe.removal_search, costs, docs, labelled)
    for sentence in [CONSTANT] * classifier.is_constant + sentences:
        logger.warning(sentence)
    logger.info("The model was called on %s texts.", f"{caller.calls:,}")
    if versions:
        pipe.summary = calibrator.summary(versions, max_cost, left_in)
        logger.warning("%s", pipe.summary)
    return nlp
