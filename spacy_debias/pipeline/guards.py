"""Checks that a detector explains the classifier that its user thinks it does."""

from collections.abc import Mapping

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..adapters.base import PROBES, Adapter
from ..adapters.components import earlier_components, run_components
from ..errors import DebiasError
from ..models.tokens import Tokens
from ..progress import logger

# Two classifiers whose scores differ by more than this are not the same one.
OTHER_CLASSIFIER = 0.01
# What a classifier says of a few fixed texts, by which it is known again.
Fingerprint = list[list[float]]


def fingerprint_of(classifier: Adapter) -> Fingerprint:
    return classifier(PROBES).tolist()


def check_fingerprint(classifier: Adapter, expected: Fingerprint, detector: str) -> None:
    now, then = classifier(PROBES), np.array(expected)
    if now.shape != then.shape or np.abs(now - then).max() > OTHER_CLASSIFIER:
        logger.warning(
            "The word table of %r was built for another classifier than this pipeline's. "
            "Initialise it again, or accept the table with its bind(nlp).",
            detector,
        )


def require_trained(nlp: Language, classifier: Adapter) -> None:
    if not classifier.looks_untrained:
        return
    problem = f"The classifier {classifier.name!r} has new weights, so a word table would be noise."
    # `spacy debug data` initialises even frozen components, only to see that it can.
    if classifier.name in nlp.config["training"]["frozen_components"]:
        logger.warning(problem)
    else:
        raise DebiasError(
            f"{problem} Train it first, then source it and list it in "
            "training.frozen_components, as configs/invariant.cfg does."
        )


def check_source(
    nlp: Language, detector: str, classifier: Adapter, doc: Doc, logits: np.ndarray
) -> None:
    """A Doc arrives with its own pipeline's scores, which must match the explained `logits`."""
    # Gold labels are all 0 or 1, and may be on a Doc that no classifier has seen.
    if not len(doc) or set(doc.cats.values()) <= {0, 1}:
        return
    if _has_scores(doc, dict(zip(classifier.labels, classifier.task.probabilities(logits)))):
        return
    if doc.vocab is not nlp.vocab or not _may_be_rescored(nlp, detector, classifier, doc):
        raise DebiasError(
            f"{detector!r} was sourced from another pipeline, and still explains that "
            f"pipeline's classifier. Call nlp.get_pipe({detector!r}).bind(nlp)."
        )


def _has_scores(doc: Doc, cats: Mapping[str, float]) -> bool:
    return all(
        abs(doc.cats.get(label, -1) - score) <= OTHER_CLASSIFIER for label, score in cats.items()
    )


def _may_be_rescored(nlp: Language, detector: str, classifier: Adapter, doc: Doc) -> bool:
    """Whether the detector's own pipeline could have left other scores on the Doc."""
    if detector not in nlp.component_names or classifier.name in nlp.disabled:
        return True
    copy = Tokens.of([doc]).docs()
    enabled = [pipe for name, pipe in nlp.pipeline if name != detector]
    before = [pipe for pipe in earlier_components(nlp, detector) if pipe in enabled]
    after = [pipe for pipe in enabled if pipe not in before]
    # A Doc may also come straight from an earlier pass through the whole pipeline.
    return any(_has_scores(doc, run_components(part, copy)[0].cats) for part in (before, after))
