"""Calibrates a `debiased_textcat` on labelled examples."""

from collections.abc import Iterable
from dataclasses import replace

from spacy.training import Example

from ..correction.calibration import Calibration, check_strength
from ..correction.search import DevSet, SigmaSearch, StrengthSearch
from ..errors import DebiasError
from ..progress import logger
from ..report.names import STRENGTH_BASES
from .debiased import DebiasedTextcat


def search_pipe(
    pipe: DebiasedTextcat, examples: Iterable[Example]
) -> tuple[Calibration, SigmaSearch]:
    """What `calibrate` would choose at the present removal. The component is left as it is."""
    dev = DevSet.of(pipe.as_classifier(), list(examples), pipe.removal)
    calibration, search, _ = dev.search(pipe.settings.strength, pipe.settings.sigma)
    return replace(calibration, thresholds=pipe.threshold), search


def calibrate(
    pipe: DebiasedTextcat,
    examples: Iterable[Example],
    *,
    strength: float | None = None,
    max_false_positive_rate: float | None = None,
    min_recall: float | None = None,
    positive_label: str | None = None,
    removal: float | None = None,
) -> SigmaSearch:
    """Set the component's `calibration` from these dev examples. No weight changes.

    A `sigma`, a `strength` or a `removal` that the component's config sets is kept. The threshold
    is the one with the best macro-F1, but a pipeline from `correct` keeps its model's operating
    point if you give a strength or a removal.

    Args:
        pipe: An initialised debiased_textcat.
        examples: Examples with gold `cats` that the model was not trained on.
        strength: From 0 to 1. By default the configured one, or else the one that balances errors.
        max_false_positive_rate: Set the threshold to flag at most this share of negative texts.
        min_recall: Set the threshold to flag at least this share of positive texts.
        positive_label: The label that is flagged. By default the rarer of two.
        removal: From 0 to 1. By default the configured one, or else the most that costs little.
    """
    if max_false_positive_rate is not None and min_recall is not None:
        raise DebiasError("Give only one of `max_false_positive_rate` and `min_recall`.")
    check_strength(strength)
    check_strength(removal, "removal")
    if positive_label is not None:
        pipe.positive_label = positive_label
    keeps_threshold = pipe.calibration.shift is not None and (strength, removal) != (None, None)
    removal = pipe.settings.removal if removal is None else removal
    dev = DevSet.of(pipe.as_classifier(), list(examples), removal, keeps_threshold)
    return calibrate_on(pipe, dev, strength, max_false_positive_rate, min_recall)


def calibrate_on(
    pipe: DebiasedTextcat,
    dev: DevSet,
    strength: float | None = None,
    max_false_positive_rate: float | None = None,
    min_recall: float | None = None,
) -> SigmaSearch:
    """As `calibrate`, for texts that the model has scored already."""
    strength, sigma = pipe.settings.strength if strength is None else strength, pipe.settings.sigma
    calibration, search, basis = dev.search(strength, sigma)
    calibration = replace(calibration, thresholds=pipe.threshold)
    if max_false_positive_rate is not None or min_recall is not None:
        positive = pipe.positive_label or pipe.task.default_positive(dev.truths)
        calibration = dev.meet_goal(calibration, positive, max_false_positive_rate, min_recall)
    pipe.calibration, pipe.removal_search = calibration, dev.removal_search or pipe.removal_search
    if dev.effects.mentions is not None:
        logger.info("Strength %.2f. %s", calibration.strength, STRENGTH_BASES[basis])
        pipe.strength_search = StrengthSearch(basis, dev.trade_off(sigma))
    return search
