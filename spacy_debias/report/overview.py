"""The first screen of a report. Can the score be trusted, and which labels does the model fail?"""

from typing import NamedTuple

import numpy as np

from ..checks.assess import Assessment
from ..checks.metrics import MIN_GAP
from .facts import Facts
from .findings import guessing_sentences
from .names import DISPLAYS
from .shortcuts import fault_sentences, score_sentence
from .verdict import SHOWN_GAP

WORST_LABELS = 10


class Trust(NamedTuple):
    """`level` is "good", "doubtful" or "bad"."""

    answer: str
    level: str
    reasons: list[str]


class LabelQuality(NamedTuple):
    label: str
    texts: int
    precision: float | None
    recall: float
    f1: float


def trust_in(facts: Facts) -> Trust:
    """Whether the judged model's macro-F1 on these texts should hold on new ones."""
    found, model = facts.assessment, facts.judged
    if (measured := found.measured(model).get("macro_f1")) is None:
        return Trust("There is no score.", "doubtful", ["Give labelled texts to measure one."])
    shown = DISPLAYS["macro_f1"].show
    score = f"Macro-F1 is {shown(measured.value)}"
    if facts.correction:
        score += (
            f", and the baseline's is {shown(found.measured(found.models[0])['macro_f1'].value)}"
        )
    if guessing := guessing_sentences(found, model):
        return Trust("No.", "bad", [f"{score}.", *guessing])
    if not (test := found.shortcuts) or not (scores := test.scores.get(model)):
        return Trust("Not known.", "doubtful", [f"{score}, but leaks were not checked."])
    faults = fault_sentences([shortcut for shortcut in facts.shortcuts if shortcut.sure])
    reasons = [score_sentence(scores) if abs(scores.gap) >= SHOWN_GAP else f"{score}.", *faults]
    if scores.gap >= MIN_GAP:
        return Trust("No, it is too high.", "bad", reasons)
    if facts.leans_on_shortcuts:
        return Trust(
            "Only on texts like these.",
            "doubtful",
            [*reasons, "New texts may carry its shortcuts differently."],
        )
    if faults or facts.leans_on_shortcuts is None:
        return Trust(
            "As far as it was checked.",
            "doubtful",
            [*reasons, "No sure leak in the texts raises it."],
        )
    return Trust("Yes.", "good", [*reasons, "No leak or shortcut that was found raises it."])


def worst_labels(found: Assessment, model: str) -> list[LabelQuality]:
    """With over two labels, those of the lowest F1 that the texts have."""
    if found.errors is None or len(found.labels) <= 2:
        return []
    tables, rows = found.errors.models[model].confusion, []
    for table in tables:
        counts = np.array(table.counts)
        # A multi-label task has a table for each label, whose second answer is the label.
        for i in range(len(counts)) if len(tables) == 1 else [1]:
            hits, texts, predicted = counts[i, i], counts[i].sum(), counts[:, i].sum()
            if texts:
                precision = float(hits / predicted) if predicted else None
                figures = precision, float(hits / texts), float(2 * hits / (texts + predicted))
                rows.append(LabelQuality(table.answers[i], int(texts), *figures))
    return sorted(rows, key=lambda row: (row.f1, -row.texts))[:WORST_LABELS]
