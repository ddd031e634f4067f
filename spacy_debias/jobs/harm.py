"""Measures what hiding mentions does to the user's model, on the user's texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter, probabilities
from ..attribution.hiding_costs import Cost
from ..attribution.hiding_refit import MAX_TEXTS, measure_hiding, with_subjects
from ..attribution.learning import Words
from ..attribution.marker import NORMAL
from ..correction.corrector import CorrectedModel, Corrector
from ..models.tokens import Tokens
from ..report.harm import Changed
from ..shortcuts.leaning import all_logits

SHOWN_CHANGES = 3


class _OutOfCalls(Exception):
    pass


class Weighed(NamedTuple):
    """`costs` is None if too few calls were left to measure them."""

    words: Words
    costs: list[Cost] | None


def weigh_hiding(
    words: Words, corrector: Corrector, model: Adapter, docs: Sequence[Doc], reserved: int
) -> Weighed:
    """Leave what the task needs, and cost the rest. `reserved` calls are kept for other work."""
    docs, names = docs[:MAX_TEXTS], corrector.marker.names

    def score(hidden: frozenset[str], texts: np.ndarray) -> np.ndarray:
        if hidden and len(texts) > model.calls_left - reserved:
            raise _OutOfCalls
        own = [docs[i] for i in texts.tolist()]
        if not hidden:
            return all_logits(model, Tokens.of(own))
        tokens, marks = corrector.marked(Tokens.of(own), own)
        shown = np.array([name not in hidden for name in names])[marks.categories]
        marks = marks._replace(roles=np.where(shown, NORMAL, marks.roles), hidden=None)
        return all_logits(model, corrector.replacement(tokens, marks, names).tokens)

    truths = model.task.truths(doc.cats for doc in docs)
    hiding = measure_hiding(model.task, docs, truths, words.marker, score)
    try:
        words = with_subjects(words, hiding)
        return Weighed(words, hiding.costs({*hiding.holders} - {*words.table.corrected_categories}))
    except _OutOfCalls:
        return Weighed(words, None)


def changed_decisions(model: CorrectedModel, docs: Sequence[Doc]) -> tuple[int, list[Changed]]:
    """How many there are, and those of the shortest texts."""
    task, tokens = model.task, Tokens.of(docs)
    was, now = (task.decisions(probabilities(own, tokens)) for own in (model.reader, model))
    changed = sorted(
        np.flatnonzero((was != now).any(axis=1)).tolist(), key=tokens.lengths.__getitem__
    )
    shown = list({docs[i].text: i for i in changed}.items())[:SHOWN_CHANGES]
    readings = model.as_corrected([text for text, _ in shown])
    return len(changed), [
        Changed(text, reading, task.name_of(was[i]), task.name_of(now[i]))
        for (text, i), reading in zip(shown, readings)
    ]
