"""The marker of pipelines stored in format 1, which judged each word alone by its vector.

They keep it, so that their scores stay as they were. Nothing new is built with it.
"""

from collections.abc import Collection, Mapping, Sequence
from enum import IntFlag, auto
from functools import cached_property
from itertools import groupby
from types import MappingProxyType
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ...attribution.marker import STEREOTYPE, TokenMarks
from ...attribution.sources import make_matcher
from ...attribution.table import CORRECT, ROLES, WordTable
from ...attribution.weakening import Weakener
from ...errors import check_format
from ...mentions.base import FORMS, NAME, Kind, Located, form_of
from ...mentions.categorizer import Categorizer
from ...models.tokens import Tokens, WordCache
from ...progress import logger
from ...shortcuts.hiding import Hider
from ...shortcuts.repairs import Repair

FORMAT = 1
CACHED_WORDS = 200_000
# A capitalised word with this name score is a surname when it follows a name. The bar is higher
# for a word that training saw, which would be in the name category if it were usually a name.
MIN_SURNAME = {True: 0.3, False: 0.15}
GROUPS = ("ethnicity", "nationality")


class Flag(IntFlag):
    BEFORE_PLACE = auto()
    BEFORE_GROUP = auto()
    BETWEEN = auto()
    SURNAME = auto()
    STARTS_PHRASE = auto()
    OVERRIDDEN = auto()


class VectorLexicon:
    """The part of a word table that prediction needs, and the rules for words outside it."""

    shortcuts: Collection[str] = ()
    hider: Hider | None = None
    repairs: Mapping[str, Sequence[Repair]] = MappingProxyType({})
    weakener: Weakener | None = None

    def __init__(self, stored: dict[str, Any], categorizer: Categorizer | None) -> None:
        check_format("lexicon", stored, FORMAT)
        self._stored = stored
        self.categorizer = categorizer
        self.names: list[str | None] = [None, *stored["names"]]
        self._corrected = np.array([name in stored["corrected"] for name in self.names])
        self._forms = np.array([FORMS.index(form_of(name or NAME)) for name in self.names])
        self._cache = WordCache(self._describe, CACHED_WORDS)

    def with_table(self, table: WordTable) -> "VectorLexicon":
        if phrases := [word for word in table.overrides if " " in word]:
            logger.warning(
                "A word table of release 0.1 takes decisions on single words, so those on %s have "
                "no effect. Fit again to use phrases.",
                phrases,
            )
        words = self._stored["words"] | {row.word: [row.category, row.role] for row in table.words}
        changes = {"words": words, "overrides": table.overrides}
        return VectorLexicon(self._stored | changes, self.categorizer)

    def __reduce__(self) -> tuple[Any, ...]:
        return VectorLexicon, (self._stored, self.categorizer)

    def to_dict(self) -> dict[str, Any]:
        return self._stored | {"categorizer": self.categorizer and self.categorizer.to_dict()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "VectorLexicon":
        check_format("lexicon", stored, FORMAT)
        categorizer = stored.pop("categorizer")
        return cls(stored, categorizer and Categorizer.from_dict(categorizer))

    def mark(
        self, tokens: Tokens, docs: Sequence[Doc] | None = None, located: object = None
    ) -> TokenMarks:
        categories, roles, flags = self._cache(tokens).T.copy()
        marks = TokenMarks(categories, roles, np.zeros_like(categories))
        for start, end, name in self._spans(tokens, flags, docs):
            span = np.arange(start, end)
            categories[span] = number = self.names.index(name)
            if self._corrected[number]:
                roles[span[flags[span] & Flag.OVERRIDDEN == 0]] = STEREOTYPE
        self._join(tokens, marks, flags)
        marks.forms[:] = self._forms[categories]
        return marks

    mark_corrected = mark

    def locate(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> Located:
        """Each run of tokens of one category. This format knows no groups."""
        categories = self.mark(tokens, docs).categories
        runs = groupby(range(len(categories)), lambda i: (tokens.owners[i], categories[i]))
        spans = [(list(run), str(self.names[number])) for (_, number), run in runs if number]
        return Located.of((at[0], at[-1] + 1, Kind(name, "", form_of(name))) for at, name in spans)

    def _describe(self, forms: list[str]) -> np.ndarray:
        """A row per word form: its category, role and flags."""
        known, overrides = self._stored["words"], self._stored["overrides"]
        guessed = [f for f in forms if f.lower() not in known or f[:1].isupper()]
        casings = ["capital here" if form.istitle() else "unknown" for form in guessed]
        lowered = [form.lower() for form in guessed]
        found = self.categorizer.guess(lowered, casings) if self.categorizer else []
        guesses = dict(zip(guessed, found))
        described = np.zeros((len(forms), 3), "int16")
        for row, form in zip(described, forms):
            word, guess = form.lower(), guesses.get(form)
            name, role = known.get(word, (guess and guess.category, None))
            number = self.names.index(name)
            flags = self._word_flags.get(word, 0)
            if guess and form.istitle() and not guess.offensive:
                flags |= Flag.SURNAME * (guess.name_score >= MIN_SURNAME[word in known])
            if word in overrides:
                flags = flags & Flag.STARTS_PHRASE | Flag.OVERRIDDEN
            corrected = overrides[word] == CORRECT if word in overrides else self._corrected[number]
            row[:] = number, ROLES.index(role) if role else STEREOTYPE * corrected, flags
        return described

    @cached_property
    def _word_flags(self) -> dict[str, int]:
        flags = {parts[0]: int(Flag.STARTS_PHRASE) for _, parts in self._stored["phrases"]}
        for kind, words in self._stored["joiners"].items():
            flags |= {word: flags.get(word, 0) | Flag[kind.upper()] for word in words}
        return flags

    def _spans(
        self, tokens: Tokens, flags: np.ndarray, docs: Sequence[Doc] | None
    ) -> list[tuple[int, int, str]]:
        """Matches of phrases and patterns, as positions in the batch."""
        strings = tokens.vocab.strings
        spans: list[tuple[Any, Any, str]] = []
        starts = np.flatnonzero(flags & Flag.STARTS_PHRASE.value)
        for start, limit in zip(starts, tokens.bounds[tokens.bounds.searchsorted(starts, "right")]):
            first = strings[int(tokens.orths[start])].lower()
            for name, parts in self._phrases[first]:
                orths = tokens.orths[start : min(start + len(parts), limit)].tolist()
                if [strings[orth].lower() for orth in orths] == parts:
                    spans.append((start, start + len(parts), name))
        if self._stored["patterns"]:
            matcher = make_matcher(tokens.vocab, self._stored["patterns"])
            for offset, doc in zip(tokens.bounds, docs or tokens.docs()):
                spans += [(offset + i, offset + j, strings[key]) for key, i, j in matcher(doc)]
        return spans

    @cached_property
    def _phrases(self) -> dict[str, list[tuple[str, list[str]]]]:
        by_first: dict[str, list[tuple[str, list[str]]]] = {}
        for name, parts in self._stored["phrases"]:
            by_first.setdefault(parts[0], []).append((name, list(parts)))
        return by_first

    def _join(self, tokens: Tokens, marks: TokenMarks, flags: np.ndarray) -> None:
        """Extend mentions over surnames, "New" in "New York", and the hyphen between two."""
        at = np.flatnonzero((flags > 0) & (marks.categories == 0))
        text = tokens.bounds.searchsorted(at, "right")
        before = np.where(at > tokens.bounds[text - 1], at - 1, at)
        after = np.where(at + 1 < tokens.bounds[text], at + 1, at)

        def adopt(flag: Flag, source: np.ndarray, allowed: np.ndarray) -> None:
            chosen = (flags[at] & flag.value > 0) & allowed
            marks.categories[at[chosen]] = marks.categories[source[chosen]]
            marks.roles[at[chosen & (marks.roles[source] == STEREOTYPE)]] = STEREOTYPE

        def among(positions: np.ndarray, *names: str) -> np.ndarray:
            return np.array([name in names for name in self.names])[marks.categories[positions]]

        adopt(Flag.SURNAME, before, among(before, "name"))
        adopt(Flag.BEFORE_PLACE, after, among(after, "place"))
        adopt(Flag.BEFORE_GROUP, after, among(after, *GROUPS))
        alike = (marks.roles[before] == STEREOTYPE) == (marks.roles[after] == STEREOTYPE)
        adopt(
            Flag.BETWEEN,
            after,
            (marks.categories[before] > 0) & (marks.categories[after] > 0) & alike,
        )
