"""report.html: one file, with no script, style or font from anywhere else."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..evaluation.compare import METRICS, Json
from ..evaluation.verdict import direction
from ..lexicon.table import CORRECT, Word, WordTable
from .excerpts import Changes, Example
from .plots import sigma_plot, word_plot
from .templating import render

TOP_WORDS, MORE_CORRECTED_WORDS = 1000, 500
MEANINGS = {
    "macro_f1": "Mean F1 over the labels, in %.",
    "accuracy": "Right predictions, in %.",
    "auc": "How well scores rank the texts. 0.5 is chance.",
    "worst_group_accuracy": "The lowest accuracy for any group and label, in %.",
    "subgroup_auc": "AUC inside the group.",
    "bpsn_auc": "Low if the group’s negative texts score too high.",
    "bnsp_auc": "Low if the group’s positive texts score too low.",
    "false_positive_gap": "Extra false alarms in the group, at 70% recall. 0 is even.",
    "false_negative_gap": "Extra misses in the group, at 70% recall. 0 is even.",
    "flip_rate": "Predictions that change when a word is swapped for one of its kind, in %.",
    "word_fairness": "The paper’s metric. Lower is more even, but random guessing scores well too.",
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
            yield key, ", ".join(map(str, value)) if isinstance(value, list) else value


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
        settings=list(_flatten(metrics["settings"] | metrics["attribution"] | metrics["versions"])),
    )
