"""The neutral words of a language, and what it takes to fit them into a sentence."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ..mentions.base import ABSTRACT, NAME, PLACE, PLURAL, SINGULAR
from ..mentions.lexicon import LANGUAGES, read_items, shipped_settings

# The word for each form, with the language and its grammar. It is stored with a pipeline.
StandIns = dict[str, Any]
# The stand-in for one person, where that is clearly a noun.
PERSON = "person"


def candidates(lang: str) -> dict[str, list[str]]:
    """The words that could stand in for each form, the usual one first."""
    listed = shipped_settings(lang if lang in LANGUAGES else "en")["stand_ins"]
    forms = (SINGULAR, PERSON, PLURAL, ABSTRACT, NAME, PLACE)
    return {form: listed.get(form, listed[SINGULAR]) for form in forms}


def default_stand_ins(lang: str) -> StandIns:
    settings, options = shipped_settings(lang), candidates(lang)
    return {form: own[0] for form, own in options.items()} | {
        "lang": lang,
        "others": {form: options[form] for form in (NAME, PLACE)},
        "pronouns": {word: new for word, (_, new) in settings.get("pronouns", {}).items()},
        "nouns": dict(_nouns(settings)),
        "abstracts": settings.get("abstracts", {}),
        "joins": settings.get("joins", {}),
        "generic": settings.get("context", {}).get("crowds", "").split(),
        "head_first": settings.get("adjectives_follow", False),
        "joined": settings.get("joined", ""),
        "rules": settings.get("readings", []),
    }


def in_turn(stand_ins: StandIns, form: str, seen: Counter[str]) -> str:
    """The next name or place of a sentence. In "Alex met Alex" the two would be one."""
    words = list(dict.fromkeys([stand_ins[form], *stand_ins["others"][form]]))
    seen[form] += 1
    return words[(seen[form] - 1) % len(words)]


def _nouns(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each word for a relative or a thing, with no spaces, and what is read for it."""
    things = [(thing["reading"], thing["words"]) for thing in settings.get("things", ())]
    for reading, listed in (*settings.get("kin", {}).items(), *things):
        ((_, *read),) = read_items(reading)
        for _, *spellings in read_items(listed):
            yield from ((own.replace(" ", ""), new) for own, new in zip(spellings, read) if own)
