"""words.csv: the word table as a spreadsheet, and the decisions that come back in it."""

import csv
import re
from pathlib import Path

from ..attribution.table import DECISIONS, KEEP, WordTable
from ..data.formulas import escape, unescape
from ..data.labels import label_name
from ..data.rows import read_rows
from ..data.source import Layout, ReadState, Row, column_key, is_blank
from ..errors import DebiasError

# Columns are read by name, so a later format may add some. It will say so in the `format` column.
FORMAT = 1
# A spreadsheet may turn these into numbers, dates, booleans, errors or another encoding's letters.
FRAGILE = re.compile(r".*[\d#\x80-\U0010ffff].*|true|false", re.DOTALL)


def write_words(table: WordTable, path: Path) -> None:
    header = ["word", "decision", "category", "pushes_toward", "mean_shap", "shap_error", "entropy"]
    header += ["evidence", *(f"count:{label}" for label in table.task.labels)]
    with path.open("w", encoding="utf8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*header, "support", "role", "reason", "rank", "format", "lean"])
        for rank, row in enumerate(table.words, 1):
            texts = (row.word, row.decision, row.category or "", row.label)
            numbers = (row.shap, row.shap_error, row.entropy, row.evidence)
            writer.writerow(
                [
                    *map(escape, texts),
                    *("" if number is None else f"{number:.6g}" for number in numbers),
                    *row.counts,
                    "" if row.support is None else f"{row.support:.3f}",
                    *(row.role, escape(row.reason), rank, FORMAT),
                    "" if row.lean is None else f"{row.lean:.6g}",
                ]
            )


def read_words(path: Path, table: WordTable) -> dict[str, str]:
    """The decisions in an edited copy of the table. Rows may be sorted, removed or added."""
    decisions: dict[str, str] = {}
    for row in read_rows(ReadState(path, Layout(header=True), known=("word", "decision"))):
        if not {"word", "decision"} <= set(row.values):
            raise DebiasError(f"{path} needs the columns word and decision, as in words.csv.")
        version = label_name(row.values.get("format"))
        if version.isdecimal() and int(version) > FORMAT:
            raise DebiasError(f"{path} was written by a later release. Upgrade spacy-debias.")
        word, cell = _word(row, table), row.values["decision"]
        decision = KEEP if is_blank(cell) else column_key(cell)
        if decision not in DECISIONS:
            raise DebiasError(f"{row.where}: the decision is {cell!r}. Write correct or keep.")
        if word and decisions.setdefault(word, decision) != decision:
            raise DebiasError(f"{row.where}: {word!r} has two decisions. Remove one of its rows.")
    if not decisions:
        raise DebiasError(f"{path} has no words. Give an edited copy of words.csv.")
    return decisions


def _word(row: Row, table: WordTable) -> str:
    """The row's word. Where a spreadsheet may have changed the cell, the rank says what it was."""
    rank = label_name(row.values.get("rank"))
    if rank.isdecimal() and 1 <= int(rank) <= len(table.words):
        original = table.words[int(rank) - 1].word
        cell = str(row.values["word"]).lower()
        if FRAGILE.fullmatch(original) and (FRAGILE.fullmatch(cell) or not cell.isalpha()):
            return original
    return "" if is_blank(row.values["word"]) else unescape(str(row.values["word"]).strip()).lower()
