"""What a bag of words can still learn from texts when some categories of word are hidden."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from spacy.tokens import Doc

from ..mentions.base import NAME
from ..models.tokens import Tokens
from ..shortcuts.bag_of_words import cross_validated
from ..shortcuts.word_index import WordIndex
from ..task import Task
from .hiding_costs import HidingEffects, Score
from .learning import Words
from .marker import STEREOTYPE, AnyMarker
from .table import CategoryReason

# The cost of hiding is measured on this many texts, which show a loss of two points.
MAX_TEXTS = 2000


def measure_hiding(
    task: Task,
    docs: Sequence[Doc],
    truths: np.ndarray,
    marker: AnyMarker,
    model: Score | None = None,
) -> HidingEffects:
    """With no `model`, the texts are taken to be for training, and a bag of words stands for it."""
    docs, truths = docs[:MAX_TEXTS], truths[:MAX_TEXTS]
    if not len((tokens := Tokens.of(docs)).array):
        return HidingEffects(
            task, truths, {}, np.zeros(len(docs)), lambda _, texts: 0 * truths[texts]
        )
    marks = marker.mark(tokens, docs)
    named = np.array(marker.names, object)[marks.categories * (marks.roles == STEREOTYPE)]
    texts_with = {
        name: np.bincount(tokens.owners[named == name], minlength=len(docs)) > 0
        for name in filter(None, marker.names)
        if (named == name).any()
    }

    @cache
    def relearned(hidden: frozenset[str]) -> np.ndarray:
        index = WordIndex.of(tokens)
        # The "an" before "adult" would give a hidden word away.
        shown = ~np.isin(named[index.positions].astype(str), list(hidden))
        shown &= ~index.is_stop[index.ids]
        return task.centre(cross_validated([index.doc_term_matrix(shown).tocsr()], truths)[0])

    def relearn(hidden: frozenset[str], texts: np.ndarray) -> np.ndarray:
        return relearned(hidden)[texts]

    groups = tokens.keep(~np.isin(named.astype(str), ["None", NAME]))
    exceptions = _exceptions(groups.texts(), task.answers(truths))
    return HidingEffects(task, truths, texts_with, exceptions, model or relearn, model and relearn)


def _exceptions(mentions: list[str], answers: np.ndarray) -> np.ndarray:
    keys = ["".join(mention.lower().split()) for mention in mentions]
    given, counts = [row.tobytes() for row in answers], defaultdict[str, Counter[bytes]](Counter)
    for key, answer in zip(keys, given):
        counts[key][answer] += 1
    usual = {
        key: counter.most_common(1)[0][0] for key, counter in counts.items() if counter.total() > 1
    }
    return np.array(
        [answer != usual[key] if key in usual else np.nan for key, answer in zip(keys, given)]
    )


def with_subjects(words: Words, hiding: HidingEffects) -> Words:
    """The words, with no category corrected that the task needs and that the user left open."""
    grounds = {category.name: category.ground for category in words.table.categories}
    optional = [
        name
        for name in grounds
        if grounds[name] in (CategoryReason.LEANED_ON, CategoryReason.PROTECTED)
    ]
    if not (
        found := optional and hiding.subjects(optional, CategoryReason.SUBJECT in grounds.values())
    ):
        return words
    table = words.table.with_subjects(found)
    return Words(table, words.marker.with_table(table))
