"""From a classifier and labelled texts to a word table and its marker. It takes no pipeline."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..errors import DebiasError
from ..mentions.base import NAME, MentionFinder, declared_categories
from ..mentions.categorizer import Categorizer
from ..mentions.finder import DEFAULT_FINDER, LexiconFinder
from ..mentions.things import names_of_things
from ..models.pretrained import default_vectors, load_vectors
from ..models.tokens import MakeDoc, Tokens
from ..models.vectors import WordVectors
from ..progress import duration, logger, progress
from . import adaptive_sampling
from .building import build_table, entity_words
from .counting import WordCounter
from .explainer import Explainer
from .marker import AnyMarker, Decisions, Marker
from .policy import Policy
from .sources import MentionSources
from .stats import WordStats
from .subjects import named_by_labels
from .table import WordTable

# Gives the Docs, each with its gold `cats`, afresh at each call.
GetLabelled = Callable[[], Iterable[tuple[Doc, dict[str, float]]]]
# This many texts are timed to say how long the rest will take.
TIMED_TEXTS = 8
# This many show how the common names are used.
USAGE_TEXTS = 2000


class Words(NamedTuple):
    table: WordTable
    marker: AnyMarker


@dataclass(frozen=True)
class TableSettings:
    """How words are found and chosen, whatever the classifier.

    Attributes:
        vectors: Where word vectors come from: a name, "auto" or None.
        max_explained: About how many whole texts to explain.
        entities: Components that tag entities, after those that they depend on.
    """

    make_doc: MakeDoc
    lang: str = "en"
    policy: Policy = field(default_factory=Policy)
    finder: MentionFinder = field(default_factory=LexiconFinder)
    finder_config: Mapping[str, Any] = field(default_factory=DEFAULT_FINDER.copy)
    vectors: str | None = "auto"
    max_explained: int | None = None
    entities: Sequence[Any] = ()

    def samples_adaptively(self, explainer: Explainer) -> bool:
        """Whether only the words that may reach the top of the table are explained."""
        whole_texts = self.max_explained is not None or not self.policy.selector.by_category
        return explainer.engine == "sampling" and not whole_texts

    def new_counter(
        self, explainer: Explainer, rate: float = 1.0, adaptive_calls: int | None = None
    ) -> WordCounter:
        return WordCounter(explainer, self.entities, rate, self.finder, adaptive_calls)

    def category_vectors(self, of_classifier: WordVectors | None) -> WordVectors | None:
        """With "auto": the classifier's own, or the language's default if there are seeds."""
        if self.vectors != "auto":
            return None if self.vectors is None else load_vectors(self.vectors)
        if of_classifier or not self.policy.listed("seeds"):
            return of_classifier
        return load_vectors(default_vectors(self.lang))


def count_words(explainer: Explainer, get_labelled: GetLabelled, setup: TableSettings) -> WordStats:
    counter, total = plan_counting(explainer, lambda: (doc for doc, _ in get_labelled()), setup)
    counter.run(progress(get_labelled(), "Reading", total, "text"))
    return counter.stats


def plan_counting(
    explainer: Explainer, get_docs: Callable[[], Iterable[Doc]], setup: TableSettings
) -> tuple[WordCounter, int | None]:
    """An empty counter, and the number of texts if they were counted. Logs the expected time."""
    if not explainer.calls_model and setup.max_explained is None:
        return setup.new_counter(explainer), None
    lengths, classifier = np.fromiter(map(len, get_docs()), "int64"), explainer.classifier
    if setup.samples_adaptively(explainer) and len(lengths):
        calls = adaptive_sampling.calls_for(len(lengths), explainer.budget, classifier.costly)
        calls = int(min(calls, classifier.calls_left))
        logger.info("Finding the words that the model leans on, in up to %d calls.", calls)
        rate = min(1.0, adaptive_sampling.HELD_TOKENS / max(lengths.sum(), 1))
        return setup.new_counter(explainer, rate, calls), len(lengths)
    rate = min(1.0, (setup.max_explained or len(lengths)) / max(len(lengths), 1))
    if explainer.calls_model and lengths.any():
        sample = Tokens.of(list(islice(filter(len, get_docs()), TIMED_TEXTS)))
        seconds = rate * explainer.expected_seconds(sample, lengths)
        logger.info(
            "Explaining about %d of %d texts should take about %s on one process. "
            "`budget` and `max_explained` trade precision for time.",
            *(rate * len(lengths), len(lengths), duration(seconds)),
        )
    return setup.new_counter(explainer, rate), len(lengths)


def require_labels(stats: WordStats) -> WordStats:
    if not stats.texts.any():
        raise DebiasError(
            f"No example has any of the classifier's labels, {list(stats.task.labels)}. "
            "Give examples whose `cats` use them."
        )
    return stats


def choose_words(
    stats: WordStats,
    setup: TableSettings,
    vectors: WordVectors | None = None,
    docs: Sequence[Doc] = (),
) -> Words:
    """`stats` may be merged from shards. `vectors` are the classifier's own, if it has any.

    `docs` are some of the texts, which show whether a name is that of a thing.
    """
    things = _things(docs, setup) & stats.storable(setup.policy.min_count)
    for word in things:
        del stats.mentioned[word, NAME]
    policy, labels, seeds = setup.policy, stats.task.labels, setup.policy.listed("seeds")
    vectors = setup.category_vectors(vectors)
    categorizer = Categorizer.fit(vectors, seeds, setup.lang) if vectors else None
    named = named_by_labels(labels, setup.finder, setup.make_doc)
    table = build_table(stats, policy, categorizer, named, declared_categories(setup.finder))
    words, patterns = _listed(setup)
    knowledge = MentionSources(
        setup.finder,
        setup.finder_config,
        {word: kind for word, kind in entity_words(stats).items() if word in table.by_word} | words,
        patterns,
        list(seeds),
        categorizer if seeds else None,
        sorted(things),
    )
    return Words(table, Marker(knowledge, Decisions.of(table)))


def _things(docs: Sequence[Doc], setup: TableSettings) -> set[str]:
    """A finder of the user's own is trusted."""
    if not (docs and setup.lang == "en" and isinstance(setup.finder, LexiconFinder)):
        return set()
    tokens = Tokens.of(docs[:USAGE_TEXTS])
    return names_of_things(tokens, setup.finder.locate(tokens))


def _listed(setup: TableSettings) -> tuple[dict[str, str], dict[str, list]]:
    """The user's words, and their patterns with one for each word that is several tokens."""
    words, patterns = {}, setup.policy.listed("patterns")
    for name, texts in setup.policy.listed("words").items():
        for parts in ([token.text.lower() for token in setup.make_doc(text)] for text in texts):
            if len(parts) == 1:
                words[parts[0]] = name
            else:
                patterns[name] = [*patterns.get(name, ()), [{"LOWER": p} for p in parts]]
    return words, patterns
