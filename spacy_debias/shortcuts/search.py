"""The search for shortcuts of every kind.

1. Each kind's detector proposes candidates, and says which texts hold them.
2. Their association with the label is measured and tested.
3. The detector judges which of them are legitimate. Sure leaks are taken out for the next one.
4. A leak stays unrepaired if the rest of the text does not do the task.
5. Each finding is tried on the model, or on a stand-in.
"""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from ..data.duplicates import overlaps_earlier
from .ablation import ablate_shortcuts
from .association import Association
from .base import Candidates, ShortcutDetector
from .dataset import ShortcutData
from .editing import repairs_of, texts_with, without
from .findings import COLUMN, FORM, LENGTH, WORD, SearchResult, Shortcut, SkipReason, Status
from .form import FormDetector
from .honest_score import WithoutLeaks
from .kinds import DETECTORS
from .repairs import Repair, repaired
from .word_index import incidence


class _Distinct(NamedTuple):
    """A text that is there five times is no more evidence than it is once, so `data` has it once.

    `copies` are the `_count_columns` of its texts, summed over each one's copies.
    """

    data: ShortcutData
    copies: csr_matrix
    with_copies: ShortcutData

    @classmethod
    def of(cls, data: ShortcutData) -> "_Distinct":
        first, size = data.first_copies(), len(data.texts)
        kept = np.unique(first[(data.answers >= 0).any(axis=1)])
        copies = incidence(first, np.arange(size), (size, size)).tocsr()[kept] @ _count_columns(
            data
        )
        return cls(data.take(kept), copies, data)


def search_shortcuts(
    data: ShortcutData,
    frequent: Container[str] | None = None,
    detectors: Sequence[type[ShortcutDetector]] = DETECTORS,
) -> SearchResult:
    """Find and rank them. Given the `frequent` words, the result is ready for a correction."""
    sample = _Distinct.of(data)
    corpus, distinct = _Distinct.of(data.corpus) if data.corpus else sample, sample.data
    if corpus.data.is_too_small:
        return SearchResult(skipped=SkipReason.FEW_TEXTS)

    started: list[ShortcutDetector] = []
    shortcuts, skipped, steps, edited = list[Shortcut](), None, count(1), distinct
    for kind in detectors:
        read = corpus if kind.reads_corpus else sample
        given = read.with_copies if kind.reads_copies else edited if read is sample else read.data
        if kind.reads_structure:
            repairs = [repair for earlier in started for repair in earlier.pending]
            repairs += [] if read is sample else _repairs_for_search(shortcuts)
            texts = repaired(given.texts, repairs, data.in_chunks)
            given = replace(given.by_gold_labels, texts=texts)
        detector, judged = _run(kind, given, read)
        started.append(detector)
        found = [
            replace(s, repairs=tuple(replace(r, step=next(steps)) for r in s.repairs))
            if s.repairs
            else s
            for s in judged.shortcuts
        ]
        shortcuts, skipped = shortcuts + found, skipped or judged.skipped
        if repairs := _repairs_for_search(found):
            edited = replace(edited, texts=repaired(edited.texts, repairs))
    result = SearchResult(tuple(shortcuts), skipped)
    for detector in started:
        result = detector.revise(result)
    distinct_findings = _without_side_effects(result.shortcuts, started, distinct)
    shortcuts = _ranked(_without_words_of_forms(distinct_findings), data)
    checked = [
        d.kind for d in detectors if d.kind != COLUMN or any(r.columns for r in data.records)
    ]
    result = replace(
        _proved(shortcuts, distinct, corpus.data),
        skipped=skipped,
        checked=tuple(dict.fromkeys(checked)),
    )
    if frequent is not None:
        for detector in started:
            result = detector.prepare_repair(result, frequent)
    return result


def count_named(data: ShortcutData, named: Sequence[Shortcut]) -> SearchResult:
    """Measure the shortcuts that the user named. One that is in no text points to no label."""
    if not named:
        return SearchResult()
    found = texts_with(named, data.texts, data.tokenize)
    columns = np.repeat(np.arange(len(found)), list(map(len, found)))
    matrix = incidence(np.concatenate(found), columns, (len(data.texts), len(found)))
    candidates, association = (
        Candidates([s.text for s in named], matrix),
        data.label_counts.association(matrix),
    )
    measured = _describe(candidates, association, data, data.texts, _count_columns(data))
    shortcuts = [
        replace(
            given,
            label=new.label,
            lean=new.lean,
            share=new.share,
            count=new.count,
            counts=new.counts,
            rates=new.rates,
        )
        for given, new in zip(named, measured)
    ]
    if data.model is not None:
        shortcuts = ablate_shortcuts(shortcuts, data.model, data.texts, data.tokenize) or shortcuts
    return SearchResult(tuple(shortcuts))


def _repairs_for_search(found: Sequence[Shortcut]) -> list[Repair]:
    """Later detectors read texts without these. Even a suspect length would show as every word."""
    return repairs_of([shortcut for shortcut in found if shortcut.sure or shortcut.kind == LENGTH])


def _run(
    kind: type[ShortcutDetector], given: ShortcutData, read: _Distinct
) -> tuple[ShortcutDetector, SearchResult]:
    """`given` is what is left of the texts in `read`. Listed shortcuts are counted in them all."""
    if kind.reads_overlaps or not (overlaps := overlaps_earlier(given.texts, given.answers)).any():
        return (detector := kind(given)), _detect(detector, read.data.texts, read.copies)
    kept, others = np.flatnonzero(~overlaps), np.flatnonzero(overlaps)
    detector = kind(given.take(kept))
    judged = _detect(detector, [read.data.texts[i] for i in kept.tolist()], read.copies[kept])
    texts, copies = [given.texts[i] for i in others.tolist()], read.copies[others]
    totals = np.ravel(read.copies.sum(axis=0))

    def recounted(found: Shortcut) -> Shortcut:
        (rows,) = texts_with([found], texts, given.tokenize)
        counts = np.ravel(copies[rows].sum(axis=0)).astype("int64") + [*found.counts, found.count]
        return replace(found, **_count_fields(counts, totals))

    shortcuts = (recounted(s) if s.status.is_listed else s for s in judged.shortcuts)
    return detector, replace(judged, shortcuts=tuple(shortcuts))


def _detect(
    detector: ShortcutDetector, examples: Sequence[str], copies: csr_matrix
) -> SearchResult:
    candidates = detector.propose()
    association = detector.measure(candidates.matrix)
    if detector.reads_copies:
        examples, copies = detector.data.texts, _count_columns(detector.data)
    measured = _describe(candidates, association, detector.data, examples, copies, detector.kind)
    return detector.judge(measured, association)


def _count_columns(data: ShortcutData) -> csr_matrix:
    """(texts, labels + 1): whether a text has each label, and then a 1 for the total."""
    return csr_matrix(np.column_stack([data.has_label, np.ones(len(data.texts), bool)]), dtype="d")


def _count_fields(counts: np.ndarray, totals: np.ndarray) -> dict[str, Any]:
    """A Shortcut's fields, from the summed `_count_columns` of its texts and of all texts."""
    *by_label, count = counts.tolist()
    rates = (counts / np.maximum(totals, 1))[:-1].round(4).tolist()
    return {"count": count, "counts": tuple(by_label), "rates": tuple(rates)}


def _describe(
    candidates: Candidates,
    association: Association,
    data: ShortcutData,
    examples: Sequence[str],
    copies: csr_matrix,
    kind: str = WORD,
) -> list[Shortcut]:
    """A Shortcut for each candidate.

    `examples` are the texts before any repair, and `copies` their `_count_columns`, summed over
    each text's copies.
    """
    matrix, lengths = candidates.matrix, np.array(list(map(len, examples)))
    counts = (matrix.T @ copies).toarray().astype("int64")
    totals = np.ravel(copies.sum(axis=0))
    notable, names = association.is_notable(data.thresholds), data.task.answer_names
    shortcuts = []
    for i, text in enumerate(candidates.texts):
        rows, answer = (
            matrix.indices[matrix.indptr[i] : matrix.indptr[i + 1]],
            association.toward[i],
        )
        typical = rows[data.label_counts.has_answer[rows, answer]]
        rows = typical if len(typical) else rows
        shortcuts.append(
            Shortcut(
                text,
                label=names[answer] if len(rows) else "",
                support=0.5,
                lean=float(association.log_odds[i]) if len(rows) else 0.0,
                share=float(association.share[i]),
                status=Status.UNJUDGED if notable[i] else Status.UNINFORMATIVE,
                example=examples[rows[lengths[rows].argmin()]] if len(rows) else "",
                kind=kind,
                **_count_fields(counts[i], totals),
            )
        )
    return shortcuts


def _without_side_effects(
    shortcuts: Sequence[Shortcut], started: Sequence[ShortcutDetector], data: ShortcutData
) -> Sequence[Shortcut]:
    """Form is judged before words, and a word may change it, such as how a text ends."""
    form = next((detector for detector in started if type(detector) is FormDetector), None)
    if not (form and form.found and any(s.sure and s.spellings for s in shortcuts)):
        return shortcuts
    names = {leak.text for leak, _ in form.found}
    others = [s for s in shortcuts if s.sure and s.text not in names]
    again = FormDetector(replace(form.data, texts=without(others, data.texts, data.tokenize)))
    again.propose()
    gone = {leak.text for leak, status in form.found if not again.has_found(leak, status)}
    return [s for s in shortcuts if s.kind != FORM or s.text not in gone]


def _without_words_of_forms(shortcuts: Sequence[Shortcut]) -> list[Shortcut]:
    """If numbers are listed, "2017" need not be."""
    forms = [shortcut for shortcut in shortcuts if shortcut.kind == FORM and not shortcut.varies]

    def is_of_a_form(word: Shortcut) -> bool:
        is_suspect = word.kind == WORD and word.status.is_listed and not word.sure
        rest = repaired([word.text], repairs_of(forms))[0] if is_suspect else word.text
        return rest != word.text and not any(map(str.isalnum, rest))

    return [replace(s, status=Status.UNINFORMATIVE) if is_of_a_form(s) else s for s in shortcuts]


def _ranked(shortcuts: Sequence[Shortcut], data: ShortcutData) -> list[Shortcut]:
    """Sure ones, then as many suspects as anyone would read, then the rest."""
    ranked = sorted(shortcuts, key=_rank)
    limits, of_kind = data.thresholds, Counter[str]()
    for i, found in enumerate(ranked):
        if found.status.is_listed and not found.sure:
            most = limits.max_suspects if found.kind == WORD else limits.max_suspect_leaks
            if of_kind[found.kind] < most and of_kind.total() < limits.max_suspects:
                of_kind[found.kind] += 1
            else:
                ranked[i] = replace(found, status=Status.UNINFORMATIVE)
    return sorted(ranked, key=_rank)


def _rank(shortcut: Shortcut) -> tuple[bool, bool, bool, float]:
    """By share, except that suspect words come after other suspects, in their detector's order."""
    is_listed = shortcut.status.is_listed
    is_last = is_listed and shortcut.kind == WORD and not shortcut.sure
    return not shortcut.sure, not is_listed, is_last, 0 if is_last else -shortcut.share


def _proved(
    shortcuts: Sequence[Shortcut], data: ShortcutData, corpus: ShortcutData
) -> SearchResult:
    """With what the model or the stand-in shows of the listed ones."""
    listed, scores = [shortcut for shortcut in shortcuts if shortcut.status.is_listed], None
    stand_in = WithoutLeaks(corpus.by_gold_labels, listed)
    listed = stand_in.spare_needed(listed)
    if data.model is not None:
        listed = _tried_on_model(listed, data)
    elif leaks := [s for s in listed if s.repairs or (s.sure and s.is_editable)]:
        listed = [*stand_in.tried(leaks), *(s for s in listed if s not in leaks)]
        if sure := [shortcut for shortcut in listed if shortcut.sure and shortcut.is_editable]:
            scores = stand_in.scores(sure)
    rest = [shortcut for shortcut in shortcuts if not shortcut.status.is_listed]
    return SearchResult(tuple(sorted(listed + rest, key=_rank)), scores=scores)


def _tried_on_model(shortcuts: list[Shortcut], data: ShortcutData) -> list[Shortcut]:
    """A word that the model does not use is no longer listed, and such a leak is not repaired."""
    assert data.model is not None
    if not (tried := ablate_shortcuts(shortcuts, data.model, data.texts, data.tokenize)):
        return shortcuts
    spread = 1 if data.logits is None else 2 * data.logits.std(axis=0).mean()

    def status(found: Shortcut) -> Status:
        if found.lean > data.thresholds.min_lean * spread or not found.is_editable:
            return found.status
        if not (found.repairs and found.sure):
            return Status.UNUSED
        # A model that is trained without the other leaks would take this one up.
        is_used = data.logits is None or found.flip or (found.pasted and found.pasted.changed)
        return found.status if is_used else Status.UNUSED_LEAK

    return [replace(found, status=status(found)) for found in tried]
