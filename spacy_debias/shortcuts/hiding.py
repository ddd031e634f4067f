"""Finds given shortcuts in texts, also inside a token, as "rutgers" is in "mail.rutgers.edu"."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import regex

from ..models.offsets import JoinedText
from ..models.tokens import CACHED_WORDS, Tokenize, Tokens, WordCache
from ..privacy import PLACEHOLDERS

WORD_PAIR, FIRST_PIECE = regex.compile(r"\w\w"), regex.compile(r"\w+|.")
CHUNK, CHUNK_BEFORE = regex.compile(r"\S{0,50}"), regex.compile(r"(?r)\S{0,50}")
PLACEHOLDER = regex.compile(f"({'|'.join(PLACEHOLDERS)})")


@lru_cache(maxsize=1024)
def _pattern(spelling: str) -> regex.Pattern:
    """Any white space matches a space, and any address or long number its placeholder."""
    parts = (
        PLACEHOLDERS.get(part) or r"\s+".join(map(regex.escape, part.split(" ")))
        for part in PLACEHOLDER.split(spelling)
    )
    return regex.compile("".join(parts), regex.IGNORECASE | regex.FULLCASE)


def _may_start_match(
    prefixes: frozenset[str], first_pieces: regex.Pattern, forms: list[str]
) -> np.ndarray:
    lowered = map(str.lower, forms)
    return np.array([form in prefixes or bool(first_pieces.search(form)) for form in lowered], bool)


class _Matches(NamedTuple):
    """The numbers of the texts that were searched, those texts, and the matches in them."""

    texts: np.ndarray
    joined: JoinedText
    spans: list[tuple[int, int]]

    def covered(self, tokens: Tokens) -> np.ndarray:
        found = np.zeros(len(tokens.array), bool)
        found[tokens.positions_of(self.texts)] = self.joined.overlapping(self.spans)
        return found


class Hider:
    """Matches `spellings`: words and phrases in lower case, with single spaces.

    A match must start and end at a word boundary or a token boundary. The second is for "n't", and
    for languages that are written without spaces.
    """

    def __init__(self, spellings: Iterable[str]) -> None:
        spellings = sorted(set(spellings))
        self._patterns = list(map(_pattern, spellings))
        prefixes = frozenset(s[:end] for s in spellings for end in range(1, len(s) + 1))
        first_pieces = [
            r"[@\d]" if PLACEHOLDER.match(s) else regex.escape(FIRST_PIECE.findall(s)[0])
            for s in spellings
        ]
        # Most texts have no token that could start a match, and are never searched.
        screen = partial(_may_start_match, prefixes, regex.compile("|".join(first_pieces)))
        self._may_start_match = WordCache(screen, CACHED_WORDS)

    def __call__(self, tokens: Tokens) -> np.ndarray:
        """(tokens,) booleans: whether each token is in a shortcut, or has one inside it."""
        matches = self._search(tokens)
        return np.zeros(len(tokens.array), bool) if matches is None else matches.covered(tokens)

    def split(self, tokens: Tokens) -> tuple[Tokens, np.ndarray, np.ndarray]:
        """Cut tokens where a shortcut starts or ends inside them.

        Returns the same texts in those finer tokens and, for each finer token, the index of the
        token that it came from and whether it is in a shortcut.
        """
        if (matches := self._search(tokens)) is None:
            return tokens, np.arange(len(tokens.array)), np.zeros(len(tokens.array), bool)
        texts, joined, spans = matches
        (text, starts, ends), positions = joined, tokens.positions_of(texts)
        cuts, pieces = np.unique(np.array(spans, "int64")), {}
        firsts, lasts = cuts.searchsorted(starts, "right"), cuts.searchsorted(ends)
        for i in np.flatnonzero(firsts < lasts).tolist():
            edges = [starts[i], *cuts[firsts[i] : lasts[i]], ends[i]]
            pieces[int(positions[i])] = [text[a:b] for a, b in pairwise(edges)]
        finer, origins = tokens.expanded(pieces, spaced=False)
        # The pieces spell the same text, so the matches hold for them too.
        if pieces:
            matches = matches._replace(joined=JoinedText.of(finer.take(texts)))
        return finer, origins, matches.covered(finer)

    def _search(self, tokens: Tokens) -> _Matches | None:
        if not (self._patterns and (candidates := self._may_start_match(tokens)).any()):
            return None
        texts = np.unique(tokens.owners[candidates])
        text, starts, ends = joined = JoinedText.of(tokens.take(texts))

        token_starts, token_ends = set(starts.tolist()), set(ends.tolist())

        def is_boundary(at: int, token_edges: set[int]) -> bool:
            return at in token_edges or not (at and WORD_PAIR.match(text, at - 1))

        spans = []
        for pattern in self._patterns:
            for start, end in (match.span() for match in pattern.finditer(text)):
                if is_boundary(start, token_starts) and is_boundary(end, token_ends):
                    # The blank line above a signature counts as a part of it.
                    before = max(int(starts.searchsorted(start)) - 1, 0)
                    is_blank = text[starts[before] : start].isspace()
                    spans.append((int(starts[before]) if is_blank else start, end))
        return _Matches(texts, joined, spans)


def spans_in(spellings: Sequence[str], text: str, tokenize: Tokenize) -> list[tuple[int, int]]:
    """The (start, end) offsets of what a Hider finds, in a text that is not tokenized.

    Only a word that a match starts or ends inside of is split, which is seldom.
    """

    def is_boundary(at: int) -> bool:
        if not (at and WORD_PAIR.match(text, at - 1)):
            return True
        start, end = at - len(CHUNK_BEFORE.match(text, 0, at)[0]), CHUNK.match(text, at).end()
        word = tokenize([text[start:end]])
        return at - start in accumulate(
            len(word.vocab.strings[orth]) for orth in word.orths.tolist()
        )

    spans = (match.span() for spelling in spellings for match in _pattern(spelling).finditer(text))
    return sorted(span for span in spans if all(map(is_boundary, span)))
