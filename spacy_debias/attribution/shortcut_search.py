"""Searches for shortcuts, and enters them in the word table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter
from ..data.docs import RECORD_KEY, raw_texts
from ..models.tokens import MakeDoc, Tokens, tokenizer_of
from ..privacy import MIN_TEXTS, redact
from ..progress import logger
from ..shortcuts.association import entropy
from ..shortcuts.dataset import ShortcutData
from ..shortcuts.decisions import ReviewDecisions
from ..shortcuts.encoder import NoEncoder
from ..shortcuts.findings import (
    CATEGORY,
    TEMPLATE,
    WORD,
    SearchResult,
    Shortcut,
    SkipReason,
    Status,
)
from ..shortcuts.kinds import DETECTORS
from ..shortcuts.naming import named_shortcuts
from ..shortcuts.search import count_named, search_shortcuts
from ..shortcuts.storing import storable
from ..task import Task
from .learning import Words
from .marker import AnyMarker
from .policy import Policy
from .table import CORRECT, KEEP, REVIEW, Word, WordTable


def categorizer(marker: AnyMarker) -> Callable[[Tokens], np.ndarray]:
    """Gives the category of the mention that each token is in, or None."""

    def categorize(tokens: Tokens) -> np.ndarray:
        numbers = marker.mark(tokens).categories if len(tokens.array) else np.zeros(0, "int64")
        return np.array(marker.names, object)[numbers]

    return categorize


def shortcut_data(
    task: Task,
    docs: Sequence[Doc],
    make_doc: MakeDoc,
    marker: AnyMarker,
    lang: str,
    truths: np.ndarray | None,
    logits: np.ndarray | None = None,
    model: Adapter | None = None,
) -> ShortcutData:
    texts = raw_texts(docs)
    tokenize = tokenizer_of(make_doc, zip(texts, docs))
    records = [doc.user_data[RECORD_KEY] for doc in docs if RECORD_KEY in doc.user_data]
    return ShortcutData(
        task, texts, tokenize, categorizer(marker), lang, truths, logits, model, records
    )


def with_shortcuts(
    words: Words,
    data: ShortcutData,
    policy: Policy,
    for_saving: bool,
    decisions: ReviewDecisions | None = None,
) -> Words:
    """`for_saving` is for a correction, which needs the supported words and stores no secret."""
    if not isinstance(policy.shortcuts, bool):
        result = count_named(data, named_shortcuts(policy.shortcuts))
    elif for_saving:
        result = search_shortcuts(data, words.table.by_word)
        result = storable(result, data.texts, min(policy.min_count, MIN_TEXTS))
    else:
        try:
            result = search_shortcuts(data)
        except NoEncoder as error:
            logger.warning("%s", error)
            result = search_shortcuts(data, None, [d for d in DETECTORS if d.kind != WORD])
            result = replace(result, skipped=SkipReason.NO_ENCODER)
    return with_result(words, _as_decided(result, data, decisions) if decisions else result, policy)


def _as_decided(
    result: SearchResult, data: ShortcutData, decisions: ReviewDecisions
) -> SearchResult:
    """What the user marked "remove" counts as a shortcut, and what they marked "keep" does not."""
    named = named_shortcuts(decisions.remove)
    kept = {shortcut.text for shortcut in named_shortcuts(decisions.keep)}
    present = [shortcut for shortcut in count_named(data, named).shortcuts if shortcut.count]
    removed = {shortcut.text for shortcut in present}
    others = (
        replace(found, status=Status.KEPT) if redact(found.text) in kept else found
        for found in result.shortcuts
        if redact(found.text) not in removed
    )
    return replace(result, shortcuts=(*present, *others))


def with_result(words: Words, result: SearchResult, policy: Policy) -> Words:
    protected = dict.fromkeys([*policy.protect, *_leaks_naming(policy.protect, result)], KEEP)
    table = _entered(words.table, result).reviewed(protected, "protected")
    return Words(table, words.marker.with_table(table))


def _leaks_naming(words: Sequence[str], result: SearchResult) -> list[str]:
    """The leaks that the user keeps by one of their words, as "Reuters" keeps a dateline."""
    patterns = [re.compile(rf"(?<!\w){re.escape(word.lower())}(?!\w)") for word in words]
    leaks = (shortcut.text for shortcut in result.listed if shortcut.repairs)
    return [text for text in leaks if any(pattern.search(text) for pattern in patterns)]


def _entered(table: WordTable, result: SearchResult) -> WordTable:
    """Shortcuts come first. A suspect is put up for review, and a supported word no longer is."""
    rows = dict(table.by_word)
    has_support = result.skipped not in (SkipReason.LANGUAGE, SkipReason.MANY_LABELS)
    for found in result.shortcuts if has_support else ():
        if (
            (row := rows.get(found.text))
            and found.kind == WORD
            and found.status is not Status.NAMED
        ):
            row = row._replace(support=found.support)
            if found.status is Status.SUPPORTED and row.decision == REVIEW:
                row = row._replace(decision=KEEP, reason=found.reason)
            rows[found.text] = row
    table = replace(table, shortcut_search=result.brief())
    first: list[str] = []
    for found in reversed([found for found in table.shortcuts if found.is_editable]):
        row = (rows.get(found.text) or _new_row(found))._replace(
            lean=found.lean, reason=found.reason
        )
        if is_repaired := found.status.is_repaired:
            _mark_parts(rows, found)
        decision, category = (CORRECT, CATEGORY) if is_repaired else (REVIEW, row.category)
        rows[found.text] = row._replace(category=category, decision=decision)
        if is_repaired or found.text not in table.by_word:
            first.insert(0, found.text)
    return replace(table, words=[rows[word] for word in dict.fromkeys([*first, *rows])])


def _mark_parts(rows: dict[str, Word], shortcut: Shortcut) -> None:
    """Say in the rows of a shortcut's own words whether they are removed everywhere."""
    for form in rows.keys() & shortcut.forms:
        reason = f"part of the shortcut “{shortcut.text}”"
        rows[form] = rows[form]._replace(category=CATEGORY, decision=CORRECT, reason=reason)
    for word in rows.keys() & shortcut.text.split() if shortcut.kind in (WORD, TEMPLATE) else ():
        if rows[word].decision == REVIEW:
            reason = f"it is removed only inside the shortcut “{shortcut.text}”"
            rows[word] = rows[word]._replace(decision=KEEP, reason=reason)


def _new_row(shortcut: Shortcut) -> Word:
    """For a phrase, or a word that was not counted. It has no SHAP value."""
    return Word(
        shortcut.text,
        category=None,
        label=shortcut.label,
        counts=list(shortcut.counts),
        entropy=float(entropy(np.array(shortcut.counts))),
        shap=None,
        shap_error=None,
        importance=0.0,
        evidence=0.0,
        decision=REVIEW,
        reason=shortcut.reason,
        support=None if shortcut.status is Status.NAMED else shortcut.support,
    )
