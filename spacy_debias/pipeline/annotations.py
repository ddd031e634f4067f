"""What the detector writes on a Doc."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ..attribution.explainer import Explainer
from ..attribution.learning import Words
from ..attribution.marker import STEREOTYPE
from ..attribution.result import Attribution
from ..attribution.table import ROLES
from ..mentions.base import Located, MentionFinder, locate
from ..models.tokens import Tokens
from ..shortcuts.findings import CATEGORY, Shortcut
from ..shortcuts.repairs import DELETE, traced_edits
from .extensions import SPANS_KEY, TextChange, annotate, annotate_repairs


def write_values(
    docs: Sequence[Doc], attributions: Sequence[Attribution], explainer: Explainer
) -> None:
    """Each token's SHAP value toward the predicted label, and the Doc's summary."""
    for doc, attribution in zip(docs, attributions):
        annotate(doc, *describe_values(attribution, explainer))


def describe_values(
    attribution: Attribution, explainer: Explainer
) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """One text's columns and its summary, in Python primitives."""
    task = explainer.classifier.task
    label = int(task.margins(attribution.value[None]).argmax())
    errors = [e if e == e else None for e in attribution.errors[:, label].tolist()]
    summary = {
        "label": task.labels[label],
        "base_value": float(attribution.base[label]),
        "value": float(attribution.value[label]),
        "cats_before": dict(zip(task.labels, task.probabilities(attribution.value).tolist())),
        "engine": explainer.engine,
        "group_size": attribution.group_size,
    }
    return {"shap": attribution.values[:, label].tolist(), "shap_error": errors}, summary


def write_words(docs: Sequence[Doc], words: Words | None, finder: MentionFinder) -> None:
    """The mentions. With `words`, also each token's entropy, role and category."""
    tokens = Tokens.of(docs)
    located = words.marker.locate(tokens, docs) if words else locate(finder, tokens)
    columns, bounds = _describe(tokens, docs, located, words), tokens.bounds.tolist()
    removed = words.table.removed if words else []
    for doc, spans, start, end in zip(docs, located.by_text(tokens), bounds, bounds[1:]):
        of_doc = {field: column[start:end] for field, column in columns.items()}
        annotate_repairs(doc, _repairs(doc, removed, of_doc) if removed else [])
        annotate(doc, of_doc)
        doc.spans[SPANS_KEY] = [
            Span(doc, first, last, kind.category, span_id=kind.group) for first, last, kind in spans
        ]


def _repairs(
    doc: Doc, removed: Sequence[Shortcut], columns: dict[str, list[Any]]
) -> list[TextChange]:
    """What the shortcuts' removal does to the Doc. Deleted tokens are entered in `columns`."""
    leaks, changes = {repair: leak for leak in removed for repair in leak.repairs}, []
    if not leaks and CATEGORY not in columns["category"]:
        return []
    text = doc.text

    def add(start: int, end: int, new: str, cause: Shortcut) -> None:
        changes.append(
            TextChange(start, end, text[start:end], new, cause.text, cause.kind, cause.reason)
        )

    for is_shortcut, run in groupby(doc, lambda token: columns["category"][token.i] == CATEGORY):
        if is_shortcut:
            tokens = list(run)
            span = doc[tokens[0].i : tokens[-1].i + 1]
            spelled = " ".join(span.text.lower().split())
            words = [shortcut for shortcut in removed if shortcut.spellings]
            cause = max(words, key=lambda s: max(len(x) * (x in spelled) for x in s.spellings))
            add(span.start_char, span.end_char, "", cause)
    starts = doc.to_array("IDX")
    for repair, (start, end, new) in traced_edits(text, list(leaks)):
        add(start, end, new, leaks[repair])
        if repair.action == DELETE:
            for i in range(*starts.searchsorted([start, end])):
                columns["role"][i], columns["category"][i] = ROLES[STEREOTYPE], CATEGORY
    return sorted(changes)


def _describe(
    tokens: Tokens, docs: Sequence[Doc], located: Located, words: Words | None
) -> dict[str, list[Any]]:
    if words is None:
        return dict.fromkeys(("entropy", "role", "category"), [None] * len(tokens.array))
    marks, known = words.marker.mark(tokens, docs, located), words.table.by_word
    orths = tokens.orths.tolist()
    rows = {orth: known.get(tokens.vocab.strings[orth].lower()) for orth in set(orths)}
    entropies = {orth: row and row.entropy for orth, row in rows.items()}
    categories = np.array(words.marker.names, object)[marks.categories]
    if marks.shortcuts is not None:
        categories[marks.shortcuts] = CATEGORY
    return {
        "entropy": [entropies[orth] for orth in orths],
        "role": [ROLES[role] for role in marks.shown_roles.tolist()],
        "category": categories.tolist(),
    }
