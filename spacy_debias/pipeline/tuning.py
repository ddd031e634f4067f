"""Calibrates a `debiased_textcat` on labelled examples."""

from collections.abc import Iterable
from dataclasses import replace

from spacy.training import Example

from ..correction.fusion import Effects
from ..correction.search import DevSet, SigmaSearch
from ..errors import DebiasError
from ..models.tokens import batches_by_size
from ..progress import logger
from .debiased import DebiasedTextcat


def dev_set(pipe: DebiasedTextcat, examples: Iterable[Example]) -> DevSet:
    """One pass through the model serves every search."""
    examples = list(examples)
    if not examples:
        raise DebiasError("The search for sigma needs dev examples, and got none.")
    docs = batches_by_size(eg.predicted for eg in examples)
    truths = pipe.task.truths(eg.reference.cats for eg in examples)
    focus = pipe.task.focus(truths, pipe.cfg.get("positive_label"))
    return DevSet(pipe.task, Effects.join([pipe.effects(batch) for batch in docs]), truths, focus)


def search_pipe(pipe: DebiasedTextcat, examples: Iterable[Example]) -> SigmaSearch:
    """What `calibrate` would choose. The component is left as it is."""
    return dev_set(pipe, examples).search(pipe.cfg["strength"])[1]


def calibrate(
    pipe: DebiasedTextcat,
    examples: Iterable[Example],
    *,
    strength: float | None = None,
    max_false_positive_rate: float | None = None,
    min_recall: float | None = None,
    positive_label: str | None = None,
) -> SigmaSearch:
    """Set the component's `calibration` from these dev examples. No weight changes.

    Args:
        pipe: An initialised debiased_textcat.
        examples: Examples with gold `cats` that the model was not trained on.
        strength: From 0 to 1. By default the configured one, or else the one that balances errors.
        max_false_positive_rate: Set the threshold to flag at most this share of negative texts.
        min_recall: Set the threshold to flag at least this share of positive texts.
        positive_label: The label that is flagged. By default the rarer of two.
    """
    if max_false_positive_rate is not None and min_recall is not None:
        raise DebiasError("Give only one of `max_false_positive_rate` and `min_recall`.")
    if strength is not None and not 0 <= strength <= 1:
        raise DebiasError(f"`strength` is {strength}. Give a number from 0 to 1.")
    dev = dev_set(pipe, examples)
    if positive_label is not None:
        dev = replace(dev, focus=pipe.task.focus(dev.truths, positive_label))
    calibration, search, reason = dev.search(pipe.cfg["strength"] if strength is None else strength)
    calibration = replace(calibration, thresholds=pipe.threshold)
    if max_false_positive_rate is not None or min_recall is not None:
        calibration = dev.meet_goal(calibration, max_false_positive_rate, min_recall)
    pipe.calibration = calibration
    pipe.cfg["positive_label"] = positive_label or pipe.cfg.get("positive_label")
    if dev.effects.mentions is not None:
        logger.info("Strength %.2f. %s", calibration.strength, reason)
        pipe.cfg["strength_search"] = {"reason": reason, "points": dev.trade_off()}
    return search
