"""Edits that take a leak out of a text. A pipeline stores them as they are."""

import html
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex

from ..data.chunks import IN_THIS_PROCESS, ChunkMap

DELETE, REPLACE, LOWER, UNESCAPE, DECODE = "delete", "replace", "lower", "unescape", "decode"
START, END, ANYWHERE = "start", "end", "anywhere"


def _decode(mojibake: str) -> str:
    import ftfy

    return ftfy.fix_encoding(mojibake)


def _unescape(entity: str) -> str:
    """Some exports have lost the ampersand."""
    return html.unescape("&" + entity.lstrip(" &"))


CONVERSIONS: dict[str, Callable[[str], str]] = {
    LOWER: str.lower,
    UNESCAPE: _unescape,
    DECODE: _decode,
}


class Edit(NamedTuple):
    """`text[start:end]` becomes `new`."""

    start: int
    end: int
    new: str


@lru_cache(maxsize=1024)
def _compiled(pattern: str, backwards: bool) -> regex.Pattern:
    return regex.compile(pattern, regex.REVERSE if backwards else 0)


@dataclass(frozen=True)
class Repair:
    """Changes each match of a regular expression, in the syntax of the `regex` package.

    Attributes:
        action: DELETE, REPLACE, or one of the CONVERSIONS.
        replacement: What REPLACE puts in. It is literal text.
        at: With START or END, only a match that reaches that end of the text counts.
        step: Repairs are applied in the order of their steps, in which they were found.
    """

    pattern: str
    action: str = DELETE
    replacement: str = ""
    at: str = ANYWHERE
    step: int = 0

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        pattern = _compiled(self.pattern, self.at == END)
        matches = pattern.finditer(text) if self.at == ANYWHERE else [pattern.match(text)]
        return (match.span() for match in matches if match)

    def edits(self, text: str) -> Iterator[Edit]:
        """Those that change the text, from left to right."""
        if self.action == DELETE:
            yield from deletions(text, self.spans(text))
            return
        for start, end in self.spans(text):
            old = text[start:end]
            new = self.replacement if self.action == REPLACE else CONVERSIONS[self.action](old)
            if new != old:
                yield Edit(start, end, new)

    def changes(self, text: str) -> bool:
        return self._matches(text) and next(self.edits(text), None) is not None

    def __call__(self, text: str) -> str:
        return edited(text, self.edits(text)) if self._matches(text) else text

    def _matches(self, text: str) -> bool:
        """A quick test, which most texts fail."""
        pattern = _compiled(self.pattern, self.at == END)
        return bool(pattern.search(text) if self.at == ANYWHERE else pattern.match(text))


def deletions(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[Edit]:
    """The white space around a passage goes too, or it would show where the passage was."""
    merged: list[list[int]] = []
    for start, end in spans:
        if start == end:
            continue
        last_end = merged[-1][1] if merged else 0
        while start > last_end and text[start - 1].isspace():
            start -= 1
        end = max(end, last_end)
        while end < len(text) and text[end].isspace():
            end += 1
        if merged and start <= last_end:
            merged[-1][1] = end
        else:
            merged.append([start, end])
    for start, end in merged:
        old = text[start:end]
        before, after = old[: len(old) - len(old.lstrip())], old[len(old.rstrip()) :]
        if start == 0 or end == len(text):
            yield Edit(start, end, "")
        elif before or after or not (text[start - 1] + text[end]).isascii():
            # A passage that ends its line leaves the line break, and one before a comma no space.
            yield Edit(start, end, after or before * text[end].isalnum())
        else:
            yield Edit(start, end, " " * text[end].isalnum())


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def in_order(repairs: Iterable[Repair]) -> list[Repair]:
    return sorted(repairs, key=lambda repair: repair.step)


def repaired(
    texts: Iterable[str], repairs: Iterable[Repair], in_chunks: ChunkMap = IN_THIS_PROCESS
) -> list[str]:
    texts = list(texts)
    for repair in in_order(repairs):
        texts = in_chunks.each(repair, texts)
    return texts


def traced_edits(text: str, repairs: Sequence[Repair]) -> list[tuple[Repair, Edit]]:
    """What each repair does to the text, with offsets into the text as it was given."""
    origins, found = np.arange(len(text) + 1), []
    for repair in in_order(repairs):
        edits, kept, done = list(repair.edits(text)), [], 0
        for start, end, new in edits:
            found.append((repair, Edit(int(origins[start]), int(origins[end]), new)))
            kept += [origins[done:start], origins[start : start + 1].repeat(len(new))]
            done = end
        text, origins = edited(text, edits), np.concatenate([*kept, origins[done:]])
    return sorted(found, key=lambda pair: pair[1])
