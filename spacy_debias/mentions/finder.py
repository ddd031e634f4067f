"""The finder that ships with the package: a lexicon, and rules for what context decides."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import srsly
from spacy import registry
from spacy.tokens import Doc
from spacy.util import get_lang_class

from ..errors import check_format
from ..models.tokens import CACHED_WORDS, Tokens, WordCache, batches_by_size
from . import glue, names, senses, statements
from . import traits as t
from .base import GLUED, NAME, PLACE, PLURAL, SINGULAR, Kind, Located, Mention, as_mentions
from .lexicon import OF_A_PERSON, Entry, GroupLexicon, load_lexicon
from .long_entries import long_entries

FORMAT = 2
DEFAULT_FINDER = {"@misc": "spacy_debias.LexiconFinder.v1"}
# Tokens that a rule may look at on either side of a word.
WINDOW = 12
LONGEST_NAME = 8
A_NAME = Kind(NAME, "", NAME)
# Numbers of kinds with a fixed meaning. The second is for "White" in "White House".
NOTHING, HIDDEN, NAMED = range(3)
NO_MENTIONS = Located.of([])


@registry.misc("spacy_debias.LexiconFinder.v1")
def make_lexicon_finder(lang: str | None = None) -> "LexiconFinder":
    """`lang` is the lexicon's language. By default it is that of the first Docs."""
    return LexiconFinder(lang)


class LexiconFinder:
    """Finds mentions with no training, and with no help from other components."""

    # It adds none to the built-in ones.
    categories: Sequence[str] = ()

    def __init__(self, lang: str | None = None) -> None:
        self._reader = _Reader(load_lexicon(lang)) if lang else None

    def lexicon(self, lang: str) -> GroupLexicon:
        """The lexicon in use, which is this language's unless one was chosen or loaded."""
        return self._read(lang).lexicon

    def _read(self, lang: str) -> "_Reader":
        if self._reader is None:
            self._reader = _Reader(load_lexicon(lang))
        return self._reader

    def __call__(self, docs: Iterable[Doc]) -> Iterator[list[Mention]]:
        for batch in batches_by_size(docs):
            tokens = Tokens.of(batch)
            finer, origins, located = self._search(tokens)
            yield from as_mentions(batch if origins is None else finer.docs(), finer, located)

    def locate(self, tokens: Tokens) -> Located:
        finer, origins, located = self._search(tokens)
        if origins is None:
            return located
        was_cut, spans = np.bincount(origins)[origins] > 1, []
        is_crowd = np.append(self._read(tokens.vocab.lang)(finer).bits & t.CROWD, 0)
        for start, end, kind in located.spans():
            # In "black people!!!They" the noun must be cut loose too, to be replaced with its word.
            if is_crowd[end] and was_cut[end] and finer.owners[end] == finer.owners[start]:
                end += 1
            kind = kind._replace(form=GLUED) if was_cut[start:end].any() else kind
            spans.append((int(origins[start]), int(origins[end - 1]) + 1, kind))
        return Located.of(spans)

    def _search(self, tokens: Tokens) -> tuple[Tokens, np.ndarray | None, Located]:
        """The tokens with glued ones cut, where each is from if any was, and their mentions."""
        if not len(tokens.array):
            return tokens, None, NO_MENTIONS
        reader, origins = self._read(tokens.vocab.lang), None
        words = reader(tokens)
        if words.present & t.GLUED:
            tokens, origins = glue.cut(tokens, words.bits & t.GLUED != 0)
            words = reader(tokens)
        phrases = list(long_entries(reader.lexicon, tokens, words.bits))
        if not (phrases or words.present & names.CUES or np.count_nonzero(words.kinds)):
            return tokens, origins, NO_MENTIONS
        return tokens, origins, _Search(reader, tokens, words).run(phrases)

    def to_bytes(self) -> bytes:
        """The lexicon is saved too, so that a later release's words change no stored pipeline."""
        lexicon = self._reader and self._reader.lexicon
        held = {"lang": lexicon.lang, "files": lexicon.stored} if lexicon else {}
        return srsly.msgpack_dumps({"format": FORMAT, **held})

    def from_bytes(self, data: bytes) -> "LexiconFinder":
        stored: Any = srsly.msgpack_loads(data)
        check_format("mention finder", stored, FORMAT)
        if "files" in stored:
            self._reader = _Reader(load_lexicon(stored["lang"], stored["files"]))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return LexiconFinder, (), self.to_bytes()

    def __setstate__(self, data: bytes) -> None:
        self.from_bytes(data)


class _Words(NamedTuple):
    """The `Traits` of each token, with the number of a kind for its entry.

    `present` has the bits that any token has. Most steps have nothing to do in most texts.
    """

    bits: np.ndarray
    kinds: np.ndarray
    needs: np.ndarray
    bars: np.ndarray
    bars_name: np.ndarray
    present: int


class _Reader:
    """Each word form's traits as a row of numbers, computed once."""

    def __init__(self, lexicon: GroupLexicon) -> None:
        self.lexicon = lexicon
        self.describer = t.Describer(lexicon, set(get_lang_class(lexicon.lang).Defaults.stop_words))
        listed = dict.fromkeys(entry.kind for entry in lexicon.entries.values() if entry.kind)
        self.kinds: list[Kind] = [A_NAME] * 3 + list(listed)
        self.numbers = {None: HIDDEN} | {kind: i for i, kind in enumerate(self.kinds)}
        self.is_group = np.array([kind.form in (SINGULAR, PLURAL) for kind in self.kinds])
        self.is_place = np.array([kind.form == PLACE for kind in self.kinds])
        self.is_age = np.array([kind.category == statements.AGE for kind in self.kinds])
        self.order = senses.Order(*(lexicon.settings.get(k, False) for k in senses.Order._fields))
        self._rows = WordCache(self._describe, CACHED_WORDS)

    def __call__(self, tokens: Tokens) -> _Words:
        bits, kinds, needs, bars, bars_name = self._rows(tokens).T.copy()
        return _Words(bits, kinds, needs, bars, bars_name, int(np.bitwise_or.reduce(bits)))

    def _describe(self, forms: list[str]) -> np.ndarray:
        rows = [
            (bits, self.numbers[entry.kind] if entry else NOTHING, *masks)
            for bits, entry, *masks in map(self.describer, forms)
        ]
        return np.array(rows, "int64").reshape(len(forms), len(t.Traits._fields))


class _Search:
    """One batch. `kinds` has a number per token, and `begins` says where a mention starts."""

    def __init__(self, reader: _Reader, tokens: Tokens, words: _Words) -> None:
        self.reader, self.tokens = reader, tokens
        self.bits, kinds, needs, bars, self.bars_name, self.present = words
        before, after = np.empty((2, len(kinds) + 1), "int64")
        before[1:], after[:-1] = self.bits, self.bits
        before[tokens.bounds], after[tokens.bounds] = t.SENTENCE_END, 0
        self.before, self.after = before[:-1], after[1:]
        self.kinds, self.begins = kinds, np.ones(len(kinds), bool)
        self.ambiguous = self.bits & t.AMBIGUOUS != 0
        at = (needs | bars).nonzero()[0]
        if not len(at):
            return
        left = self.before[at]
        refused = (left & bars[at] != 0) | ((needs[at] != 0) & (left & needs[at] == 0))
        kinds[at[refused]] = NOTHING

    def run(self, phrases: list[tuple[int, int, Entry]]) -> Located:
        for start, end, entry in phrases:
            self._claim(start, end, self.reader.numbers[entry.kind])
            self.ambiguous[end - 1] = entry.doubt == OF_A_PERSON
        if self.present & names.CUES:
            self._find_names()
        if not np.count_nonzero(self.kinds):
            return NO_MENTIONS
        self._settle_senses()
        self._leave_statements()
        if self.present & (t.HYPHEN | t.COMPASS):
            self._join()
        found = self.kinds > HIDDEN
        starts, ends = (found & self.begins).nonzero()[0], self._lasts(found) + 1
        return Located(starts, ends, [self.reader.kinds[i] for i in self.kinds[starts].tolist()])

    def _lasts(self, found: np.ndarray) -> np.ndarray:
        """The last token of each mention that these tokens make up."""
        is_last = found.copy()
        is_last[:-1] &= self.begins[1:]
        return is_last.nonzero()[0]

    def _claim(self, start: int, end: int, kind: int) -> None:
        self.kinds[start:end], self.ambiguous[start:end] = kind, False
        self.begins[start:end] = False
        self.begins[start] = True
        if end < len(self.begins):
            self.begins[end] = True

    def _find_names(self) -> None:
        at = names.name_tokens(self.bits, self.bars_name, self.before, self.after)
        if not len(at):
            return
        # An entry comes first, unless a title shows that "Mr White" is a name.
        titled = (self.before[at] & t.TITLE != 0) & self.ambiguous[at]
        at = at[(self.kinds[at] == NOTHING) | titled]
        first = at[self.before[at] & t.CAPITAL != 0] - 1
        first = first[names.is_first_name(self.bits[first], self.before[first])]
        if not self.reader.lexicon.settings.get("capital_nouns"):
            at = np.union1d(at, first[self.kinds[first] == NOTHING])
        self.kinds[at], self.ambiguous[at] = NAMED, False
        # Names side by side are one name.
        follows = (self.kinds[at - 1] == NAMED) & (self.before[at] != t.SENTENCE_END)
        self.begins[at[follows]] = False
        longer = at[self.after[at] & (t.CAPITAL | t.PARTICLE | t.HYPHEN) != 0]
        if not len(longer):
            return
        surname = names.could_be_surname(self.bits)
        if self.reader.lexicon.lang == "en":
            self._judge_ordinary_surnames(longer, surname)
        # After a first name, "Houston" is a surname.
        is_town = self.reader.is_place[self.kinds] & self.begins & np.roll(self.begins, -1)
        surname &= (self.kinds == NOTHING) | (self.kinds == NAMED) | self.ambiguous | is_town
        if self.reader.lexicon.settings.get("capital_nouns"):
            surname &= self.bits & t.ORDINARY == 0
        glued = self.tokens.array[:, 2] == 0
        for start, _, limit in self.tokens.with_limits(longer):
            stretch = slice(start, min(start + LONGEST_NAME, limit))
            size = names.name_end(*(part[stretch].tolist() for part in (self.bits, surname, glued)))
            rest = slice(start + 1, start + size)
            self.kinds[rest], self.ambiguous[rest], self.begins[rest] = NAMED, False, False
            if start + size < limit and self.kinds[start + size] != NAMED:
                self.begins[start + size] = True

    def _judge_ordinary_surnames(self, firsts: np.ndarray, surname: np.ndarray) -> None:
        """Set `surname` for the ordinary words that may be in the names that start at `firsts`."""
        near = np.unique((firsts[:, None] + np.arange(1, LONGEST_NAME)).clip(max=len(surname) - 1))
        capitalised = t.CAPITAL | t.ORDINARY
        also_surnames = self.reader.lexicon.words.get("also_surnames", ())
        for i in near[self.bits[near] & capitalised == capitalised].tolist():
            word = self.tokens.vocab.strings[int(self.tokens.orths[i])].lower()
            surname[i] = names.is_surname(
                word, int(self.bits[i]), int(self.after[i]), also_surnames
            )

    def _settle_senses(self) -> None:
        at = self.ambiguous.nonzero()[0]
        if not len(at):
            return
        sure = self.reader.is_group[self.kinds] & ~self.ambiguous
        # A name that is also a word is known to be one by now.
        bits = np.where(self.kinds == NAMED, t.NAME | t.LETTERS, self.bits & ~t.NAME)
        for i, start, shift, window, known in self._windows(at, bits, sure):
            whole = senses.age_phrase_start(window, start - shift)
            if senses.said_of_a_person(window, known, whole, i - shift, self.reader.order):
                self._claim(whole + shift, i + 1, self.kinds[i])
            else:
                self._release(start, i)

    def _leave_statements(self) -> None:
        if "complements" not in self.reader.lexicon.context:
            return
        found = self.kinds > NAMED
        at = self._lasts(found)
        telling = (self.bits[at] & t.EXCLAMATION != 0) | (self.after[at] & t.COMPLEMENT != 0)
        at = at[telling | self.reader.is_age[self.kinds[at]]]
        for i, start, shift, window, named in self._windows(at, self.bits, found):
            kind = self.reader.kinds[self.kinds[i]]
            if statements.is_the_statement(window, named, start - shift, i - shift, kind):
                self._release(start, i)

    def _windows(
        self, at: np.ndarray, bits: np.ndarray, flags: np.ndarray
    ) -> Iterator[tuple[int, int, int, list[int], list[bool]]]:
        """Each position, where its mention starts, and the offset and values of those around it."""
        for i, first, limit in self.tokens.with_limits(at):
            start = i
            while not self.begins[start]:
                start -= 1
            first, limit = max(first, min(start, i - WINDOW)), min(limit, i + WINDOW)
            # An empty token at each end saves the rules from checking bounds.
            padded = [0, *bits[first:limit].tolist(), 0]
            yield i, start, first - 1, padded, [False, *flags[first:limit].tolist(), False]

    def _release(self, start: int, last: int) -> None:
        self.kinds[start : last + 1], self.begins[start : last + 1] = NOTHING, True

    def _join(self) -> None:
        """Make one mention of "Somali-Hungarian", and of "northern Iraq"."""
        reader, kinds, bits = self.reader, self.kinds, self.bits
        at = np.flatnonzero((bits & (t.HYPHEN | t.COMPASS) != 0) & (self.after != 0))
        at = at[(kinds[at] == NOTHING) & (kinds[at + 1] != NOTHING)]
        if not len(at):
            return
        left, right = kinds[at - 1], kinds[at + 1]
        inside = (self.before[at] != t.SENTENCE_END) & (self.tokens.array[at, 2] == 0)
        between = at[
            (bits[at] & t.HYPHEN != 0) & inside & reader.is_group[left] & reader.is_group[right]
        ]
        kinds[between] = kinds[between - 1]
        self.begins[between] = self.begins[between + 1] = False
        self._join_proper_nouns(at[(bits[at] & t.HYPHEN != 0) & inside])
        compass = at[(bits[at] & t.COMPASS != 0) & reader.is_place[right]]
        kinds[compass] = kinds[compass + 1]
        self.begins[compass + 1] = False

    def _join_proper_nouns(self, hyphens: np.ndarray) -> None:
        """Half of "Franco-German" or of "Chappelle-Nadal" would be no word."""
        kinds, is_group = self.kinds, self.reader.is_group
        for i in hyphens[self.tokens.array[hyphens - 1, 2] == 0].tolist():
            left, right = kinds[i - 1], kinds[i + 1]
            unknown = left == NOTHING and self.bits[i - 1] & t.UNKNOWN
            if not kinds[i] and (unknown or left == NAMED) and (right == NAMED or is_group[right]):
                start = i - 1
                while not self.begins[start]:
                    start -= 1
                kinds[start : i + 1], self.begins[i : i + 2] = right, False
