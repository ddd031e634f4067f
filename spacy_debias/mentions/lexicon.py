"""Reads one language's files in `data/` into entries and word lists."""

import gzip
import json
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple

import regex
from anyascii import anyascii

from .base import ABSTRACT, GROUP_FORMS, PLACE, PLURAL, PRONOUN, SINGULAR, Kind

LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "zh", "nl", "pl", "ar", "hi")
# What an entry's first character demands: that it describes a person, that a person has it, a
# capital, or all capitals.
OF_A_PERSON, HAD_BY_A_PERSON, CAPITALISED, ALL_CAPITALS = DOUBTS = "?~^!"
# Places from the generated lists, whose names may be ordinary words or first names too.
COUNTRY, TOWN, TOWN_OR_NAME = "country", "town", "town or name"
# Without their accents, shorter words too often turn into other words.
MIN_UNACCENTED = 5
# So do shorter ones with a preposition of one letter joined to them.
MIN_AFTER_CLITIC = 4
NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
# Arabic joins "and", "the" and several prepositions to the next word.
ARABIC_ARTICLE = regex.compile(r"^[وف]?(?:[بكملع]?ال|لل)(?=..)")
# Marks that writers of Arabic and Hindi mostly leave out, and letters that they use for each other.
OPTIONAL_MARKS = regex.compile(r"[\u064b-\u0652\u0640\u093c]")
SAME_LETTERS = str.maketrans("أإآىة\u0901", "ااايه\u0902")


class Entry(NamedTuple):
    """`kind` is None for a fixed expression that hides a listed word, such as "White House"."""

    kind: Kind | None
    doubt: str = ""


def key_of(text: str) -> str:
    """One key for a phrase however it is spaced, hyphenated, capitalised or tokenized."""
    lower = text.lower()
    return lower if lower.isascii() and lower.isalnum() else "".join(_words_of(lower))


def _words_of(lower: str) -> list[str]:
    plain = OPTIONAL_MARKS.sub("", unicodedata.normalize("NFC", lower))
    return [ARABIC_ARTICLE.sub("", w).translate(SAME_LETTERS) for w in NOT_LETTERS.split(plain)]


def name_key(text: str) -> str:
    """Names are listed in plain Latin letters."""
    return key_of(text if text.isascii() else anyascii(text))


@cache
def shipped_files(lang: str) -> dict[str, bytes]:
    """The files for a language. One with no lexicon gets the names, and places in English."""
    names = {"lists": "en.json.gz", "names": "names.json.gz"}
    if lang in LANGUAGES:
        names |= {"lists": f"{lang}.json.gz", "entries": f"{lang}.toml", "peoples": "peoples.tsv"}
    return {k: files(__package__).joinpath("data", name).read_bytes() for k, name in names.items()}


@cache
def shipped_settings(lang: str) -> dict[str, Any]:
    """The model-labelled file of a language, which is empty if it has none."""
    return tomllib.loads(shipped_files(lang).get("entries", b"").decode())


def load_lexicon(lang: str, stored: Mapping[str, bytes] | None = None) -> "GroupLexicon":
    return _load(lang, tuple(sorted((stored or shipped_files(lang)).items())))


@lru_cache(maxsize=8)
def _load(lang: str, stored: tuple[tuple[str, bytes], ...]) -> "GroupLexicon":
    return GroupLexicon(lang, dict(stored))


def _items(listed: str) -> list[str]:
    return [item.strip() for item in listed.split(",") if item.strip()]


def unpack_lists(data: bytes) -> dict[str, list[str]]:
    return {name: lines.split("\n") for name, lines in json.loads(gzip.decompress(data)).items()}


class GroupLexicon:
    """`entries` are by key. `beginnings` and `later_words` are the keys of parts of phrases."""

    def __init__(self, lang: str, stored: dict[str, bytes]) -> None:
        self.lang, self.stored = lang, stored
        self.settings: dict[str, Any] = tomllib.loads(stored.get("entries", b"").decode())
        self.spaces: bool = self.settings.get("spaces", True)
        # A lexicon that was stored before a rule existed borrows the words that the rule needs.
        context = self.settings and shipped_settings(lang)["context"] | self.settings["context"]
        self.context = {name: set(words.split()) for name, words in context.items()}
        lists = unpack_lists(stored["lists"])
        self.words = {name: set(words) for name, words in lists.items()}
        self.names = {tier: set(names) for tier, names in unpack_lists(stored["names"]).items()}
        self.entries: dict[str, Entry] = {}
        self.beginnings: set[str] = set()
        self.later_words: set[str] = set()
        # Earlier entries win a key: a word as it is written comes before an inflection of another.
        written = list(self._written(lists))
        for text, entry in written:
            self._add(text, entry)
        for text, entry in written:
            if entry.kind and entry.kind.form in GROUP_FORMS:
                for inflected in self._inflections(text):
                    self._add(inflected, entry)
        for clitic, (text, entry) in product(sorted(self.context.get("clitics", ())), written):
            if entry.kind and len(text) >= MIN_AFTER_CLITIC:
                for form in (text, *self._inflections(text)):
                    self._add(clitic + form, entry)
        for name, doubt in (("towns", TOWN), ("regions", TOWN), ("regions_or_names", TOWN_OR_NAME)):
            for town in lists.get(name, ()):
                self._add(town, Entry(Kind(PLACE, town, PLACE), doubt))

    def _written(self, lists: dict[str, list[str]]) -> Iterator[tuple[str, Entry]]:
        settings = self.settings
        for text in _items(settings.get("context", {}).get("not_mentions", "")):
            yield text, Entry(None)
        for word, (group, _) in settings.get("pronouns", {}).items():
            yield word, Entry(Kind("gender", group, PRONOUN))
        for category, groups in settings.get("groups", {}).items():
            for group, listed in groups.items():
                yield from _expand(listed, category, group)
        for thing in settings.get("things", ()):
            kind = Kind(thing["category"], thing["group"], ABSTRACT)
            for doubt, *spellings in read_items(thing["words"]):
                yield from ((text, Entry(kind, doubt)) for text in spellings if text)
        countries = [line.split("\t") for line in lists["countries"]]
        # "Laos" is a country before it is the plural of "Lao".
        names = {text.lower() for text, _, _ in countries}
        for text, entry in self._peoples(countries):
            if not (entry.kind and entry.kind.form == PLURAL and text.lower() in names):
                yield text, entry
        for group, listed in settings.get("places", {}).items():
            for item in _items(listed):
                text = item.lstrip(DOUBTS)
                kind = Kind(PLACE, text.title() if group == "region" else group, PLACE)
                yield text, Entry(kind, item.removesuffix(text) or COUNTRY)
        for text, group, _ in countries:
            yield text, Entry(Kind(PLACE, group, PLACE), COUNTRY)
        for text in lists.get("full_names", ()):
            yield text, Entry(Kind("name", "", "name"))

    def _peoples(self, countries: list[list[str]]) -> Iterator[tuple[str, Entry]]:
        lines = self.stored.get("peoples", b"").decode().splitlines()
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
        country_names = {code: text for text, _, code in countries}
        for row in (dict(zip(rows[0], cells)) for cells in rows[1:]):
            group = _items(row["en"])[0].lstrip(DOUBTS)
            items = _items(row.get(self.lang, ""))
            if self.lang == "zh" and row["code"] in country_names:
                items = [country_names[row["code"]] + ending for ending in "人籍裔"]
            for item in items:
                # "Swiss" and "Chinese" have no other plural, and "polishes" is no people.
                countable = self.lang == "en" and not item.endswith(("ese", "sh", "ch", "ss", "ic"))
                yield from _expand(item + "/s" * countable, "nationality", group)

    def _inflections(self, text: str) -> Iterator[str]:
        for ending, others in self.settings.get("endings", ()):
            if text.endswith(ending):
                yield from (text.removesuffix(ending) + other for other in others.split())
                return

    def _add(self, text: str, entry: Entry) -> None:
        plain = len(text) >= MIN_UNACCENTED and not text.isascii() and text != text.upper()
        for spelling in (text, anyascii(text)) if plain else (text,):
            parts = _words_of(spelling.lower()) if self.spaces else list(spelling.lower())
            self.entries.setdefault("".join(parts), entry)
            self.beginnings.update("".join(parts[:end]) for end in range(1, len(parts)))
            # A tokenizer may keep "d'Ivoire" whole.
            self.later_words.update(parts[1:], map(key_of, spelling.split()[1:]))


def read_items(listed: str) -> Iterator[tuple[str, str, str]]:
    """The marks, the singular and the plural of each word, word/s, word/plural or /plural."""
    for item in _items(listed):
        text = item.lstrip(DOUBTS + "=")
        singular, _, plural = text.partition("/")
        yield item.removesuffix(text), singular, singular + "s" if plural == "s" else plural


def _expand(listed: str, category: str, group: str) -> Iterator[tuple[str, Entry]]:
    """A word that starts with "=" is for a thing, such as a faith."""
    for marks, singular, plural in read_items(listed):
        for text, form in ((singular, ABSTRACT if "=" in marks else SINGULAR), (plural, PLURAL)):
            if text:
                yield text, Entry(Kind(category, group, form), marks.strip("="))
