"""The built-in neutral sentences, and the groups that are swapped into them."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from ..mentions.base import PLURAL, PRONOUN, SINGULAR, form_of


class Probes:
    """`frames` are sentences with a gap, by form. `words[category][form]` has a word per group."""

    def __init__(self, lang: str, stored: dict[str, Any]) -> None:
        self.lang = lang
        self.frames = {
            form: re.split(r"[|\n]", own) for form, own in stored.get("frames", {}).items()
        }
        self.words: dict[str, dict[str, list[str]]] = {}
        for category, listed in stored.get("words", {}).items():
            items, form = [item.partition("/") for item in listed.split(", ")], form_of(category)
            own = {
                form if lang == "en" or form != SINGULAR else PLURAL: [item[0] for item in items]
            }
            if SINGULAR in own:
                own[PLURAL] = [plural or f"{word} people" for word, _, plural in items]
            self.words[category] = own
        if PRONOUN in self.frames:
            self.words["gender"][PRONOUN] = ["he", "she"]

    def words_of_form(self, form: str) -> list[str]:
        return [word for forms in self.words.values() for word in forms.get(form, ())]

    def fill(self, frame: str, word: str) -> str:
        before, _, after = frame.partition("{}")
        return self.join(before, word, after)

    def join(self, before: str, word: str, after: str) -> str:
        """The word in its place, with the right article before it and a capital at the start."""
        if self.lang == "en":
            vowel = word[0].lower() in "aeiou"
            before = re.sub(r"\b([Aa])n? $", r"\1n " if vowel else r"\1 ", before)
        return before + (word if before else word[0].upper() + word[1:]) + after


@cache
def load_probes(lang: str) -> Probes:
    """A language that has none gets no sentences and no words."""
    stored = tomllib.loads(files(__package__).joinpath("probes.toml").read_text("utf8"))
    return Probes(lang, stored.get(lang, {}))
