"""The pages of a report and of a list of shortcuts. Each is one file, which works offline."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ..attribution.table import CORRECT, Word, WordTable
from ..checks.metrics import SHORTCUT_METRICS
from ..shortcuts import decisions
from ..shortcuts.findings import ShortcutList
from .as_json import as_json
from .cards import differences, findings_of, shortcut_card, shortcut_chart
from .coverage import waiver_sentences
from .facts import Facts
from .findings import swap_rows, swap_severity
from .names import AGREEMENTS, DISPLAYS, MEANINGS
from .plots import sigma_plot, strength_plot, word_plot
from .review import Review
from .shortcuts import excerpt_with, finding_of, list_sentences
from .templating import render
from .verdict import basis_sentences, write_verdict

TOP_WORDS, MORE_CORRECTED_WORDS = 1000, 500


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


def _review_context(review: Review | None, labels: Sequence[str]) -> dict[str, Any]:
    return {
        "review": review,
        "excerpt_with": excerpt_with,
        "chart_of": partial(shortcut_chart, labels=labels),
        "decisions_file": decisions.FILE,
        "decisions_format": decisions.FORMAT,
    }


def render_shortcuts(
    found: ShortcutList, title: str, labels: Sequence[str], review: Review | None
) -> str:
    return render(
        "shortcut_list.html",
        title=title,
        lines=list_sentences(found),
        cards=[(s, finding_of(s), shortcut_card(s, labels)) for s in found if s.status.is_listed],
        **_review_context(review, labels),
    )


def render_report(facts: Facts) -> str:
    """Its figures are those of metrics.json, so that the two cannot differ."""
    found, table, tuning = facts.assessment, facts.table, facts.tuning
    search = tuning and tuning.strength_search
    metrics = as_json(facts)

    def subgroup_auc(row: dict[str, Any]) -> float:
        return (row["models"][facts.judged]["subgroup_auc"] or {"value": 2})["value"]

    return render(
        "report.html",
        m=metrics,
        worst_groups=sorted(
            (row for row in metrics["groups"] if not row["too_small"]), key=subgroup_auc
        ),
        findings=findings_of(facts),
        headline=re.split(r"(?<=[.]) (?=[A-Z])", write_verdict(facts)[0], maxsplit=1),
        basis=basis_sentences(facts),
        waivers=waiver_sentences(found.waivers),
        swap_rows=[
            (title, row, swap_severity(found, found.shown, row))
            for title, row in swap_rows(found, found.shown)
        ],
        judged_rows=dict(swap_rows(found, facts.judged)),
        differences=differences,
        **_review_context(facts.review, found.labels),
        shown=found.shown,
        METRICS=DISPLAYS,
        meanings=MEANINGS,
        optional=SHORTCUT_METRICS,
        holdings={kind.name.lower(): title for kind, title in AGREEMENTS.items()},
        directions=tuning and {key: found.direction(facts.judged, key) for key in DISPLAYS},
        table=table,
        words=listed_words(table),
        ranks={row.word: rank for rank, row in enumerate(table.words, 1)},
        examples=facts.examples,
        changes=facts.changes,
        word_plot=word_plot(table),
        sigma_plot=tuning and tuning.sigma_search and sigma_plot(tuning.sigma_search),
        sigma_was_given=tuning and tuning.sigma_was_given,
        strength_plot=tuning
        and search
        and strength_plot(search.points, tuning.calibration.strength),
        settings=list(_flatten({**facts.settings, **facts.effort._asdict(), **facts.versions})),
    )
