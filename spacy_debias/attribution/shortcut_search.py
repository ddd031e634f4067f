"""Searches for shortcuts, and enters them in the word table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter
from ..data.docs import RECORD_KEY
from ..models.tokens import Tokens
from ..privacy import MIN_TEXTS
from ..progress import logger
from ..shortcuts.association import entropy
from ..shortcuts.dataset import ShortcutData
from ..shortcuts.encoder import NoEncoder
from ..shortcuts.findings import CATEGORY, WORD, SearchResult, Shortcut, SkipReason, Status
from ..shortcuts.search import count_named, search_shortcuts
from ..shortcuts.storing import storable
from ..task import Task
from .learning import Words
from .marker import AnyMarker
from .policy import Policy
from .table import CORRECT, KEEP, REVIEW, Word, WordTable


def shortcut_data(
    task: Task,
    docs: Sequence[Doc],
    marker: AnyMarker,
    lang: str,
    truths: np.ndarray | None,
    logits: np.ndarray | None = None,
    model: Adapter | None = None,
) -> ShortcutData:
    tokens = Tokens.of(docs)
    numbers = marker.mark(tokens, docs).categories if len(tokens.array) else np.zeros(0, "int64")
    categories = np.array(marker.names, object)[numbers]
    records = [doc.user_data[RECORD_KEY] for doc in docs if RECORD_KEY in doc.user_data]
    return ShortcutData(task, tokens, categories, lang, truths, logits, model, records)


def with_shortcuts(words: Words, data: ShortcutData, policy: Policy, for_saving: bool) -> Words:
    """`for_saving` is for a correction, which needs the supported words and stores no secret."""
    if not isinstance(policy.shortcuts, bool):
        result = count_named(data, policy.shortcuts)
    elif for_saving:
        result = search_shortcuts(data, words.table.by_word)
        result = storable(result, data.tokens, min(policy.min_count, MIN_TEXTS))
    else:
        try:
            result = search_shortcuts(data)
        except NoEncoder as error:
            logger.warning("%s", error)
            result = SearchResult(skipped=SkipReason.NO_ENCODER)
    protected = dict.fromkeys(policy.protect, KEEP)
    table = _entered(words.table, result).reviewed(protected, "protected")
    return Words(table, words.marker.with_table(table))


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
    for found in reversed([found for found in table.shortcuts if found.kind == WORD]):
        row = (rows.get(found.text) or _new_row(found))._replace(
            lean=found.lean, reason=found.reason
        )
        if found.sure:
            _mark_parts(rows, found)
        decision, category = (CORRECT, CATEGORY) if found.sure else (REVIEW, row.category)
        rows[found.text] = row._replace(category=category, decision=decision)
        if found.sure or found.text not in table.by_word:
            first.insert(0, found.text)
    return replace(table, words=[rows[word] for word in dict.fromkeys([*first, *rows])])


def _mark_parts(rows: dict[str, Word], shortcut: Shortcut) -> None:
    """Say in the rows of a shortcut's own words whether they are removed everywhere."""
    for form in rows.keys() & shortcut.forms:
        reason = f"part of the shortcut “{shortcut.text}”"
        rows[form] = rows[form]._replace(category=CATEGORY, decision=CORRECT, reason=reason)
    for word in rows.keys() & shortcut.text.split():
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
