"""The search for shortcuts of every kind.

1. Each kind's detector proposes candidates, and says which texts hold them.
2. Their association with the label is measured and tested.
3. The detector judges which of them are legitimate.
4. If there is a model, it is run with and without each of the others.
"""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from .ablation import ablate_shortcuts
from .association import Association
from .base import Candidates
from .dataset import ShortcutData
from .findings import WORD, SearchResult, Shortcut, SkipReason, Status
from .hiding import texts_with_each
from .kinds import DETECTORS
from .word_index import incidence


def search_shortcuts(data: ShortcutData, frequent: Container[str] | None = None) -> SearchResult:
    """Find and rank them. Given the `frequent` words, the result is ready for a correction."""
    first_copies, thresholds = data.first_copies(), data.thresholds
    kept = np.unique(first_copies[(data.answers >= 0).any(axis=1)])
    # A text that is there five times is no more evidence than it is once.
    distinct = data.take(kept)
    second_commonest = np.sort(distinct.label_counts.totals)[:, -2].max()
    if len(kept) < thresholds.min_texts or second_commonest < thresholds.min_label_texts:
        return SearchResult(skipped=SkipReason.FEW_TEXTS)
    copies = np.zeros((len(first_copies), len(data.task.labels) + 1), "int64")
    np.add.at(copies, first_copies, _count_columns(data))

    detectors = [detector(distinct) for detector in DETECTORS]
    shortcuts, skipped = list[Shortcut](), None
    for detector in detectors:
        candidates = detector.propose()
        association = distinct.label_counts.association(candidates.matrix)
        measured = _describe(detector.kind, candidates, association, distinct, copies[kept])
        judged = detector.judge(measured, association)
        shortcuts, skipped = shortcuts + list(judged.shortcuts), skipped or judged.skipped
    result = SearchResult(_ranked(_tried_on_model(_ranked(shortcuts, data), data), data), skipped)
    if frequent is not None:
        for detector in detectors:
            result = detector.prepare_repair(result, frequent)
    return result


def count_named(data: ShortcutData, spellings: Sequence[str]) -> SearchResult:
    """The words and phrases that the user named. One that is in no text points to no label."""
    spellings = list(dict.fromkeys(" ".join(text.lower().split()) for text in spellings))
    found = texts_with_each([[spelling] for spelling in spellings], data.tokens)
    columns = np.repeat(np.arange(len(found)), list(map(len, found)))
    matrix = incidence(np.concatenate(found), columns, (len(data.tokens), len(found)))
    association = data.label_counts.association(matrix)
    measured = _describe(
        WORD, Candidates(spellings, matrix), association, data, _count_columns(data)
    )
    shortcuts = [
        replace(shortcut, status=Status.NAMED, support=0.0, example="") for shortcut in measured
    ]
    if data.model is not None:
        shortcuts = ablate_shortcuts(shortcuts, data.model, data.tokens) or shortcuts
    return SearchResult(tuple(shortcuts))


def _count_columns(data: ShortcutData) -> np.ndarray:
    """(texts, labels + 1): whether a text has each label, and then a 1 for the total."""
    return np.column_stack([data.has_label, np.ones(len(data.tokens), "int64")])


def _describe(
    kind: str,
    candidates: Candidates,
    association: Association,
    data: ShortcutData,
    copies: np.ndarray,
) -> list[Shortcut]:
    """A Shortcut for each candidate.

    `copies` are each text's `_count_columns`, summed over copies.
    """
    matrix, texts, lengths = candidates.matrix, data.tokens.texts(), data.tokens.lengths
    counts, notable = (matrix.T @ copies).astype("int64"), association.is_notable(data.thresholds)
    shortcuts = []
    for i, text in enumerate(candidates.texts):
        rows, answer = (
            matrix.indices[matrix.indptr[i] : matrix.indptr[i + 1]],
            association.toward[i],
        )
        typical = rows[data.label_counts.has_answer[rows, answer] > 0]
        rows = typical if len(typical) else rows
        shortcuts.append(
            Shortcut(
                text,
                label=data.task.answer_names[answer] if len(rows) else "",
                support=0.5,
                lean=float(association.log_odds[i]) if len(rows) else 0.0,
                share=float(association.share[i]),
                count=int(counts[i, -1]),
                status=Status.UNJUDGED if notable[i] else Status.UNINFORMATIVE,
                example=texts[rows[lengths[rows].argmin()]] if len(rows) else "",
                counts=tuple(counts[i, :-1].tolist()),
                kind=kind,
            )
        )
    return shortcuts


def _ranked(shortcuts: Sequence[Shortcut], data: ShortcutData) -> tuple[Shortcut, ...]:
    """Sure ones, then as many suspects as anyone would read, then the rest; each by its share."""
    ranked = sorted(shortcuts, key=_rank)
    suspects = [i for i, found in enumerate(ranked) if found.status.is_listed and not found.sure]
    for i in suspects[data.thresholds.max_suspects :]:
        ranked[i] = replace(ranked[i], status=Status.UNINFORMATIVE)
    return tuple(sorted(ranked, key=_rank))


def _rank(shortcut: Shortcut) -> tuple[bool, bool, float]:
    return not shortcut.sure, not shortcut.status.is_listed, -shortcut.share


def _tried_on_model(shortcuts: Sequence[Shortcut], data: ShortcutData) -> Sequence[Shortcut]:
    """The listed ones get the model's own lean. Those that it does not use are no longer listed."""
    listed = [shortcut for shortcut in shortcuts if shortcut.status.is_listed]
    if data.model is None or not (tried := ablate_shortcuts(listed, data.model, data.tokens)):
        return shortcuts
    spread = 1 if data.logits is None else 2 * data.logits.std(axis=0).mean()
    least = data.thresholds.min_lean * spread
    return [
        *(found if found.lean > least else replace(found, status=Status.UNUSED) for found in tried),
        *(shortcut for shortcut in shortcuts if not shortcut.status.is_listed),
    ]
