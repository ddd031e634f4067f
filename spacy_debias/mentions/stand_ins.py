"""The neutral words of a language, and what it takes to fit them into a sentence."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .base import ABSTRACT, NAME, PLACE, PLURAL, SINGULAR
from .lexicon import LANGUAGES, key_of, read_items, shipped_settings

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
    return {form: listed[0] for form, listed in options.items()} | {
        "lang": lang,
        "others": {form: options[form] for form in (NAME, PLACE)},
        "pronouns": {word: new for word, (_, new) in settings.get("pronouns", {}).items()},
        "nouns": dict(_nouns(settings)),
        "phrases": settings.get("phrases", {}),
        "abstracts": settings.get("abstracts", {}),
        "joins": settings.get("joins", {}),
        "generic": settings.get("context", {}).get("crowds", "").split(),
        "head_first": settings.get("adjectives_follow", False),
        "joined": settings.get("joined", ""),
        "rules": settings.get("readings", []),
    }


class ProperNouns:
    """Gives each name and place in a sentence a stand-in of its own, and the same one again."""

    def __init__(self, stand_ins: StandIns) -> None:
        self.stand_ins = stand_ins
        self.seen: dict[str, list[set[str]]] = {NAME: [], PLACE: []}

    def __call__(self, form: str, words: Iterable[str]) -> str:
        """ "Rhona" is the "Rhona Graff" who came before."""
        options = list(dict.fromkeys([self.stand_ins[form], *self.stand_ins["others"][form]]))
        keys, seen = set(map(key_of, words)), self.seen[form]
        same = (i for i, other in enumerate(seen) if keys <= other or other <= keys)
        number = next(same, len(seen))
        if number == len(seen) < len(options):
            seen.append(keys)
        # In a long list of names, the last stand-in serves for all the rest.
        return options[min(number, len(options) - 1)]


def _nouns(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each word for a relative or a thing, with no spaces, and what is read for it."""
    things = [(thing["reading"], thing["words"]) for thing in settings.get("things", ())]
    for reading, listed in (*settings.get("kin", {}).items(), *things):
        ((_, *read),) = read_items(reading)
        for _, *spellings in read_items(listed):
            yield from (
                (spelling.replace(" ", ""), new)
                for spelling, new in zip(spellings, read)
                if spelling
            )
