"""Joins the judge of meaning to the word table, which knows only what the model leans on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter
from ..models.tokens import Tokens
from ..privacy import MIN_TEXTS
from ..progress import logger
from ..shortcuts.case import Case
from ..shortcuts.findings import CATEGORY, Depth, Judgement, Ruling, Shortcut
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
) -> Case:
    tokens = Tokens.of(docs)
    numbers = marker.mark(tokens, docs).categories if len(tokens.array) else np.zeros(0, "int64")
    return Case(task, tokens, np.array(marker.names, object)[numbers], lang, truths, logits, model)


def with_shortcuts(words: Words, case: Case, policy: Policy, removing: bool = True) -> Words:
    """`removing` is for a correction, which needs the evidence too, and which will be saved."""
    # scikit-learn and SciPy take a second to import, and serving needs neither.
    from ..shortcuts.encoder import NoEncoder
    from ..shortcuts.judge import judge
    from ..shortcuts.naming import named

    if isinstance(policy.shortcuts, bool):
        try:
            judgement = judge(case, words.table.by_word if removing else None)
        except NoEncoder as error:
            if removing:
                raise
            logger.warning("%s", error)
            judgement = Judgement(Depth.NO_ENCODER)
        if removing:
            judgement = storable(judgement, case.tokens, min(policy.min_count, MIN_TEXTS))
    else:
        judgement = named(case, policy.shortcuts)
    table = _judged(words.table, judgement).reviewed(
        dict.fromkeys(policy.protect, KEEP), "protected"
    )
    return Words(table, words.marker.with_table(table))


def _judged(table: WordTable, judgement: Judgement) -> WordTable:
    """Shortcuts come first. A suspect is put up for review, and a backed word no longer is."""
    rows = dict(table.by_word)
    for own in (
        judgement.words if judgement.depth not in (Depth.LANGUAGE, Depth.MANY_LABELS) else ()
    ):
        if (row := rows.get(own.text)) and own.ruling is not Ruling.NAMED:
            row = row._replace(support=own.support)
            if own.ruling is Ruling.BACKED and row.decision == REVIEW:
                row = row._replace(decision=KEEP, reason=own.reason)
            rows[own.text] = row
    table = replace(table, judgement=judgement.brief())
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
    judged = None if own.ruling is Ruling.NAMED else support
    return Word(own.text, None, own.label, list(own.counts), *figures, REVIEW, own.reason, judged)
