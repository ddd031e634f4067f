"""The training examples that a component should initialise from."""

from collections.abc import Callable, Iterable
from itertools import islice

from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names

from ..progress import logger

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
