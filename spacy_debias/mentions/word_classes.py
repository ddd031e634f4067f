"""Each English word's most common part of speech, which is all that a reading needs of a tagger.

A tagger would look at the mention itself, and so could treat two groups differently.
"""

from functools import cache
from importlib.resources import files

import regex

from .lexicon import unpack_lists

# `FINITE` verbs end in -s, `PAST` are past tenses and participles, and `ONGOING` end in -ing.
NOUN, ADJECTIVE, ADVERB, VERB, FINITE, PAST, ONGOING, DETERMINER, FUNCTION, SIGN = (
    "noun adjective adverb verb finite past ongoing determiner function sign".split()
)
FIRST_WORD = regex.compile(r"[\w'’]+")
IRREGULAR = {"is": "are", "was": "were", "has": "have", "does": "do"}
# Endings of the present tense, each with what it replaces.
ENDINGS = (("ies", "y"), ("sses", "ss"), ("s", ""), ("es", ""))


@cache
def _load() -> tuple[dict[str, str], set[str]]:
    lists = unpack_lists(files(__package__).joinpath("word_classes.json.gz").read_bytes())
    stems = set(lists.pop("stems"))
    return {word: name for name, words in lists.items() for word in words}, stems


def class_of(word: str) -> str:
    """An unknown word is a noun. A sentence's edge is a sign, as punctuation is."""
    first = FIRST_WORD.match(word)
    return _load()[0].get(first[0].replace("’", "'"), NOUN) if first else SIGN


def plural_verb(word: str) -> str | None:
    """What "they" takes for this present tense, or None if the word cannot be one."""
    stems = (word.removesuffix(end) + old for end, old in ENDINGS if word.endswith(end))
    regular = None if word.endswith("ss") else next((s for s in stems if s in _load()[1]), None)
    return IRREGULAR.get(word, regular)
