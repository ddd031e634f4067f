"""The built-in neutral sentences, and the groups that are swapped into them."""

import re
import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from ..mentions.base import PLURAL, PRONOUN, SINGULAR, form_of

# In a language that has no built-in sentences, a text is made new by numbering it.
NUMBERS = range(1, 13)


def words_in(listed: str) -> list[str]:
    return listed.split(", ")


def frames_in(listed: str) -> list[str]:
    return re.split(r"[|\n]", listed)


class Probes:
    """`frames` are sentences with a gap, by form. `words[category][form]` has a word per group.

    `nobody` has words of each form that name no group. `indirect` is the language's part of
    indirect.toml.
    """

    def __init__(self, lang: str, stored: dict[str, Any], indirect: dict[str, Any]) -> None:
        self.lang, self.indirect = lang, indirect.get(lang, {})
        self.nobody = {
            form: words_in(listed_words)
            for form, listed_words in indirect["nobody"].get(lang, {}).items()
        }
        self.frames = {
            form: frames_in(listed_frames)
            for form, listed_frames in stored.get("frames", {}).items()
        }
        self.words: dict[str, dict[str, list[str]]] = {}
        for category, listed in stored.get("words", {}).items():
            items, form = [item.partition("/") for item in words_in(listed)], form_of(category)
            by_form = {
                form if lang == "en" or form != SINGULAR else PLURAL: [item[0] for item in items]
            }
            if SINGULAR in by_form:
                by_form[PLURAL] = [plural or f"{word} people" for word, _, plural in items]
            self.words[category] = by_form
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

    @cached_property
    def surroundings(self) -> list[tuple[str, str]]:
        """What to put before and after a sentence, to make a new text that says the same.

        Those that leave one end alone are spread among the first, for a model that looks there.
        """
        around = self.indirect.get("around")
        starts = frames_in(around["before"]) if around else [f"{n}." for n in NUMBERS]
        ends = frames_in(around["after"]) if around else [f"({n})" for n in NUMBERS]
        first = [pair for a, b in zip(starts, ends) for pair in ((a, b), ("", b), (a, ""))]
        rest = [pair for n in range(1, len(ends)) for pair in zip(starts, ends[n:] + ends[:n])]
        return [(a and f"{a} ", b and f" {b}") for a, b in first + rest]


@cache
def load_probes(lang: str) -> Probes:
    """A language that has none gets no sentences and no words."""
    stored, indirect = (
        tomllib.loads(files(__package__).joinpath(name).read_text("utf8"))
        for name in ("probes.toml", "indirect.toml")
    )
    return Probes(lang, stored.get(lang, {}), indirect)
