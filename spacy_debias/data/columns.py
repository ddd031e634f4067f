"""Finds the text and label columns where that is clear, and lists the candidates where not."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import DebiasError
from ..progress import logger
from .labels import degree
from .source import SPILLED, Names, Row, column_key, is_blank, listed
from .tables import is_number

# Names that settle it, in order, and names that make a column a candidate.
TEXT_NAMES = ("text",)
TEXT_HINTS = (
    *("texts", "sentence", "content", "body", "review", "comment", "message", "tweet", "document"),
    *("post", "description"),
)
TITLES = """title subject headline heading betreff titel titre título objet asunto assunto oggetto
onderwerp тема 件名 主题""".split()
LABEL_NAMES = ("cats", "accept", "label", "labels")
LABEL_HINTS = ("class", "category", "target", "sentiment", "intent", "tags", "topic", "gold")
SPLIT_NAME = "split"
# Exports hold these beside a text. One is the label only if the user says so.
METADATA = """lang language locale id date time year month source site platform url user author
annotator rater worker country region gender sex age""".split()
# These say how much a row counts, and are never taken for a label.
WEIGHTS = ("weight", "weights", "confidence", "probability", "agreement")
TIME = re.compile(r".{0,22}\d\d:\d\d:\d\d.{0,15}")
# Spreadsheets write these where a formula failed, and R, pandas and databases for no value.
ERRORS = re.compile(r"#(N/A|NAME\?|NV|[A-Z/0]{3,6}!)")
NO_VALUE = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "\\N", "<NA>")
KNOWN_NAMES = (*TEXT_NAMES, *TEXT_HINTS, *LABEL_NAMES, *LABEL_HINTS, SPLIT_NAME)


def _hinted(name: str, hints: Sequence[str]) -> bool:
    return bool(set(hints) & set(re.split(r"[\W_]+", name)))


def is_title(name: str) -> bool:
    return _hinted(name, TITLES)


def is_named_as_label(name: str) -> bool:
    return _hinted(name, (*LABEL_NAMES, *LABEL_HINTS))


def _is_words(text: str) -> bool:
    return " " in text and sum(map(str.isalpha, text)) > len(text) / 2


def _marks_of_no_value(cells: list[Any]) -> set[str]:
    """NA is a name beside codes such as EU, or if it is not the rarest of a column's names."""
    counts = Counter(str(cell).strip() for cell in cells)
    if not any(mark in counts for mark in NO_VALUE):
        return set()
    others = {name: count for name, count in counts.items() if name not in NO_VALUE}
    if len(others) > 1 and all(is_number(x) or degree(x) is not None for x in others):
        return set(NO_VALUE)
    if all(name.isupper() and len(name) < 6 for name in others):
        return set()
    return {mark for mark in NO_VALUE if counts[mark] < min(others.values())}


@dataclass
class Columns:
    """`rows` are those of the data that `origin` names: all, or a sample if it is streamed."""

    origin: object
    rows: Sequence[Row]
    is_table: bool

    def __post_init__(self) -> None:
        names = dict.fromkeys(n for row in self.rows for n in row.values if n != SPILLED)
        cells = {n: [v for row in self.rows if not is_blank(v := row.values.get(n))] for n in names}
        self._marks = {
            name: _marks_of_no_value(of_column)
            for name, of_column in cells.items()
            if self.is_table
        }
        # Each column's filled cells.
        self.values = {
            n: [v for v in of_column if not self.is_missing(n, v)] for n, of_column in cells.items()
        }

    def is_missing(self, name: str, value: Any) -> bool:
        """Whether a table's cell only says that it has no value."""
        if not (self.is_table and isinstance(value, str)):
            return False
        return value.strip() in self._marks.get(name, ()) or bool(ERRORS.fullmatch(value.strip()))

    def named(self, given: Names, option: str) -> list[str]:
        for name in listed(given):
            if column_key(name) not in self.values:
                raise DebiasError(
                    f"{self.origin} has no column {name!r}. Give `{option}` one of: "
                    f"{', '.join(self.values)}."
                )
        return list(map(column_key, listed(given)))

    def texts(self, given: Names, taken: Sequence[str] = ()) -> list[str]:
        """The columns whose cells, joined, are a row's text."""
        if given is not None:
            return self.named(given, "text_column")
        names = [name for name in self.values if name not in taken]
        names = [name for name in names if name == "text" or self._varies(name)] or names
        titles = [n for n in names if is_title(n) and self._is_wordy(n)]
        if "text" in names:
            if titles:
                hint = "%s: only 'text' is read. To add %r, give both as `text_column`."
                logger.warning(hint, self.origin, titles[0])
            return ["text", "text_pair"] if "text_pair" in names else ["text"]
        prose = [name for name in names if self._is_prose(name)]
        if len(names) == 1 or (prose and all(name.isdigit() for name in names)):
            return prose or names
        rest = [name for name in names if name not in titles] or names
        hinted = [name for name in rest if _hinted(name, (*TEXT_NAMES, *TEXT_HINTS))]
        prose = [name for name in prose if name in rest]
        wordy = [name for name in rest if self._is_wordy(name)]
        body = self.only(
            [n for n in hinted if n in prose] or prose or hinted or titles or wordy, "text"
        )
        return [*titles[:1], body] if body not in titles else [body]

    def labels(self, given: Names, taken: Sequence[Any]) -> list[str]:
        """One column of labels, a column for each label, or none."""
        if given is not None:
            return self.named(given, "label_column")
        names = [name for name in self.values if name not in (*taken, SPLIT_NAME)]
        # In Prodigy's rows, `cats` are the model's scores, and the person's answer is elsewhere.
        settled = (*LABEL_NAMES[1:], "cats") if "answer" in names else LABEL_NAMES
        if exact := [name for name in settled if name in names]:
            return exact[:1]
        names = [name for name in names if not _hinted(name, WEIGHTS)]
        hinted = [name for name in names if is_named_as_label(name)]
        flags = [name for name in names if self._is_flag(name)]
        names = [name for name in names if name in hinted or not self._is_metadata(name)]
        # Among several columns of yes and no, `gender` is a label. Beside one, it may not be.
        if len(plain := [name for name in flags if name in names]) == 1 and not hinted:
            self.only(flags, "label")
        flags = flags if len(plain) > 1 else plain
        names += [name for name in flags if name not in names]
        few = [name for name in names if self._has_few_values(name) or [name] == flags]
        candidates = [name for name in hinted if name in few] or few or hinted or flags
        if len(flags) > 1 and set(candidates) <= set(flags):
            if len(candidates) > 1 or candidates[0] not in LABEL_HINTS:
                marked = [name for name in flags if name in hinted]
                return self._of_one_kind(marked if len(marked) > 1 else flags)
            others = ", ".join(name for name in flags if name not in candidates)
            logger.warning(
                "%s: if %s are labels too, give each as `label_column`.", self.origin, others
            )
        return [self.only(candidates, "label")] if candidates else []

    def _of_one_kind(self, flags: list[str]) -> list[str]:
        """Fractions beside columns of 0 and 1 may be weights, and not labels."""
        if len(set(map(self._has_shares, flags))) > 1:
            self.only(flags, "label")
        return flags

    def _has_shares(self, name: str) -> bool:
        return any(0 < (degree(value) or 0) < 1 for value in set(map(str, self.values[name])))

    def only(self, candidates: list[str], kind: str) -> str:
        if len(candidates) == 1:
            return candidates[0]
        raise DebiasError(
            f"{self.origin}: cannot tell which column holds the {kind}. Give `{kind}_column` one "
            f"of: {', '.join(candidates or self.values)}."
        )

    def _is_wordy(self, name: str) -> bool:
        texts = [v.strip()[:200] for v in self.values[name] if isinstance(v, str)]
        words = (t for t in texts if not t.isascii() or _is_words(t))
        return sum(not TIME.fullmatch(text) for text in words) > len(self.values[name]) / 2

    def _is_prose(self, name: str) -> bool:
        values = self.values[name]
        return self._is_wordy(name) and len(set(map(str, values))) > len(values) / 2

    def _varies(self, name: str) -> bool:
        return len(self.values[name]) < 3 or len(set(map(repr, self.values[name]))) > 1

    def _has_few_values(self, name: str) -> bool:
        values = self.values[name]
        # The only column beside the texts needs less evidence.
        alone = len(self.values) == 2 and all(len(str(value)) < 40 for value in values)
        return 1 < len(set(map(repr, values))) <= max(2, (0.9 if alone else 0.5) * len(values))

    def _is_metadata(self, name: str) -> bool:
        languages = "en" in self.values[name] and all(len(str(v)) < 6 for v in self.values[name])
        return languages or _hinted(name, METADATA)

    def _is_flag(self, name: str) -> bool:
        """Whether the cells say yes or no, or give the share of raters who said yes."""
        values = self.values[name]
        return len(self.rows) > 1 and bool(values) and all(degree(v) is not None for v in values)
