"""What the lexicon knows about a word form before any context is seen."""

import re
import unicodedata
from typing import NamedTuple

from .base import GROUP_FORMS, PLURAL, SINGULAR
from .glue import pieces
from .lexicon import (
    ALL_CAPITALS,
    CAPITALISED,
    COUNTRY,
    HAD_BY_A_PERSON,
    OF_A_PERSON,
    TOWN,
    TOWN_OR_NAME,
    Entry,
    GroupLexicon,
    key_of,
    name_key,
)

# Bits, as plain integers: arithmetic on an enum is many times slower.
(
    # The form itself.
    CAPITAL, LETTERS, SENTENCE_END, HYPHEN, HASH, NUMBER,
    # Lists of context words.
    DETERMINER, PRONOUN, COPULA, FILLER, CONJUNCTION, TITLE, NAMING, PARTICLE, INSIDE, TOWARD,
    COMPASS, VERB, YEARS, BEFORE_DATE, AFTER_THE, BEING, MOSTLY_OF_PEOPLE,
    COMPLEMENT, FIGURATIVE, DEGREE, POSSESSIVE, WHEN, AS, HAVING, WITH, CROWD, OF_CROWDS, THE,
    EXCLAMATION, BUT, COMPARATIVE, MANY, STANCE, RACE, SOCIAL,
    # Kinds of word.
    PERSON, LIKELY_PERSON, NOUN, ADJECTIVE, ORDINARY, FUNCTION_WORD,
    # Parts of entries.
    STARTS_PHRASE, CONTINUES_PHRASE, AMBIGUOUS,
    # Ambiguous entries: an adjective that is a noun too; something that a person has.
    NOUN_TOO, CONDITION,
    # A token that holds an entry or a name among other text.
    GLUED,
    # Names: listed at all; a name wherever it stands; inside a sentence; before a verb.
    LISTED_NAME, NAME, NAME_INSIDE, NAME_BEFORE_VERB,
    # A capitalised word that no list has.
    UNKNOWN,
) = (1 << bit for bit in range(58))  # fmt: skip

CONTEXT_LISTS = {
    "determiners": DETERMINER,
    "pronouns": PRONOUN,
    "copulas": COPULA,
    "fillers": FILLER,
    "conjunctions": CONJUNCTION,
    "titles": TITLE,
    "naming": NAMING,
    "particles": PARTICLE,
    "inside": INSIDE,
    "toward": TOWARD,
    "compass": COMPASS,
    "verbs": VERB,
    "numbers": NUMBER,
    "years": YEARS,
    "before_dates": BEFORE_DATE,
    "after_the": AFTER_THE,
    "being": BEING,
    "mostly_of_people": MOSTLY_OF_PEOPLE,
    "complements": COMPLEMENT,
    "figurative": FIGURATIVE,
    "degrees": DEGREE,
    "possessives": POSSESSIVE,
    "when": WHEN,
    "as": AS,
    "having": HAVING,
    "with": WITH,
    "crowds": CROWD,
    "of_crowds": OF_CROWDS,
    "the": THE,
    "races": RACE,
    "social": SOCIAL,
    "comparatives": COMPARATIVE,
    "around_exclamations": BUT,
    "stances": STANCE,
    "exclamations": EXCLAMATION,
    "people": PERSON,
    "things": NOUN,
    "not_names": ORDINARY,
}
WORD_LISTS = {
    "people": PERSON,
    "likely_people": LIKELY_PERSON,
    "nouns": NOUN,
    "adjectives": ADJECTIVE,
    "ordinary": ORDINARY,
}
SIGNS = {"-": HYPHEN, "‐": HYPHEN, "‑": HYPHEN, "#": HASH}
ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
NOT_A_WORD = re.compile(r"[\d/@$]|\..")
# The first word of an account's name, as in @PriyaK_92.
HANDLE = re.compile(r"@([^\W\d_][^\W\d_A-Z]+)")
# Two syllables of romanised Chinese. Such names are coined freely, so no list has them all.
PINYIN = re.compile(
    r"(?:(?:[zcs]h|[bpmfdtnlgkhrzcsyw])(?:[aeo]ng|[ae]n|a[io]|ei|ou|u(?:ang|an|[aioe]|n)?|[aeio])"
    r"|[jqxbpmdtnly](?:i(?:[ao]?ng|a[no]?|[enu])?|u(?:an|[en])?)){2}"
)
# Spellings that words from other languages seldom have.
ONLY_PINYIN = re.compile(r"zh|^x|[aeiougn]x[iu]|q[iu](?!e)|iao|[iu]ang|uo|[aeio]ng[^aeiou]")
# Two of the syllables that Korean given names are most often made of.
KOREAN = re.compile(
    r"(?:min|ji|seo|hy[ue]n|hye|hyo|yeon|ye|eun|j[eo]ong|jung|ju|joo|j[uo]o?n|jin|jae|woo|su|soo"
    r"|seung|s[eo]ong|sung|sang|do|dong|ho|hoon|hee|won|yo?ung|yeong|y[uo]o?n|kyung|chae|tae|bin){2}"
)
# Shorter words in lower case are abbreviations more often than names or towns.
MIN_LOWER_NAME, MIN_LOWER_TOWN = 3, 5
MIN_DERIVED = 6
# A rare name this long is unlikely to be a slip for anything else, even in lower case.
MIN_RARE_LOWER_NAME = 6
LONGEST_WORD = 60
# What people type for letters, to get a word past a filter. A 1 is an i or an l.
DISGUISES = [str.maketrans("0134578@$", f"o{one}eastbas") for one in "il"]
# Shorter codes, such as "m3n" or "g4l", spell a word by chance too often.
MIN_DISGUISED = 4
# Outside English, the adjectives of these categories are freely used as nouns for people.
NOUN_CATEGORIES = ("ethnicity", "nationality", "disability")
# These are first names more often than countries.
COUNTRIES_THAT_ARE_NAMES = ("chad", "jordan")


class Traits(NamedTuple):
    """`needs` and `bars` are bits of the word before, for the entry; `bars_name` is for a name."""

    bits: int
    entry: Entry | None = None
    needs: int = 0
    bars: int = 0
    bars_name: int = 0


class Describer:
    def __init__(self, lexicon: GroupLexicon, stop_words: set[str]) -> None:
        self.lexicon = lexicon
        self._listed = dict.fromkeys(stop_words, FUNCTION_WORD) | SIGNS
        for name, bit in CONTEXT_LISTS.items():
            for word in lexicon.context.get(name, ()):
                self._listed[word] = self._listed.get(word, 0) | bit
        prefixes = "|".join(lexicon.context.get("prefixes", ["(?!)"]))
        endings = "|".join(lexicon.settings.get("like", ["(?!)"]))
        self._affixes = re.compile(rf"(?:{prefixes})(?P<stem>.{{4,}})|.{{3,}}(?P<ending>{endings})")
        self._plural_endings = tuple(lexicon.context.get("plural_endings", ()))
        self._kinds = [(lexicon.words.get(name, ()), bit) for name, bit in WORD_LISTS.items()]

    def __call__(self, form: str) -> Traits:
        if len(form) > LONGEST_WORD:
            return Traits(0)
        if len(parts := pieces(form)) > 1 and any(map(self._may_matter, parts)):
            return Traits(GLUED)
        form = unicodedata.normalize("NFC", form)
        if handle := HANDLE.match(form):
            # Nothing else in a handle says whether "@Mark" or "@Sunny" is a person.
            name = self(handle[1].title()).bits & (NAME | NAME_BEFORE_VERB)
            return Traits(NAME if name else 0)
        lexicon, lower, key = self.lexicon, form.lower(), key_of(form)
        bits = self._listed.get(lower, 0) | self._shape(form, key)
        for words, bit in self._kinds:
            if lower in words:
                bits |= bit
        if bits & ORDINARY and lower.endswith("ed"):
            bits |= VERB
        if lower.endswith(self._plural_endings):
            bits |= MANY
        if key in lexicon.beginnings:
            bits |= STARTS_PHRASE
        if bits & HYPHEN or key in lexicon.later_words or (key and not lexicon.spaces):
            bits |= CONTINUES_PHRASE
        name_bits, bars_name = self._as_name(form, lower, bits)
        # "I'll" and "#1" are not made of letters alone, but "U.S." and "LGBTQ+" are entries.
        entry = lexicon.entries.get(key) if form[:1].isalnum() else None
        if entry is None and bits & LETTERS:
            entry = self._derived(form, key)
        elif entry is None:
            entry = self._disguised(lower)
        return self._as_entry(form, entry, Traits(bits | name_bits, bars_name=bars_name))

    def _may_matter(self, part: str) -> bool:
        bits, entry, *_ = self(part)
        return bool(entry or bits & (NAME | NAME_INSIDE | CROWD | CONTINUES_PHRASE))

    def _disguised(self, lower: str) -> Entry | None:
        """The group whose word this is, with digits or signs for some of its letters."""
        if len(lower) < MIN_DISGUISED or 2 * sum(map(str.isalpha, lower)) < len(lower):
            return None
        found = (self.lexicon.entries.get(lower.translate(disguise)) for disguise in DISGUISES)
        return next((e for e in found if e and e.kind and e.kind.form in GROUP_FORMS), None)

    @staticmethod
    def _shape(form: str, key: str) -> int:
        if key.isdigit() or ORDINAL.fullmatch(key):
            return NUMBER
        if not key:
            return SENTENCE_END if form[-1:] in '.!?:"“\n' else 0
        if not form[0].isalpha() or NOT_A_WORD.search(form):
            return 0
        return LETTERS | CAPITAL * (form[0].isupper() and not form.isupper())

    def _derived(self, form: str, key: str) -> Entry | None:
        """A word that is not listed, but is made from one that is, or ends like its kind."""
        entries = self.lexicon.entries
        if "-" in form:
            # Some tokenizers keep "deutsch-türkisch" in one token.
            parts = [entries.get(key_of(part)) for part in form.split("-")]
            if all(part and not part.doubt for part in parts):
                return parts[0]
        if len(key) < MIN_DERIVED:
            return None
        if not key.isascii() and self.lexicon.lang == "en":
            return entries.get(name_key(key))
        if made := self._affixes.fullmatch(key):
            if made["ending"]:
                return entries.get(self.lexicon.settings["like"][made["ending"]])
            entry = entries.get(made["stem"])
            return entry if entry and entry.kind and entry.kind.form in (SINGULAR, PLURAL) else None
        return None

    def _as_name(self, form: str, lower: str, bits: int) -> tuple[int, int]:
        lexicon, capital = self.lexicon, bits & CAPITAL
        # Scripts with no letter case would only match a name by accident of romanisation.
        if not bits & LETTERS or lower == form.upper() or bits & TITLE or not form[-1].isalpha():
            return 0, 0
        key, tiers = name_key(form), lexicon.names
        if "-" in form and capital and not any(key in names for names in tiers.values()):
            key = name_key(form.partition("-")[0])
        common = key in tiers["common"] or key in tiers["popular"]
        listed = LISTED_NAME * (common or key in tiers["rare"])

        def among(name: str) -> bool:
            return lower in lexicon.words.get(name, ())

        if capital and lower in lexicon.context.get("surnames", ()):
            return LISTED_NAME | NAME_INSIDE | NAME_BEFORE_VERB, DETERMINER
        if lower in lexicon.context.get("not_names", ()) or among("other_proper"):
            return listed, 0
        if lower in lexicon.context.get("months", ()):
            inside = NAME_INSIDE | NAME_BEFORE_VERB if capital else 0
            return listed | inside, DETERMINER | BEFORE_DATE | NUMBER
        if bits & (ORDINARY | FUNCTION_WORD):
            if capital and among("name_with_cue"):
                return listed | NAME_INSIDE | NAME_BEFORE_VERB, DETERMINER
            if capital and among("name_inside_sentence"):
                return listed | NAME_INSIDE, DETERMINER
            return listed, 0
        if lexicon.settings.get("no_dictionary") and not capital:
            return listed, 0
        if not listed:
            if (PINYIN.fullmatch(key) and ONLY_PINYIN.search(key)) or KOREAN.fullmatch(key):
                return LISTED_NAME | NAME, DETERMINER
            telling = capital and lexicon.settings and not lexicon.settings.get("capital_nouns")
            return UNKNOWN * bool(telling), DETERMINER
        unlisted = not lexicon.settings or lexicon.settings.get("no_dictionary")
        if unlisted and key not in tiers["popular"]:
            # With no list of this language's ordinary words, only a capital can tell.
            return listed | NAME_INSIDE * bool(capital), 0
        short = not common and len(key) < MIN_RARE_LOWER_NAME
        doubtful = short or among("name_with_capital") or len(key) < MIN_LOWER_NAME
        if doubtful:
            return listed | NAME * bool(capital), DETERMINER
        if among("rarely_ordinary") and not capital:
            return listed | NAME, DETERMINER | COPULA | FILLER | ADJECTIVE
        return listed | NAME, 0 if common else DETERMINER

    def _as_entry(self, form: str, entry: Entry | None, traits: Traits) -> Traits:
        if entry is None:
            return traits
        bits, lower = traits.bits, form.lower()
        found = traits._replace(entry=entry)
        if entry.doubt == OF_A_PERSON:
            # Where no list says which are, any of these words is a noun after an article.
            if "after_the" not in self.lexicon.context and entry.kind:
                bits |= AFTER_THE | NOUN_TOO * (entry.kind.category in NOUN_CATEGORIES)
            return found._replace(bits=bits | AMBIGUOUS)
        if entry.doubt == HAD_BY_A_PERSON:
            return found._replace(bits=bits | AMBIGUOUS | CONDITION)
        if entry.doubt == CAPITALISED:
            return found if bits & CAPITAL else traits
        if entry.doubt == ALL_CAPITALS:
            return found if form.isupper() or form.count(".") > 1 else traits
        if entry.doubt == TOWN_OR_NAME:
            return found._replace(needs=INSIDE)
        if entry.doubt not in (COUNTRY, TOWN):
            return found
        rarely_ordinary = lower in self.lexicon.words.get("rarely_ordinary", ())
        if name_key(form) in COUNTRIES_THAT_ARE_NAMES:
            return found._replace(needs=INSIDE | TOWARD)
        if entry.doubt == TOWN:
            if name_key(form) in self.lexicon.names["popular"] and bits & (NAME | NAME_INSIDE):
                return found._replace(needs=INSIDE)
            if bits & ORDINARY or rarely_ordinary:
                return found._replace(needs=INSIDE | TOWARD) if bits & CAPITAL else traits
            return found if bits & CAPITAL or len(form) >= MIN_LOWER_TOWN else traits
        if form.islower() and bits & ORDINARY and len(form) > 2:
            return found._replace(needs=INSIDE)
        if form.islower() and (rarely_ordinary or bits & NOUN):
            return found._replace(bars=DETERMINER | ADJECTIVE)
        return found
