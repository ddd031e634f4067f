"""The verdict and the main figures, for a terminal."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from ..plain_text import printable
from ..shortcuts.findings import FOUND, NOT_CHECKED, NOT_FOUND, Shortcut, ShortcutList
from .facts import Facts
from .findings import best_example, decimals_for, listing
from .names import DISPLAYS, KINDS, metric_cells
from .shortcuts import (
    counted,
    effect_text,
    example_excerpts,
    finding_of,
    is_about_words,
    score_sentence,
)
from .verdict import next_step, write_notes, write_verdict

TOP_WORDS = 12
# A larger confusion matrix would not fit, and is left to the page.
MAX_ANSWERS = 6
EFFECTS = (
    "“Stripped” counts the decisions that change when it is taken out, and “pasted” those that "
    "change to its label when it is put into other texts."
)
SWAP_VERDICTS = {True: "biased", None: "unclear"}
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
    unchecked = "Words were not checked" if is_about_words(found.reason) else "Not checked"
    headline = {
        FOUND: f"Found {counted(len(sure))}.",
        NOT_FOUND: "Found no sure shortcut.",
        NOT_CHECKED: f"{unchecked}: {found.reason}. There may be shortcuts.",
    }
    lines = [headline[found.outcome], *map(score_sentence, filter(None, [found.scores]))]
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
    if found.checked:
        lines.append(f"Checked: {listing([KINDS.get(kind, kind) for kind in found.checked])}.")
    return Group(*shortcut_table(found), *map(plain, lines))


def _tables(facts: Facts) -> Iterator[Any]:
    found = facts.assessment
    models = list(map(found.measured, found.models))
    keys = (key for key in DISPLAYS if facts.correction or key in MAIN_METRICS)
    scores = [[shown.title, *cells] for shown, cells in metric_cells(keys, models).items()]
    yield from _table(["", *map(facts.name_of, found.models)], scores, range(1, 9))
    for answers, counts in found.errors.models[facts.judged].confusion[:1] if found.errors else ():
        rows = [[f"labelled {answer}", *map(str, row)] for answer, row in zip(answers, counts)]
        header = ["", *(f"predicted {answer}" for answer in answers)]
        yield from _table(header, rows * (len(rows) <= MAX_ANSWERS), range(1, 9))
    swaps = [
        [
            row.category,
            *(f"{one.group} {one.score:.{decimals_for(row.gap)}f}" for one in row.ends),
            f"{row.flipped_sentences}/{row.sentences}",
            SWAP_VERDICTS[row.biased],
        ]
        for row in found.swaps.models[facts.judged].categories
        if not facts.correction and row.biased is not False
    ]
    yield from _table(["Swapped", "highest score", "lowest score", "flips", ""], swaps)
    yield from shortcut_table(facts.shortcuts[:TOP_WORDS])
    words = [
        [
            row.word,
            row.category or "",
            row.label,
            "" if row.shap is None else f"{row.shap:.2f}",
            row.decision,
        ]
        for row in facts.table.words[:TOP_WORDS]
    ]
    yield from _table(["Top words", "category", "toward", "SHAP", "decision"], words)


def summary(facts: Facts, reword: Callable[[str], str] = str) -> Group:
    """`reword` lets the command line put its flags in place of argument names."""
    found, (headline, *findings) = facts.assessment, map(reword, write_verdict(facts))
    whose = "baseline’s " if facts.correction else ""
    listed = Table.grid(padding=(0, 1))
    for line in findings:
        listed.add_row("-", plain(line))
    lines = flip_lines(facts.shortcuts, whose)
    if example := best_example(found):
        lines.append(f"For example, the {whose}score for “{example[0]}”:")
        digits = decimals_for(example[1][0].score - example[1][1].score)
        lines += [f"  {one.score:.{digits}f}  {one.text}" for one in example[1]]
    rows = found.swaps.models[facts.judged].categories
    even = [row.category for row in rows if row.biased is False and not row.by_construction]
    notes = [f"Even: {listing(even)}."] * bool(even) + write_notes(facts)
    count = f"{found.texts:,} {'test ' * bool(found.errors)}texts" if found.texts else "no texts"
    return Group(
        plain(f"\n{facts.title}: {count}\n\n{headline}"),
        *[listed] * bool(findings),
        *map(plain, [*lines, ""]),
        *_tables(facts),
        *(plain(reword(line)) for line in [*notes, f"Next: {next_step(facts)}"]),
    )


def as_text(facts: Facts) -> str:
    out = io.StringIO()
    Console(file=out, width=100, force_jupyter=False, color_system=None).print(summary(facts))
    return out.getvalue().strip()
