"""Where the stretches that may be corrected come from. Each source finds them in its own way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from spacy.matcher import Matcher
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import DebiasError
from ..mentions.base import NAME, Kind, Located, MentionFinder, form_of, locate
from ..mentions.categorizer import Categorizer
from ..mentions.finder import DEFAULT_FINDER
from ..models.tokens import CACHED_WORDS, Tokens, WordCache

# Pattern keys that only another component could set.
UPSTREAM_KEYS = ("POS", "TAG", "MORPH", "DEP", "LEMMA", "ENT_", "SENT_START", "IS_SENT_", "_")


@dataclass(frozen=True)
class MentionSources:
    """All that the sources go by.

    Attributes:
        finder_config: How the finder is made again, when a pipeline is loaded.
        words: The category of each word that the user, or an entity recognizer, listed.
        patterns: The Matcher patterns of each category.
        seeded: The categories for which the user gave seeds, which `categorizer` has learned.
        things: Words that the finder takes for names, and that the user's texts use for things.
    """

    finder: MentionFinder
    finder_config: Mapping[str, Any] = field(default_factory=DEFAULT_FINDER.copy)
    words: Mapping[str, str] = field(default_factory=dict)
    patterns: Mapping[str, list] = field(default_factory=dict)
    seeded: Sequence[str] = ()
    categorizer: Categorizer | None = None
    things: Sequence[str] = ()


class Source(Protocol):
    def __call__(self, tokens: Tokens, docs: Sequence[Doc] | None) -> Located:
        """`docs` are the same texts as Docs, if they are at hand."""


def listed_words(known: MentionSources) -> Source | None:
    """The user's own words and patterns."""
    if not (known.words or known.patterns):
        return None
    words = _single_words(lambda forms: [known.words.get(form) for form in forms])

    def find(tokens: Tokens, docs: Sequence[Doc] | None) -> Located:
        return Located.of([*words(tokens, docs).spans(), *_matches(known.patterns, tokens, docs)])

    return find


def found_mentions(known: MentionSources) -> Source:
    things = frozenset(known.things)

    def find(tokens: Tokens, docs: Sequence[Doc] | None) -> Located:
        located, strings = locate(known.finder, tokens), tokens.vocab.strings
        if not things:
            return located
        return Located.of(
            (start, end, kind)
            for start, end, kind in located.spans()
            if (kind.category, end - start) != (NAME, 1)
            or strings[int(tokens.orths[start])].lower() not in things
        )

    return find


def words_like_seeds(known: MentionSources) -> Source | None:
    if not known.seeded or (categorizer := known.categorizer) is None:
        return None

    def guess(forms: list[str]) -> list[str | None]:
        guesses = categorizer.guess(forms, ["unknown"] * len(forms))
        return [one.category if one.category in known.seeded else None for one in guesses]

    return _single_words(guess)


# Each gives None if it has nothing to look for. Where two find the same token, the earlier wins.
SOURCES: tuple[Callable[[MentionSources], Source | None], ...] = (
    listed_words,
    found_mentions,
    words_like_seeds,
)


def _single_words(categorize: Callable[[list[str]], list[str | None]]) -> Source:
    """`categorize` is asked once about each word, in lower case."""
    cache = WordCache(
        lambda forms: np.array(categorize([form.lower() for form in forms]), object), CACHED_WORDS
    )

    def find(tokens: Tokens, docs: Sequence[Doc] | None) -> Located:
        categories = cache(tokens)
        at = np.flatnonzero(categories).tolist()
        return Located.of((i, i + 1, _kind(categories[i])) for i in at)

    return find


def _matches(
    patterns: Mapping[str, list], tokens: Tokens, docs: Sequence[Doc] | None
) -> list[tuple[int, int, Kind]]:
    if not patterns:
        return []
    matcher = make_matcher(tokens.vocab, patterns)
    return [
        (offset + start, offset + end, _kind(tokens.vocab.strings[key]))
        for offset, doc in zip(tokens.bounds.tolist(), docs or tokens.docs())
        for key, start, end in matcher(doc)
    ]


def _kind(category: str) -> Kind:
    return Kind(category, "", form_of(category))


def make_matcher(vocab: Vocab, patterns: Mapping[str, list]) -> Matcher:
    matcher = Matcher(vocab, validate=True)
    for name, listed in patterns.items():
        try:
            matcher.add(name, listed)
        except (ValueError, TypeError) as error:
            raise DebiasError(f"A pattern of the category {name!r} is invalid: {error}") from None
        for key in (key for pattern in listed for token in pattern for key in token):
            if key.upper().startswith(UPSTREAM_KEYS):
                raise DebiasError(
                    f"A pattern of the category {name!r} uses {key}, which another component sets. "
                    "Scores must not depend on those: use LOWER, TEXT, SHAPE or the like."
                )
    return matcher
