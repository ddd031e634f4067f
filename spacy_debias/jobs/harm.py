"""Measures what a correction does to the user's model, on the user's texts."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter, all_logits, probabilities
from ..attribution.hiding_costs import Cost
from ..attribution.hiding_refit import measure_hiding
from ..attribution.marker import NORMAL
from ..attribution.subject_check import with_subjects
from ..attribution.table import WordTable
from ..checks.shortcut_test import slices_of
from ..correction.corrector import CorrectedModel
from ..correction.neutrality import choose_stand_ins
from ..correction.removal import RemovalSearch
from ..correction.replacement import NEUTRAL, Replacement
from ..correction.settings import REORDERED
from ..correction.views import marked_in_pieces
from ..data.docs import raw_texts
from ..models.tokens import Tokens, tokenizer_of
from ..pipeline.detector import StereotypeDetector
from ..report.harm import Changed, change_sentences, cost_sentences, subject_sentences
from ..report.shortcuts import doubt_sentences, removed_sentences, weakening_sentences

SHOWN_CHANGES = 3
BEFORE, AFTER = "before", "after"


class _OutOfCalls(Exception):
    pass


def keep_subjects(
    detector: StereotypeDetector, model: Adapter, docs: Sequence[Doc], reserved: int, labelled: bool
) -> list[Cost] | None:
    """Settle which categories the task is about, and return what hiding the rest costs.

    `reserved` calls are kept for other work. Returns None if that leaves too few.
    """
    words = detector.require_table()
    if not labelled:
        detector.set_words(with_subjects(words, None, detector.setup))
        return []
    marker, names = words.marker, words.marker.names
    replacement = Replacement(NEUTRAL, choose_stand_ins(model, str(detector.nlp.lang)))

    def score(hidden: frozenset[str], texts: np.ndarray) -> np.ndarray:
        if hidden and len(texts) > model.calls_left - reserved - len(REORDERED):
            raise _OutOfCalls
        chosen = [docs[i] for i in texts.tolist()]
        if not hidden:
            return all_logits(model, Tokens.of(chosen))
        tokens, marks = marked_in_pieces(marker, Tokens.of(chosen), chosen)
        shown = np.array([name not in hidden for name in names])[marks.categories]
        marks = marks._replace(roles=np.where(shown, NORMAL, marks.roles), hidden=None)
        return all_logits(model, replacement(tokens, marks, names).tokens)

    truths = model.task.truths(doc.cats for doc in docs)
    hiding = measure_hiding(model.task, docs, truths, marker, score)
    try:
        detector.set_words(words := with_subjects(words, hiding, detector.setup))
        return hiding.costs({*hiding.texts_with} - {*words.table.corrected_categories})
    except _OutOfCalls:
        return None


def summary_of(
    model: CorrectedModel,
    table: WordTable,
    search: RemovalSearch | None,
    costs: list[Cost] | None,
    docs: Sequence[Doc],
    labelled: bool,
) -> list[str]:
    """What the user must know of the correction. Every text here has been scored already."""
    calibration, slices = model.corrector.calibration, []
    removed = table.removed if calibration.removal else []
    if removed and labelled:
        tokens, truths = Tokens.of(docs), model.task.truths(doc.cats for doc in docs)
        scores = {BEFORE: probabilities(model.reader, tokens), AFTER: probabilities(model, tokens)}
        texts = raw_texts(docs)
        tokenize = tokenizer_of(model.make_doc, zip(texts, docs))
        slices = slices_of(model.task, texts, tokenize, truths, removed, scores)
    left = [shortcut for shortcut in table.shortcuts if shortcut not in table.removed]
    sentences = [
        *removed_sentences(removed, slices, BEFORE, AFTER),
        *weakening_sentences(calibration, search),
        *(doubt_sentences(table.shortcut_search.unchecked, left) if table.shortcut_search else ()),
        *subject_sentences(table),
        *cost_sentences(costs, table),
    ]
    if docs and not labelled:
        changed, shown = changed_decisions(model, docs)
        sentences += change_sentences(changed, len(docs), shown)
    return sentences


def changed_decisions(model: CorrectedModel, docs: Sequence[Doc]) -> tuple[int, list[Changed]]:
    """How many there are, and those of the shortest texts."""
    task, tokens = model.task, Tokens.of(docs)
    was, now = (task.decisions(probabilities(version, tokens)) for version in (model.reader, model))
    changed = sorted(
        np.flatnonzero((was != now).any(axis=1)).tolist(), key=tokens.lengths.__getitem__
    )
    shown = list({docs[i].text: i for i in changed}.items())[:SHOWN_CHANGES]
    readings = model.as_corrected([text for text, _ in shown])
    return len(changed), [
        Changed(text, reading, task.name_of(was[i]), task.name_of(now[i]))
        for (text, i), reading in zip(shown, readings)
    ]
