"""report.html: one file, with no script, style or font from anywhere else."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..attribution.table import CORRECT, Word, WordTable
from ..checks.metrics import SHORTCUT_METRICS
from .as_json import as_json
from .facts import Facts
from .names import AGREEMENTS, DISPLAYS, MEANINGS
from .plots import sigma_plot, strength_plot, word_plot
from .shortcuts import example_excerpts
from .templating import render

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


def render_report(facts: Facts) -> str:
    """The templates read the keys of metrics.json, so that the page cannot differ from it."""
    found, table, tuning = facts.assessment, facts.table, facts.tuning
    search = tuning and tuning.strength_search
    return render(
        "report.html",
        m=as_json(facts),
        shown=found.shown,
        METRICS=DISPLAYS,
        meanings=MEANINGS,
        optional=SHORTCUT_METRICS,
        excerpts={shortcut.text: example_excerpts(shortcut) for shortcut in facts.shortcuts},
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
