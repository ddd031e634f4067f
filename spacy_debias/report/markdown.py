"""A short summary in Markdown, for a pull request or a model card. It quotes no user's text."""

import re
from collections.abc import Callable

from .coverage import not_checked
from .facts import Facts
from .findings import best_example, decimals_for, listing
from .names import metric_cells
from .outcomes import BIAS, BY_CONSTRUCTION, LIMITS, CheckState, Gate, outcomes
from .verdict import basis_sentences, write_verdict

# By this, a later audit knows the file as one that it may replace.
MARK = "<!-- spacy-debias summary -->"
FIGURES = ("macro_f1", "false_positive_gap", "false_negative_gap", "swap_gap", "flip_rate")


def as_markdown(facts: Facts, gate: Gate, reword: Callable[[str], str] = str) -> str:
    found, checks = facts.assessment, list(outcomes(facts, gate))
    headline, *findings = (_sentence(reword(line)) for line in write_verdict(facts, public=True))
    parts = [MARK, f"### {headline}", f"Audit of {_text(facts.title)}."]
    parts.append("\n".join(f"- {line}" for line in findings))
    if example := best_example(found, public=True):
        digits = decimals_for(example[1][0].score - example[1][1].score)
        rows = [[_text(one.text), f"{one.score:.{digits}f}"] for one in example[1]]
        parts.append(_table(["Example", f"Score for “{_text(example[0])}”"], rows))
    models = list(map(found.measured, found.models))
    figures = [[shown.heading, *cells] for shown, cells in metric_cells(FIGURES, models).items()]
    parts.append(_table(["", *(_text(facts.name_of(name)) for name in found.models)], figures))
    limits = [[check.name, check.state.value] for check in checks if check.kind == LIMITS]
    parts.append(_table(["Limit", "Result"], limits))
    passed = [check for check in checks if check.kind == BIAS and check.state is CheckState.PASSED]
    for opening, hidden in (("No bias found", False), ("Passed by construction", True)):
        if names := [
            check.name for check in passed if (check.message == BY_CONSTRUCTION) == hidden
        ]:
            parts.append(f"{opening}: {_text(listing(names))}.")
    if left_out := [f"- {_sentence(reword(line))}" for line in not_checked(found, facts.judged)]:
        parts += ["Not checked:", "\n".join(left_out)]
    notes = " ".join(_sentence(reword(line)) for line in basis_sentences(facts))
    version = facts.versions.get("spacy-debias", "")
    parts.append(f"<details><summary>What was tested, with spacy-debias {version}</summary>")
    return "\n\n".join(filter(None, [*parts, notes, "</details>"])) + "\n"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def _sentence(line: str) -> str:
    """The names of arguments stay code."""
    parts = re.split(r"((?<!\S)`[\w=]+`)", line)
    return "".join(part if i % 2 else _text(part) for i, part in enumerate(parts))


def _text(text: str) -> str:
    """On one line, with nothing that Markdown reads as markup, or a forge as a link or a handle."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", re.sub(r"\s+", " ", text))
    text = re.sub(r"[\\`*_{}\[\]<>|~#&!$]", r"\\\g<0>", text)
    # A word joiner shows as nothing. Backslashes do not stop these from being linked.
    return re.sub(r"@|#(?=\d)|:(?=//)|(?i:www)(?=\.)", "\\g<0>\u2060", text)
