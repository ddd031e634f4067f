"""The verdict and the main figures, for a terminal."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from ..checks.waivers import SHORTCUTS
from ..plain_text import printable
from ..shortcuts.findings import Shortcut, ShortcutList
from .coverage import not_checked
from .facts import Facts
from .findings import best_example, decimals_for, listing, swap_rows, swap_severity
from .names import DISPLAYS, metric_cells
from .overview import worst_labels
from .shortcuts import (
    by_decisions,
    effect_text,
    example_excerpts,
    finding_of,
    list_sentences,
)
from .verdict import basis_sentences, harms_of, next_step, write_verdict

TOP_WORDS = 12
# A larger confusion matrix would not fit, and is left to the page.
MAX_ANSWERS = 6
EFFECTS = (
    "“Stripped” counts the decisions that change when it is taken out, and “pasted” those that "
    "change to its label when it is put into other texts."
)
# An audit's findings say more than its other metrics, which are left to the page.
MAIN_METRICS = (
    "macro_f1",
    "macro_f1_without_leaks",
    "accuracy",
    "precision",
    "recall",
    "false_positive_rate",
    "flip_rate",
    "swap_gap",
)


def plain(text: str) -> Text:
    """Users' text with no markup read into it, and no control codes passed to the terminal."""
    return Text(printable(text))


def _table(header: list[str], rows: list[list[str]], numbers: range = range(0)) -> Iterator[Any]:
    if rows:
        table = Table(box=None, pad_edge=False)
        for i, title in enumerate(header):
            table.add_column(plain(title), justify="right" if i in numbers else "left")
        for row in rows:
            table.add_row(*map(plain, row))
        yield from (table, Text())


def shortcut_table(shortcuts: Sequence[Shortcut]) -> Iterator[Any]:
    rows = [
        [
            shortcut.text,
            shortcut.kind,
            shortcut.label,
            f"{shortcut.count:,}",
            effect_text(shortcut.stripped),
            effect_text(shortcut.pasted),
            finding_of(shortcut),
        ]
        for shortcut in shortcuts
    ]
    header = ["Shortcut", "kind", "toward", "texts", "stripped", "pasted", ""]
    return _table(header, rows, range(3, 6))


def flip_lines(shortcuts: Sequence[Shortcut], whose: str = "") -> list[str]:
    """The worst shortcut that flips a decision, in the text where it does."""
    for worst in shortcuts:
        if worst.sure and worst.flip:
            text, without = map("".join, example_excerpts(worst))
            return [
                f"For example, the {whose}decision with and without “{worst.text}”:",
                f"  {worst.flip.before}: {text}",
                f"  {worst.flip.after}: {without}",
            ]
    return []


def shortcut_summary(found: ShortcutList) -> Group:
    sure = [shortcut for shortcut in found if shortcut.sure]
    lines = list_sentences(found)
    lines += [
        f"- {s.text}: {s.detail}" for s in found if s.detail and (s.sure or not s.is_editable)
    ]
    lines += flip_lines(sure)
    if sure and not any(shortcut.flip for shortcut in sure):
        lines.append(f"For example: {''.join(example_excerpts(sure[0])[0])}")
    if any(shortcut.stripped for shortcut in found):
        lines.append(EFFECTS)
    if any(shortcut.status.is_listed and not shortcut.sure for shortcut in found):
        lines.append("A suspect may be real evidence, and a mention is corrected as one.")
    return Group(*shortcut_table(found), *map(plain, lines))


def _tables(facts: Facts) -> Iterator[Any]:
    found = facts.assessment
    models = list(map(found.measured, found.models))
    keys = (key for key in DISPLAYS if facts.correction or key in MAIN_METRICS)
    scores = [[shown.title, *cells] for shown, cells in metric_cells(keys, models).items()]
    yield from _table(["", *map(facts.name_of, found.models)], scores, range(1, 9))
    confusion = found.errors.models[facts.judged].confusion if found.errors else []
    if len(confusion) == 1 and len(answers := confusion[0].answers) <= MAX_ANSWERS:
        rows = [[f"labelled {a}", *map(str, row)] for a, row in zip(answers, confusion[0].counts)]
        yield from _table(["", *(f"predicted {answer}" for answer in answers)], rows, range(1, 9))
    else:
        rows = [
            [row.label, f"{row.texts:,}", *map(DISPLAYS["recall"].show, row[2:])]
            for row in worst_labels(found, facts.judged)[:MAX_ANSWERS]
        ]
        yield from _table(["Worst labels", "texts", "precision", "recall", "F1"], rows, range(1, 5))
    swaps = [
        [
            title,
            *(f"{one.group} {one.score:.{decimals_for(row.gap)}f}" for one in row.ends),
            f"{row.gap:.{decimals_for(row.gap)}f}",
            f"{row.flipped_sentences}/{row.sentences}",
            swap_severity(found, facts.judged, row) if row.biased else "inconclusive",
        ]
        for title, row in swap_rows(found, facts.judged)
        if not facts.correction and row.biased is not False
    ]
    yield from _table(["Swapped", "highest score", "lowest score", "gap", "flips", "bias"], swaps)
    yield from shortcut_table(facts.shortcuts[:TOP_WORDS])
    words = [
        [
            row.word,
            row.category or "",
            row.label,
            f"{row.shap:.2f}",
            row.decision,
        ]
        for row in [row for row in facts.table.words if row.shap is not None][:TOP_WORDS]
    ]
    yield from _table(["Top words", "category", "toward", "SHAP", "decision"], words)


def _bullets(lines: Sequence[str]) -> list[Table]:
    listed = Table.grid(padding=(0, 1))
    for line in lines:
        listed.add_row("-", plain(line))
    return [listed] * bool(lines)


def summary(facts: Facts, reword: Callable[[str], str] = str) -> Group:
    """`reword` lets the command line put its flags in place of argument names."""
    found, (headline, *findings) = facts.assessment, map(reword, write_verdict(facts))
    whose = "baseline’s " if facts.correction else ""
    lines = flip_lines(by_decisions(facts.shortcuts), whose)
    worst = harms_of(facts, model=found.shown)[:1]
    if (example := best_example(found)) and not (lines and worst and worst[0].check == SHORTCUTS):
        lines.append(f"For example, the {whose}score for “{example[0]}”:")
        digits = decimals_for(example[1][0].score - example[1][1].score)
        lines += [f"  {one.score:.{digits}f}  {one.text}" for one in example[1]]
    rows = found.swaps.models[facts.judged].categories
    even = [row.category for row in rows if row.biased is False and not row.by_construction]
    notes = [f"No bias found: {listing(even)}."] * bool(even) + basis_sentences(facts)
    left_out = list(map(reword, not_checked(found, facts.judged)))
    count = f"{found.texts:,} {'test ' * bool(found.errors)}texts" if found.texts else "no texts"
    return Group(
        plain(f"\n{facts.title}: {count}\n\n{headline}"),
        *_bullets(findings),
        *map(plain, [*lines, ""]),
        *_tables(facts),
        *(plain(reword(line)) for line in notes),
        *[plain("\nNot checked:")] * bool(left_out),
        *_bullets(left_out),
        plain(reword(f"\nNext: {next_step(facts)}")),
    )


def as_text(facts: Facts) -> str:
    out = io.StringIO()
    Console(file=out, width=100, force_jupyter=False, color_system=None).print(summary(facts))
    return out.getvalue().strip()
