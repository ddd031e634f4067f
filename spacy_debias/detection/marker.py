"""Gives every token of any text a category and a role, with no help from other components."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy import registry
from spacy.matcher import Matcher
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import DebiasError, check_format
from ..mentions.base import FORMS, NAME, HasState, Kind, Located, MentionFinder, form_of, locate
from ..mentions.categorizer import Categorizer
from ..models.tokens import Tokens, WordCache
from .policy import Policy
from .table import CORRECT, ROLES, WordTable

FORMAT = 2
NORMAL, STEREOTYPE = ROLES.index("normal"), ROLES.index("stereotype")
CACHED_WORDS = 200_000
# Pattern keys that only another component could set.
UPSTREAM_KEYS = ("POS", "TAG", "MORPH", "DEP", "LEMMA", "ENT_", "SENT_START", "IS_SENT_", "_")


class TokenMarks(NamedTuple):
    """Per token: an index into the marker's `names` (0 for no category), into ROLES and into FORMS.

    Markers of format 1 give no forms.
    """

    categories: np.ndarray
    roles: np.ndarray
    forms: np.ndarray | None = None


class Marker:
    """A mention finder, with the user's own words and the decisions of a word table."""

    def __init__(
        self, stored: dict[str, Any], finder: MentionFinder, categorizer: Categorizer | None
    ) -> None:
        self._stored, self.finder, self.categorizer = stored, finder, categorizer
        self.names: list[str | None] = [None, *stored["names"]]
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self._corrected = np.array([name in stored["corrected"] for name in self.names])
        self._cache = WordCache(self._describe, CACHED_WORDS)

    @classmethod
    def build(
        cls,
        table: WordTable,
        policy: Policy,
        finder: MentionFinder,
        finder_config: dict[str, Any],
        categorizer: Categorizer | None,
        split: Callable[[str], Doc],
        entity_words: dict[str, str],
    ) -> "Marker":
        """`split` is the pipeline's tokenizer, for the user's words that are several tokens."""
        words, patterns = dict(entity_words), policy.listed("patterns")
        for name, texts in policy.listed("words").items():
            for parts in ([token.lower_ for token in split(text)] for text in texts):
                if len(parts) == 1:
                    words[parts[0]] = name
                else:
                    patterns[name] = [*patterns.get(name, ()), [{"LOWER": p} for p in parts]]
        stored = {
            "format": FORMAT,
            "names": [category.name for category in table.categories],
            "words": words,
            "patterns": patterns,
            "seeded": list(policy.listed("seeds")),
            "finder": finder_config,
        }
        return cls(stored | _decisions(table), finder, categorizer if stored["seeded"] else None)

    def with_table(self, table: WordTable) -> "Marker":
        return Marker(self._stored | _decisions(table), self.finder, self.categorizer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Marker, (self._stored, self.finder, self.categorizer)

    def to_dict(self) -> dict[str, Any]:
        return self._stored | {
            "categorizer": self.categorizer and self.categorizer.to_dict(),
            "finder_state": self.finder.to_bytes() if isinstance(self.finder, HasState) else None,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Marker":
        check_format("lexicon", stored, FORMAT)
        categorizer, state = stored.pop("categorizer"), stored.pop("finder_state")
        finder = registry.resolve({"finder": stored["finder"]})["finder"]
        if state is not None:
            finder.from_bytes(state)
        return cls(stored, finder, categorizer and Categorizer.from_dict(categorizer))

    def locate(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> Located:
        """`docs` are the same texts as Docs, if they are at hand. Only patterns need them."""
        found = locate(self.finder, tokens)
        if not (self._stored["words"] or self._stored["patterns"] or self.categorizer):
            return found
        _, listed, guessed, _ = self._cache(tokens).T
        own = Located.of([*self._words(listed), *self._matches(tokens, docs)])
        # The user's words and patterns come before the finder, and guesses from seeds after it.
        for later in (found, Located.of(self._words(guessed))):
            taken = np.zeros(len(listed), bool)
            taken[own.covered()] = True
            free = [span for span in later.spans() if not taken[span[0] : span[1]].any()]
            own = Located.of([*own.spans(), *free])
        return own

    def mark(
        self, tokens: Tokens, docs: Sequence[Doc] | None = None, located: Located | None = None
    ) -> TokenMarks:
        located = located or self.locate(tokens, docs)
        roles, _, _, overridden = self._cache(tokens).T
        at, sizes = located.covered(), located.ends - located.starts
        categories = np.zeros(len(roles), "int16")
        # A word that the user chose is no mention of a group, so it is hidden as a name is.
        forms = np.full(len(roles), FORMS.index(NAME), "int8")
        try:
            categories[at] = np.repeat([self._numbers[k.category] for k in located.kinds], sizes)
        except KeyError as error:
            raise DebiasError(
                f"The mention finder gave the category {error}, which is not among "
                f"{self.names[1:]}. List it in the finder's `categories` attribute."
            ) from None
        forms[at] = np.repeat([FORMS.index(kind.form) for kind in located.kinds], sizes)
        roles = roles.copy()
        roles[at[self._corrected[categories[at]] & (overridden[at] == 0)]] = STEREOTYPE
        return TokenMarks(categories, roles, forms)

    def _words(self, numbers: np.ndarray) -> list[tuple[int, int, Kind]]:
        at = np.flatnonzero(numbers).tolist()
        return [(i, i + 1, _kind(str(self.names[numbers[i]]))) for i in at]

    def _matches(self, tokens: Tokens, docs: Sequence[Doc] | None) -> list[tuple[int, int, Kind]]:
        if not self._stored["patterns"]:
            return []
        matcher = make_matcher(tokens.vocab, self._stored["patterns"])
        return [
            (offset + start, offset + end, _kind(tokens.vocab.strings[key]))
            for offset, doc in zip(tokens.bounds.tolist(), docs or tokens.docs())
            for key, start, end in matcher(doc)
        ]

    def _describe(self, forms: list[str]) -> np.ndarray:
        """Each form's role outside a mention, listed and guessed category, and any override."""
        stored, words = self._stored, [form.lower() for form in forms]
        guessed: list[str | None] = [None] * len(words)
        if self.categorizer:
            guesses = self.categorizer.guess(words, ["unknown"] * len(words))
            guessed = [g.category if g.category in stored["seeded"] else None for g in guesses]
        rows = [
            (
                stored["roles"].get(word, 0),
                self._numbers[stored["words"].get(word)],
                self._numbers[guess],
                word in stored["overrides"],
            )
            for word, guess in zip(words, guessed)
        ]
        return np.array(rows, "int16").reshape(-1, 4)


def _kind(category: str) -> Kind:
    return Kind(category, "", form_of(category))


def _decisions(table: WordTable) -> dict[str, Any]:
    """A word in a category is corrected where it is a mention, and any other word everywhere."""
    roles = {row.word: NORMAL for row in table.words if row.importance > 0}
    if table.selection != "evidence":
        roles |= {row.word: STEREOTYPE for row in table.words if row.decision == CORRECT}
    roles |= {word: STEREOTYPE for word, decision in table.overrides.items() if decision == CORRECT}
    return {"corrected": table.corrected_categories, "roles": roles, "overrides": table.overrides}


def make_matcher(vocab: Vocab, patterns: dict[str, list]) -> Matcher:
    matcher = Matcher(vocab, validate=True)
    for name, own in patterns.items():
        try:
            matcher.add(name, own)
        except (ValueError, TypeError) as error:
            raise DebiasError(f"A pattern of the category {name!r} is invalid: {error}") from None
        for key in (key for pattern in own for token in pattern for key in token):
            if key.upper().startswith(UPSTREAM_KEYS):
                raise DebiasError(
                    f"A pattern of the category {name!r} uses {key}, which another component sets. "
                    "Scores must not depend on those: use LOWER, TEXT, SHAPE or the like."
                )
    return matcher
