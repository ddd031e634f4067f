"""The leaks that show only in a data set's rows: in its other columns, and across its splits."""

from dataclasses import replace
from typing import Any

from ...data.records import Splits
from ...progress import logger
from ...report.shortcuts import fault_sentences
from ...shortcuts.columns import ColumnDetector
from ...shortcuts.dataset import MAX_TEXTS, ShortcutData
from ...shortcuts.duplicates import DuplicateDetector
from ...shortcuts.search import search_shortcuts
from ...task import Task


def data_faults(splits: Splits, task: Task, source: str | None) -> list[str]:
    """A sentence for each, which is logged too. Later stages see only the texts."""
    records = [
        replace(record, split=name) for name, rows in splits.items() for record in rows[:MAX_TEXTS]
    ]
    # Neither detector splits a text into tokens.
    unused: Any = None
    texts, truths = [r.text for r in records], task.truths(r.cats for r in records)
    data = ShortcutData(task, texts, unused, unused, "xx", truths, records=records, source=source)
    found = search_shortcuts(data, detectors=[DuplicateDetector, ColumnDetector]).listed
    for sentence in (sentences := fault_sentences(found)):
        logger.warning(sentence)
    return sentences
