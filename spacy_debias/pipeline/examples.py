"""The training examples that a component initialises from, and their labels."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names

from ..errors import DebiasError
from ..progress import logger
from ..task import Task

GetExamples = Callable[[], Iterable[Example]]
# With max_epochs = -1, `spacy train` offers components only this many examples.
STREAMED_SAMPLE = 100
# A stream may never end, so it is read this far.
MAX_STREAMED = 200_000


def whole_corpus(nlp: Language, get_examples: GetExamples) -> GetExamples:
    """The examples that were given, or the config's training corpus if they are just its start."""
    training = nlp.config["training"]
    if training["max_epochs"] != -1 or not set(training["frozen_components"]) <= set(nlp.disabled):
        return get_examples
    if len(list(islice(get_examples(), STREAMED_SAMPLE + 1))) != STREAMED_SAMPLE:
        return get_examples
    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
    logger.info("Reading up to %d examples of the streamed corpus.", MAX_STREAMED)
    return lambda: islice(corpus(nlp), MAX_STREAMED)


def truths_of(task: Task, examples: Iterable[Example]) -> np.ndarray:
    truths = task.truths(eg.reference.cats for eg in examples)
    # Shares of raters add up to 1 only as far as they were rounded.
    if task.exclusive and (truths.sum(axis=1) > 1.001).any():
        raise DebiasError(
            "An example has several labels, but the classifier is exclusive. Give each example "
            "one label, or start from a textcat_multilabel."
        )
    return truths
