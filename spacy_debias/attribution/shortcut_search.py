"""Joins the judge of meaning to the word table, which knows only what the model leans on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter
from ..models.tokens import Tokens
from ..privacy import MIN_TEXTS
from ..progress import logger
from ..shortcuts.dataset import ShortcutData
from ..shortcuts.findings import CATEGORY, SearchResult, Shortcut, SkipReason, Status
from ..shortcuts.storing import storable
from ..task import Task
from .learning import Words
from .marker import AnyMarker
from .policy import Policy
from .ranking import entropy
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
    return ShortcutData(
        task, tokens, np.array(marker.names, object)[numbers], lang, truths, logits, model
    )


def with_shortcuts(
    words: Words, case: ShortcutData, policy: Policy, removing: bool = True
) -> Words:
    """`removing` is for a correction, which needs the evidence too, and which will be saved."""
    # scikit-learn and SciPy take a second to import, and serving needs neither.
    from ..shortcuts.encoder import NoEncoder
    from ..shortcuts.named import named
    from ..shortcuts.words import judge

    if isinstance(policy.shortcuts, bool):
        try:
            shortcut_search = judge(case, words.table.by_word if removing else None)
        except NoEncoder as error:
            if removing:
                raise
            logger.warning("%s", error)
            shortcut_search = SearchResult(SkipReason.NO_ENCODER)
        if removing:
            shortcut_search = storable(
                shortcut_search, case.tokens, min(policy.min_count, MIN_TEXTS)
            )
    else:
        shortcut_search = named(case, policy.shortcuts)
    table = _judged(words.table, shortcut_search).reviewed(
        dict.fromkeys(policy.protect, KEEP), "protected"
    )
    return Words(table, words.marker.with_table(table))


def _judged(table: WordTable, shortcut_search: SearchResult) -> WordTable:
    """Shortcuts come first. A suspect is put up for review, and a backed word no longer is."""
    rows = dict(table.by_word)
    for own in (
        shortcut_search.words
        if shortcut_search.depth not in (SkipReason.LANGUAGE, SkipReason.MANY_LABELS)
        else ()
    ):
        if (row := rows.get(own.text)) and own.status is not Status.NAMED:
            row = row._replace(support=own.support)
            if own.status is Status.SUPPORTED and row.decision == REVIEW:
                row = row._replace(decision=KEEP, reason=own.reason)
            rows[own.text] = row
    table = replace(table, shortcut_search=shortcut_search.brief())
    first: list[str] = []
    for own in reversed(table.shortcuts):
        row, decision = rows.get(own.text) or _row(own), CORRECT if own.sure else REVIEW
        parts = [form for form in own.forms if form in rows and own.sure]
        for part in parts:
            reason = f"part of the shortcut “{own.text}”"
            rows[part] = rows[part]._replace(category=CATEGORY, decision=decision, reason=reason)
        for part in own.text.split() if own.sure else ():
            if part in rows and rows[part].decision == REVIEW:
                reason = f"it is removed only inside the shortcut “{own.text}”"
                rows[part] = rows[part]._replace(decision=KEEP, reason=reason)
        category = CATEGORY if own.sure else row.category
        rows[own.text] = row._replace(category=category, decision=decision, reason=own.reason)
        if own.sure or own.text not in table.by_word:
            first.insert(0, own.text)
    return replace(table, words=[rows[word] for word in dict.fromkeys([*first, *rows])])


def _row(own: Shortcut) -> Word:
    """For a phrase, or a word that no text has. Its lean stands for its SHAP value."""
    mixed, support = float(entropy(np.array(own.counts))), own.support
    figures = mixed, own.lean, None, own.lean, own.lean * own.share
    judged = None if own.status is Status.NAMED else support
    return Word(own.text, None, own.label, list(own.counts), *figures, REVIEW, own.reason, judged)
