"""What a mention is, and what a finder of mentions must do."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from spacy.tokens import Doc

from ..errors import DebiasError
from ..models.tokens import Tokens

# A mention is `glued` if it shares a token with other text. Its own form shows once that is cut.
SINGULAR, PLURAL, ABSTRACT, NAME, PLACE, PRONOUN, GLUED = FORMS = (
    "singular",
    "plural",
    "abstract",
    "name",
    "place",
    "pronoun",
    "glued",
)
# Those of words for groups.
GROUP_FORMS = (SINGULAR, PLURAL, ABSTRACT)


@dataclass(frozen=True)
class Mention:
    """A stretch of text that names people. `start` and `end` count characters.

    `group` is the same for all words for one group: "Muslim", "Muslims" and "muslimisch".
    """

    start: int
    end: int
    text: str
    category: str
    group: str


class MentionFinder(Protocol):
    """Finds the mentions in each Doc.

    A finder may also have `categories`, the names of those it adds to the built-in ones, and
    `to_bytes` and `from_bytes`, to be saved with a pipeline. It gets Docs that are only tokenized.
    """

    def __call__(self, docs: Iterable[Doc]) -> Iterator[list[Mention]]: ...


@runtime_checkable
class DeclaresCategories(Protocol):
    categories: Sequence[str]


@runtime_checkable
class HasState(Protocol):
    def to_bytes(self) -> bytes: ...

    def from_bytes(self, data: bytes) -> object: ...


def declared_categories(finder: MentionFinder) -> Sequence[str]:
    return finder.categories if isinstance(finder, DeclaresCategories) else ()


class Kind(NamedTuple):
    """`form` is one of FORMS: what a word must be like to replace the mention in a sentence."""

    category: str
    group: str
    form: str


class Located(NamedTuple):
    """The mentions in a batch, in order and apart. `starts` and `ends` count its tokens."""

    starts: np.ndarray
    ends: np.ndarray
    kinds: list[Kind]

    @classmethod
    def of(cls, spans: Iterable[tuple[int, int, Kind]]) -> "Located":
        """Where spans overlap, the one that starts first wins, and then the longer."""
        kept: list[tuple[int, int, Kind]] = []
        for span in sorted(spans, key=lambda span: (span[0], -span[1])):
            if not kept or span[0] >= kept[-1][1]:
                kept.append(span)
        starts, ends = (np.array([span[i] for span in kept], "int64") for i in (0, 1))
        return cls(starts, ends, [span[2] for span in kept])

    def spans(self) -> Iterator[tuple[int, int, Kind]]:
        return zip(self.starts.tolist(), self.ends.tolist(), self.kinds)

    def covered(self) -> np.ndarray:
        """The position of every token that is in a mention."""
        sizes = self.ends - self.starts
        shifts = (self.ends - sizes.cumsum()).repeat(sizes)
        return np.arange(len(shifts)) + shifts

    def widened(self, start: int, end: int) -> tuple[int, int]:
        """A stretch, with the whole of each mention that it overlaps."""
        first, last = self.ends.searchsorted(start, "right"), self.starts.searchsorted(end) - 1
        if first > last:
            return start, end
        return min(start, int(self.starts[first])), max(end, int(self.ends[last]))

    def by_text(self, tokens: Tokens) -> Iterator[list[tuple[int, int, Kind]]]:
        """Each text's spans, in its own token numbers."""
        spans, cuts = list(self.spans()), self.starts.searchsorted(tokens.bounds).tolist()
        for offset, first, last in zip(tokens.bounds.tolist(), cuts, cuts[1:]):
            yield [(start - offset, end - offset, kind) for start, end, kind in spans[first:last]]


def form_of(category: str) -> str:
    """The form of a mention about which only the category is known."""
    return category if category in (NAME, PLACE) else SINGULAR


def locate(finder: MentionFinder, tokens: Tokens) -> Located:
    """Any finder's mentions. One with a `locate` method has a faster way in, with no Docs."""
    if fast_locate := getattr(finder, "locate", None):
        return fast_locate(tokens)
    docs, spans = tokens.docs(), []
    for offset, doc, mentions in zip(tokens.bounds[:-1].tolist(), docs, finder(docs), strict=True):
        for mention in mentions:
            span = doc.char_span(mention.start, mention.end, alignment_mode="expand")
            if not span:
                raise DebiasError(f"The mention finder gave {mention}, which covers no token.")
            kind = Kind(mention.category, mention.group, form_of(mention.category))
            spans.append((offset + span.start, offset + span.end, kind))
    return Located.of(spans)


def as_mentions(docs: Sequence[Doc], tokens: Tokens, located: Located) -> Iterator[list[Mention]]:
    for doc, spans in zip(docs, located.by_text(tokens)):
        found = [(doc[start:end], kind) for start, end, kind in spans]
        yield [
            Mention(
                span.start_char,
                span.end_char,
                span.text,
                kind.category,
                kind.group or span.text.lstrip("@").casefold(),
            )
            for span, kind in found
        ]
