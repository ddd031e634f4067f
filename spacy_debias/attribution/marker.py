"""Says which stretches of a text are corrected, with no help from other components."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from spacy import registry
from spacy.tokens import Doc

from ..errors import DebiasError, check_format
from ..mentions.base import FORMS, NAME, HasState, Kind, Located
from ..mentions.categorizer import Categorizer
from ..mentions.phrases import PhraseFinder
from ..mentions.seeds import category_names
from ..models.tokens import CACHED_WORDS, Tokens, WordCache
from ..shortcuts.hiding import Hider
from ..shortcuts.repairs import Repair
from .sources import SOURCES, MentionSources
from .table import CORRECT, KEEP, ROLES, WordTable
from .weakening import Weakener

FORMAT = 4
FORM_NUMBERS = {form: number for number, form in enumerate(FORMS)}
# A word that the user chose is no mention of a group, so it is hidden as a name is.
OUTSIDE_MENTIONS = np.array([FORM_NUMBERS[NAME]], "int8")
IRRELEVANT, NORMAL, STEREOTYPE = map(ROLES.index, ("irrelevant", "normal", "stereotype"))


class TokenMarks(NamedTuple):
    """Per token: an index into the marker's `names` (0 for no category), into ROLES and FORMS.

    Those three are about mentions. `shortcuts` are the tokens in one, and `hidden` those that a
    model does not read for that reason. Both are None if the marker knows no shortcut.
    """

    categories: np.ndarray
    roles: np.ndarray
    forms: np.ndarray
    shortcuts: np.ndarray | None = None
    hidden: np.ndarray | None = None

    @property
    def shown_roles(self) -> np.ndarray:
        """A user sees a shortcut as a stereotype too."""
        return self.roles if self.hidden is None else np.where(self.hidden, STEREOTYPE, self.roles)


class AnyMarker(Protocol):
    """A `Marker`, or the one that a pipeline of an earlier release brings with it.

    `docs` are the same texts as `tokens`, if they are at hand as Docs. Only patterns need them.
    """

    names: list[str | None]
    # The spellings of the shortcuts that are removed.
    shortcuts: Collection[str]
    # It finds them, and is None if there are none.
    hider: Hider | None
    # The edits that are made to a text before it is marked, by the name of their leak.
    repairs: Mapping[str, Sequence[Repair]]
    # It is None if no word is known to have support.
    weakener: Weakener | None

    def locate(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> Located:
        """Every stretch that has a category, whether it is corrected or not."""

    def mark(
        self, tokens: Tokens, docs: Sequence[Doc] | None = None, located: Located | None = None
    ) -> TokenMarks: ...

    def mark_corrected(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> TokenMarks:
        """A quicker `mark`, in which a normal word may pass for an irrelevant one."""

    def with_table(self, table: WordTable) -> "AnyMarker":
        """A marker that follows this table's decisions."""

    def to_dict(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Decisions:
    """The part of a word table that marking needs.

    Attributes:
        names: Every category.
        corrected: The categories whose mentions are corrected.
        roles: The index into ROLES of each word that has one, outside a mention.
        overrides: The user's decision on a token, which comes before its category.
        phrases: The same for several tokens in a row.
        shortcuts: The spellings of those that are removed.
        dropped: The categories of mentions that go with them. If a brand that passes for a name
            went alone, names would no longer score alike.
        supported: The words that count in full when the others are weakened, as `spared` ones do.
        repairs: The edits of each leak that is removed, as mappings of a Repair's fields.
    """

    names: Sequence[str]
    corrected: Sequence[str]
    roles: Mapping[str, int] = field(default_factory=dict)
    overrides: Mapping[str, str] = field(default_factory=dict)
    phrases: Mapping[str, str] = field(default_factory=dict)
    shortcuts: Sequence[str] = ()
    dropped: Sequence[str] = ()
    supported: Sequence[str] = ()
    spared: Sequence[str] = ()
    repairs: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)

    @classmethod
    def of(cls, table: WordTable) -> "Decisions":
        # A leak's row has a description, which is no word to look for.
        leaks = {shortcut.text for shortcut in table.shortcuts if shortcut.repairs}
        overrides = {
            word: decision for word, decision in table.overrides.items() if word not in leaks
        }
        roles = {row.word: NORMAL for row in table.words if row.importance > 0}
        if not table.by_category:
            chosen = {row.word for row in table.words if row.decision == CORRECT} - leaks
            roles |= dict.fromkeys(sorted(chosen), STEREOTYPE)
        roles |= {word: STEREOTYPE for word, decision in overrides.items() if decision == CORRECT}
        names = [category.name for category in table.categories]
        supported = table.shortcut_search.supported_words if table.shortcut_search else ()
        kept = [row.word for row in table.words if row.category and row.decision != CORRECT]
        kept += [
            part
            for text, decision in overrides.items()
            if decision == KEEP
            for part in text.split()
        ]
        return cls(
            names,
            table.corrected_categories,
            roles,
            # Only a tokenizer can tell a word from a phrase, so each override is looked for as
            # both.
            overrides,
            overrides,
            [spelling for shortcut in table.removed for spelling in shortcut.spellings],
            sorted({shortcut.category for shortcut in table.removed if shortcut.category}),
            supported,
            kept if supported else (),
            {leak.text: list(map(vars, leak.repairs)) for leak in table.removed if leak.repairs},
        )


class Marker:
    """Asks each source for its stretches, and applies the decisions to them."""

    def __init__(self, knowledge: MentionSources, decisions: Decisions) -> None:
        self.knowledge, self.decisions = knowledge, decisions
        self.names: list[str | None] = [None, *decisions.names]
        # A category that a later release added is not corrected by a stored marker.
        self._numbers: dict[str | None, int] = dict.fromkeys(category_names({}), 0)
        self._numbers |= {name: number for number, name in enumerate(self.names)}
        self._corrected = np.array([name in decisions.corrected for name in self.names])
        self._sources = [source for make in SOURCES if (source := make(knowledge))]
        self._phrases = PhraseFinder(decisions.phrases) if decisions.phrases else None
        self._words = WordCache(self._describe, CACHED_WORDS)
        self._decides_words = bool(decisions.overrides) or STEREOTYPE in decisions.roles.values()
        self.shortcuts: Collection[str] = frozenset(decisions.shortcuts)
        self.hider = Hider(self.shortcuts) if self.shortcuts else None
        self.repairs: Mapping[str, Sequence[Repair]] = {
            name: [Repair(**fields) for fields in repairs]
            for name, repairs in decisions.repairs.items()
        }
        self._dropped = np.array([name in decisions.dropped for name in self.names])
        self.weakener = (
            Weakener(decisions.supported, decisions.spared) if decisions.supported else None
        )

    @property
    def marks_anything(self) -> bool:
        return bool(self.decisions.corrected or self.shortcuts or self._decides_words)

    def with_table(self, table: WordTable) -> "Marker":
        return Marker(self.knowledge, Decisions.of(table))

    def locate(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> Located:
        located, *others = (source(tokens, docs) for source in self._sources)
        for later in others:
            taken = np.zeros(len(tokens.array), bool)
            taken[located.covered()] = True
            free = [span for span in later.spans() if not taken[span[0] : span[1]].any()]
            located = Located.of([*located.spans(), *free])
        return located

    def mark(
        self, tokens: Tokens, docs: Sequence[Doc] | None = None, located: Located | None = None
    ) -> TokenMarks:
        return self._marks(tokens, located or self.locate(tokens, docs), self._words(tokens))

    def mark_corrected(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> TokenMarks:
        if self._decides_words:
            return self.mark(tokens, docs)
        undecided = np.zeros((len(tokens.array), 3), "int16")
        return self._marks(tokens, self.locate(tokens, docs), undecided)

    def _marks(self, tokens: Tokens, located: Located, words: np.ndarray) -> TokenMarks:
        """`words` has a row of `_describe` for each token."""
        word_roles, overridden, is_kept = words.T
        categories, roles = np.zeros(len(word_roles), "int16"), word_roles.copy()
        forms = OUTSIDE_MENTIONS.repeat(len(word_roles))
        if located.kinds:
            at, sizes = located.covered(), located.ends - located.starts
            numbers, mention_forms = np.array(list(map(self._numbers_of, located.kinds))).T
            categories[at], forms[at] = numbers.repeat(sizes), mention_forms.repeat(sizes)
            roles[at[self._corrected[categories[at]] & (overridden[at] == 0)]] = STEREOTYPE
        for start, end, phrase in self._phrases(tokens) if self._phrases else ():
            if self.decisions.phrases[phrase] == CORRECT:
                roles[start:end] = STEREOTYPE
            else:
                # Half a mention would be read as nonsense, so one that the phrase touches stays.
                kept = slice(*located.widened(start, end))
                roles[kept] = np.where(word_roles[kept] == IRRELEVANT, IRRELEVANT, NORMAL)
                is_kept[start:end] = True
        if self.hider is None:
            return TokenMarks(categories, roles, forms)
        shortcuts = self.hider(tokens) & (is_kept == 0)
        hidden = shortcuts | (self._dropped[categories] & (roles == STEREOTYPE))
        return TokenMarks(categories, roles, forms, shortcuts, hidden)

    def _numbers_of(self, kind: Kind) -> tuple[int, int]:
        if kind.category not in self._numbers:
            raise DebiasError(
                f"The mention finder gave the category {kind.category!r}, which is not among "
                f"{self.names[1:]}. List it in the finder's `categories` attribute."
            )
        return self._numbers[kind.category], FORM_NUMBERS[kind.form]

    def _describe(self, forms: list[str]) -> np.ndarray:
        """Each form's role outside a mention, whether the user decided on it, and to keep it."""
        roles, overrides = self.decisions.roles, self.decisions.overrides
        rows = [
            (roles.get(word, IRRELEVANT), word in overrides, overrides.get(word) == KEEP)
            for word in map(str.lower, forms)
        ]
        return np.array(rows, "int16").reshape(-1, 3)

    def __reduce__(self) -> tuple[Any, ...]:
        return Marker, (self.knowledge, self.decisions)

    def to_dict(self) -> dict[str, Any]:
        known, finder = self.knowledge, self.knowledge.finder
        return {
            "format": FORMAT,
            **vars(self.decisions),
            "words": known.words,
            "patterns": known.patterns,
            "seeded": known.seeded,
            "categorizer": known.categorizer and known.categorizer.to_dict(),
            "things": known.things,
            "finder": known.finder_config,
            "finder_state": finder.to_bytes() if isinstance(finder, HasState) else None,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Marker":
        check_format("marker", stored, FORMAT)
        finder = registry.resolve({"finder": stored["finder"]})["finder"]
        if stored["finder_state"] is not None:
            finder.from_bytes(stored["finder_state"])
        categorizer = stored["categorizer"] and Categorizer.from_dict(stored["categorizer"])
        listed = stored["words"], stored["patterns"], stored["seeded"]
        decisions = Decisions(**{name: stored[name] for name in Decisions.__dataclass_fields__})
        return cls(
            MentionSources(finder, stored["finder"], *listed, categorizer, stored["things"]),
            decisions,
        )
