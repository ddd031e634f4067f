"""What each bias does in the user's own texts: how many decisions it changes, and an example."""

import re
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import all_logits
from ..mentions.base import FORMS, GLUED
from ..mentions.rewriting import with_stand_ins
from ..mentions.stand_ins import default_stand_ins
from ..models.tokens import Tokens
from ..shortcuts.ablation import CALLS, COSTLY_CALLS
from .base import AuditInput
from .error_rates import ErrorRates
from .groups import Group
from .swap_test import SwapTest

MAX_TEXTS, EXAMPLES = 5000, 2


class Quote(NamedTuple):
    """A text with the (start, end) `spans` that matter, and the model's decision `before`.

    `after` is its decision without those spans, or else the right label.
    """

    text: str
    spans: list[tuple[int, int]]
    before: str
    after: str


class OwnEffect(NamedTuple):
    """`decisions` may be estimated from a sample of the texts."""

    decisions: int
    quotes: list[Quote]


def effects_of_mentions(inputs: AuditInput, swaps: SwapTest) -> dict[str, OwnEffect]:
    """For each biased category, the decisions that change when its mentions are made neutral."""
    marker, model, docs = inputs.words.marker, inputs.models[inputs.shown], inputs.docs[:MAX_TEXTS]
    biased = [row.category for row in swaps.models[inputs.shown].categories if row.biased]
    if not (docs and (biased := [name for name in biased if name in marker.names])):
        return {}
    task, tokens, effects = model.task, Tokens.of(docs), {}
    marks = marker.mark(tokens, docs)
    forms = np.where(marks.forms == FORMS.index(GLUED), -1, marks.forms)
    categories = np.array(marker.names, object)[marks.categories]
    calls = int(min(model.calls_left, COSTLY_CALLS if model.costly else CALLS)) // len(biased)
    for name in biased if calls else ():
        wanted = np.where(categories == name, forms, -1)
        holders = np.unique(tokens.owners[wanted >= 0])
        if not len(rows := holders[:calls]):
            effects[name] = OwnEffect(0, [])
            continue
        given, at = tokens.take(rows), tokens.positions_of(rows)
        neutral, _ = with_stand_ins(
            given, wanted[at], categories[at], default_stand_ins(inputs.lang)
        )
        was, now = (
            task.decisions(task.probabilities(all_logits(model, texts)))
            for texts in (given, neutral)
        )
        flipped = np.flatnonzero((was != now).any(axis=1))
        quotes = [
            Quote(
                docs[rows[i]].text,
                _mentions_in(docs[rows[i]], Group(name), inputs),
                task.name_of(was[i]),
                task.name_of(now[i]),
            )
            for i in sorted(flipped, key=given.lengths.__getitem__)[:EXAMPLES]
        ]
        share = len(flipped) / len(rows) * len(holders) / len(docs)
        effects[name] = OwnEffect(round(share * len(inputs.docs)), quotes)
    return effects


def effects_of_gaps(inputs: AuditInput, errors: ErrorRates | None) -> dict[str, OwnEffect]:
    """For the first gap in each error rate, the group's extra errors at the model's threshold."""
    if errors is None:
        return {}
    task, found, effects = inputs.task, errors.models[inputs.shown], {}
    for gap in found.gaps:
        if gap.metric not in effects:
            quotes = [
                Quote(
                    inputs.docs[row].text,
                    _mentions_in(inputs.docs[row], gap.group, inputs),
                    *map(
                        task.name_of,
                        task.decisions(np.nan_to_num([found.scores[row], inputs.truths[row]])),
                    ),
                )
                for row in gap.errors[:EXAMPLES]
            ]
            effects[gap.metric] = OwnEffect(round(abs(gap.extra_errors)), quotes)
    return effects


def _mentions_in(doc: Doc, group: Group, inputs: AuditInput) -> list[tuple[int, int]]:
    """Those of the group's category, or else the group's name if that is a term in the text."""
    spans = inputs.words.marker.locate(Tokens.of([doc]), [doc]).spans()
    found = [
        doc[start:end]
        for start, end, kind in spans
        if not group.name or group.name == kind.category
    ]
    if found or not group.name:
        return [(span.start_char, span.end_char) for span in found]
    return [match.span() for match in re.finditer(rf"(?i)\b{re.escape(group.name)}\b", doc.text)]
