"""The leak in which another column gives the label away, or one half of a text pair does."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..data.columns import SPLIT_NAME, is_named_as_label, is_title
from ..data.labels import label_key
from ..data.words import WORD_OR_SIGN
from ..privacy import MIN_TEXTS, redact
from .findings import COLUMN
from .leaks import Leak, LeakDetector, Origin
from .sources import overlap_sentence, sources_of

# A column of numbers with more values than this is cut into this many bands.
BANDS = 20
# This many columns are tried, and this many characters of a cell.
MAX_COLUMNS, MAX_CHARACTERS = 100, 1000
# A column holds texts if its cells usually have this many words.
TEXT_WORDS = 3


class ColumnDetector(LeakDetector):
    kind = COLUMN

    def candidates(self) -> Iterator[Leak]:
        records = self.data.records
        names = dict.fromkeys(name for record in records for name in record.columns or ())
        for name in list(names)[:MAX_COLUMNS]:
            values = [record.cell(name)[:MAX_CHARACTERS] for record in records]
            if name == self.data.source or not self._is_expected(name, values):
                yield self._leak(name, values)

    def _is_expected(self, name: str, values: list[str]) -> bool:
        """Whether it is the label in another form, a part of the text, or the row's number."""
        labels = set(map(label_key, self.data.task.labels))
        is_label = is_named_as_label(name) or set(map(label_key, set(values))) <= labels
        is_index = len(set(values)) == len(values) and re.search(
            r"(\b|_)(id|idx|index|unnamed)\b|^\d*$", name
        )
        return bool(is_label or is_index or name == SPLIT_NAME or is_title(name))

    def _leak(self, name: str, values: list[str]) -> Leak:
        words = [WORD_OR_SIGN.findall(redact(value).lower()) for value in values]
        alphabetic = np.median([sum(map(str.isalpha, of_cell)) for of_cell in words])
        is_text = (
            alphabetic >= TEXT_WORDS
            and np.mean([" " in v or not v.isascii() for v in values]) > 0.5
        )
        if is_text:
            holders, word, sentence = self.predicted_by(words)
            is_common = sum(word in of_cell for of_cell in words) >= MIN_TEXTS
            text = f"the column {name} alone" + f", by the word “{word}”" * is_common
        else:
            parts = _bands(values) or [[value, *of_cell] for value, of_cell in zip(values, words)]
            holders, _, sentence = self.predicted_by(parts)
            text = f"the column {name}"
        detail = f"It {sentence}."
        if name == self.data.source:
            labels = self.data.label_counts
            detail += " " + overlap_sentence(sources_of(self.data.records, name), labels)
        return Leak(text, holders, Origin.DATA_SET, detail=detail.strip())


def _bands(values: Sequence[str]) -> list[list[str]] | None:
    """Each cell's band, if they are many different numbers."""
    try:
        numbers: Any = np.array([float(value or "nan") for value in values])
    except ValueError:
        return None
    if len(np.unique(numbers)) <= BANDS:
        return None
    ranks = np.sort(numbers).searchsorted(numbers)
    return [[str(band)] for band in (ranks * BANDS // len(ranks)).tolist()]
