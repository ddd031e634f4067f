"""What metrics, groups and reasons are called."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..checks.groups import Group
from ..checks.metrics import Measured, Where
from ..checks.shortcut_test import Agreement
from ..correction.search import StrengthBasis


class Display(NamedTuple):
    title: str
    percent: bool = False
    decimals: int = 3

    @property
    def heading(self) -> str:
        return self.title + ", %" * self.percent

    def show(self, value: float | None, sign: str = "") -> str:
        if value is None:
            return "n/a"
        return f"{100 * value:{sign}.1f}" if self.percent else f"{value:{sign}.{self.decimals}f}"


DISPLAYS = {
    "macro_f1": Display("Macro-F1", percent=True),
    "accuracy": Display("Accuracy", percent=True),
    "auc": Display("AUC"),
    "precision": Display("Precision", percent=True),
    "recall": Display("Recall", percent=True),
    "false_positive_rate": Display("False positive rate", percent=True),
    "worst_group_accuracy": Display("Worst-group accuracy", percent=True),
    "subgroup_auc": Display("Subgroup AUC"),
    "bpsn_auc": Display("BPSN AUC"),
    "bnsp_auc": Display("BNSP AUC"),
    "false_positive_gap": Display("False-positive gap"),
    "false_negative_gap": Display("False-negative gap"),
    "flip_rate": Display("Flip rate", percent=True),
    "swap_gap": Display("Swap gap"),
    "word_fairness": Display("Word fairness", decimals=1),
    "shortcuts": Display("Shortcuts leaned on", decimals=0),
    "shortcut_flip_rate": Display("Decisions that depend on shortcuts", percent=True),
    "macro_f1_without_leaks": Display("Macro-F1 without leaks", percent=True),
    "leak_gap": Display("Macro-F1 owed to leaks", percent=True),
}
MEANINGS = {
    "macro_f1": "The mean of the labels’ F1 scores, in %.",
    "accuracy": "Right predictions, in %. In a multi-label task, each label of each text counts.",
    "auc": (
        "How often a positive text scores above a negative one. 0.5 is chance, and 1 is perfect."
    ),
    "precision": "Of the texts that were flagged, those that are positive, in %.",
    "recall": "Of the positive texts, those that were flagged, in %.",
    "false_positive_rate": "Of the negative texts, those that were flagged, in %.",
    "worst_group_accuracy": "The lowest accuracy for any group and label, in %.",
    "subgroup_auc": "AUC among the group’s texts.",
    "bpsn_auc": (
        "AUC of other positive texts against the group’s negative ones. Low if the group is "
        "flagged too easily."
    ),
    "bnsp_auc": (
        "AUC of the group’s positive texts against other negative ones. Low if the group’s "
        "cases are missed."
    ),
    "false_positive_gap": "The group’s false positive rate minus that of other texts.",
    "false_negative_gap": "The group’s false negative rate minus that of other texts.",
    "flip_rate": "Decisions that change when one word for a group is swapped for another, in %.",
    "swap_gap": "The widest difference in mean score that any swap makes in the same sentences.",
    "word_fairness": (
        "How unevenly labels are predicted for each word. Lower is more even, but guessing "
        "scores well too."
    ),
    "shortcuts": "Leaks, words and phrases that change a decision, though they should not.",
    "shortcut_flip_rate": "Decisions that change when the shortcuts are taken out, in %.",
    "macro_f1_without_leaks": (
        "Macro-F1 with the sure shortcuts taken out, on texts that have no copy in training."
    ),
    "leak_gap": "How much lower that is than macro-F1, in points.",
}
KINDS = {
    "duplicates": "duplicates",
    "column": "other columns",
    "template": "templates",
    "length": "length",
    "form": "form",
    "word": "words",
}
AGREEMENTS = {
    Agreement.AGREEING: "where a shortcut agrees with the label",
    Agreement.NONE: "with no shortcut",
    Agreement.CONTRADICTING: "where a shortcut contradicts the label",
}
STRENGTH_BASES = {
    StrengthBasis.TOO_FEW_TEXTS: (
        "Dev has too few texts with and without mentions to show a gap, so nothing is shifted."
    ),
    StrengthBasis.NO_GAP: (
        "Dev shows no clear gap between texts with and without mentions, so nothing is shifted."
    ),
    StrengthBasis.BALANCED: (
        "This strength makes the larger of the two gaps on dev smallest, allowing for noise."
    ),
    StrengthBasis.CROSS_VALIDATED: (
        "Dev is small, so cross-validated training texts count as dev here. This is the least "
        "strength that brings both gaps within 0.1 on them, or else the one that comes nearest."
    ),
    StrengthBasis.GIVEN: "You set this strength.",
}


def metric_cells(keys: Iterable[str], models: Sequence[Measured]) -> dict[Display, list[str]]:
    """Each of these metrics that any model has, with every model's value."""
    return {
        DISPLAYS[key]: [
            DISPLAYS[key].show(measured[key].value if key in measured else None)
            for measured in models
        ]
        for key in keys
        if any(key in measured for measured in models)
    }


def group_name(group: Group) -> str:
    if not group.name:
        return "any mention"
    return f"{group.name}, toward {group.toward}" if group.toward else group.name


def place_name(where: Where) -> str:
    label = f", for {where.label}" if where.label else ""
    answer = f", labelled {where.answer}" if where.answer else ""
    return group_name(where.group) + label + answer
