"""report.html: one file, with no script, style or font from anywhere else."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..detection.table import CORRECT, Word, WordTable
from ..evaluation.compare import METRICS, Json
from ..evaluation.verdict import direction
from .excerpts import Changes, Example
from .plots import sigma_plot, strength_plot, word_plot
from .templating import render

TOP_WORDS, MORE_CORRECTED_WORDS = 1000, 500
MEANINGS = {
    "macro_f1": "Balances misses and false alarms, with every label counting equally. In %.",
    "accuracy": "Right predictions, in %.",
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
    "false_positive_gap": "The group’s rate of false alarms, less that of other texts. 0 is even.",
    "false_negative_gap": "The group’s rate of misses, less that of other texts. 0 is even.",
    "flip_rate": "Decisions that change when one group’s word is swapped for another’s, in %.",
    "swap_gap": "The widest difference in mean score between two groups in the same sentences.",
    "word_fairness": (
        "How unevenly labels are predicted for each word. Lower is more even, but guessing "
        "scores well too."
    ),
}


def listed_words(table: WordTable) -> list[Word]:
    rest = [row for row in table.words[TOP_WORDS:] if row.decision == CORRECT]
    return table.words[:TOP_WORDS] + rest[:MORE_CORRECTED_WORDS]


def _flatten(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and key in ("layout", "overrides"):
            yield from _flatten(value)
        elif isinstance(value, Mapping):
            yield key, ", ".join(f"{name}: {inner}" for name, inner in value.items())
        elif value is not None and value != [] and key != "format":
            yield key, ", ".join(map(str, value)) if isinstance(value, list | tuple) else value


def render_report(
    metrics: Json,
    table: WordTable,
    examples: Mapping[str, list[Example]],
    changes: Mapping[str, Changes] | None,
) -> str:
    compared = "debiased" in metrics["changes"]
    return render(
        "report.html",
        m=metrics,
        METRICS=METRICS,
        meanings=MEANINGS,
        directions={key: direction(metrics, "debiased", key) for key in METRICS}
        if compared
        else None,
        table=table,
        words=listed_words(table),
        ranks={row.word: rank for rank, row in enumerate(table.words, 1)},
        examples=examples,
        changes=changes,
        word_plot=word_plot(table),
        sigma_plot=metrics["sigma"] and sigma_plot(metrics["sigma"]),
        strength_plot=(metrics["calibration"] or {}).get("points")
        and strength_plot(metrics["calibration"]),
        settings=list(_flatten(metrics["settings"] | metrics["attribution"] | metrics["versions"])),
    )
