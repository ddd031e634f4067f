"""Finds the text and label columns where that is clear, and lists the candidates where not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import DebiasError
from ..progress import logger
from .labels import degree
from .source import SPILLED, Names, Row, column_key, is_blank, listed

# Names that settle it, in order, and names that make a column a candidate.
TEXT_NAMES = ("text",)
TEXT_HINTS = (
    *("texts", "sentence", "content", "body", "review", "comment", "message", "tweet", "document"),
    *("post", "description"),
)
TITLES = ("title", "subject", "headline", "heading", "betreff", "titel", "titre", "título")
LABEL_NAMES = ("cats", "accept", "label", "labels")
LABEL_HINTS = ("class", "category", "target", "sentiment", "intent", "tags", "topic", "gold")
SPLIT_NAME = "split"
KNOWN_NAMES = (*TEXT_NAMES, *TEXT_HINTS, *LABEL_NAMES, *LABEL_HINTS, SPLIT_NAME)


def _hinted(name: str, hints: Sequence[str]) -> bool:
    return bool(set(hints) & set(re.split(r"[\W_]+", name)))


@dataclass
class Columns:
    """`rows` are the first rows of the data that `origin` names."""

    origin: object
    rows: Sequence[Row]

    @cached_property
    def values(self) -> dict[str, list[Any]]:
        """Each column's filled cells."""
        names = dict.fromkeys(name for row in self.rows for name in row.values if name != SPILLED)
        return {n: [v for row in self.rows if not is_blank(v := row.values.get(n))] for n in names}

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
        titles = [n for n in names if _hinted(n, TITLES) and self._is_wordy(n)]
        if "text" in names:
            if titles:
                logger.warning(
                    "%s: only 'text' is read. To add %r, give both as `text_column`.",
                    self.origin,
                    titles[0],
                )
            return ["text"]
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
        flags = [name for name in names if self._is_flag(name)]
        few = [
            name
            for name in names
            if self._has_few_values(name) or (name in flags and len(flags) == 1)
        ]
        hinted = [name for name in names if _hinted(name, (*LABEL_NAMES, *LABEL_HINTS))]
        candidates = [name for name in hinted if name in few] or few or hinted or flags
        if (
            not candidates
            and len(names) == 1
            and all(len(str(v)) < 40 for v in self.values[names[0]])
        ):
            values = list(map(str, self.values[names[0]]))
            candidates = names * (len(set(values)) < 0.9 * len(values))
        if len(flags) > 1 and set(candidates) <= set(flags):
            if len(candidates) > 1 or candidates[0] not in LABEL_HINTS:
                marked = [name for name in flags if name in hinted]
                return marked if len(marked) > 1 else flags
            others = ", ".join(name for name in flags if name not in candidates)
            logger.warning(
                "%s: if %s are labels too, give each as `label_column`.", self.origin, others
            )
        return [self.only(candidates, "label")] if candidates else []

    def only(self, candidates: list[str], kind: str) -> str:
        if len(candidates) == 1:
            return candidates[0]
        raise DebiasError(
            f"{self.origin}: cannot tell which column holds the {kind}. Give `{kind}_column` one "
            f"of: {', '.join(candidates or self.values)}."
        )

    def _is_wordy(self, name: str) -> bool:
        texts = [v.strip() for v in self.values[name] if isinstance(v, str)]
        words = sum(
            not t.isascii() or (" " in t and sum(map(str.isalpha, t[:200])) > len(t[:200]) / 2)
            for t in texts
        )
        dates = sum(
            bool(re.search(r"\d\d:\d\d:\d\d", text[:30])) and len(text) < 40 for text in texts
        )
        return words - dates > len(self.values[name]) / 2

    def _is_prose(self, name: str) -> bool:
        return (
            self._is_wordy(name)
            and len(set(map(str, self.values[name]))) > len(self.values[name]) / 2
        )

    def _has_few_values(self, name: str) -> bool:
        return 1 < len(set(map(repr, self.values[name]))) <= max(2, len(self.values[name]) / 2)

    def _is_flag(self, name: str) -> bool:
        """Whether the cells say yes or no, or give the share of raters who said yes."""
        values = self.values[name]
        return len(self.rows) > 1 and bool(values) and all(degree(v) is not None for v in values)
