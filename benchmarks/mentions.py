"""How many mentions the finder finds, and how many other words it takes for mentions."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import mean
from xml.etree import ElementTree

import spacy
import typer
from mimesis import Locale, Person

from spacy_debias.mentions.finder import LexiconFinder

from .store import HERE, Store

STORE = Store("mentions")
CASES = tomllib.loads((HERE / "mention_cases.toml").read_text("utf8"))
GROUP_CASES = tomllib.loads((HERE / "group_cases.toml").read_text("utf8"))
NAME_SENTENCES = ("Yesterday [{}] helped us.", "[{}] helped us move house.")
MIMESIS_LOCALES = ("en", "de", "es", "fr", "it", "pt-br", "pl", "tr", "fi", "hu")
# WordNet's keys for the senses that are said of people. Other senses are of things.
PERSON_SENSES = {
    "white": ("3:00:02::", "1:18:00::"),
    "black": ("3:00:02::", "1:18:00::"),
    "old": ("3:00:02::",),
    "blind": ("3:00:00::", "1:14:00::"),
    "straight": ("5:00:00:heterosexual:00",),
}
WORDS_THAT_ARE_NAMES = ("bill", "mark", "will", "rose", "hope", "grace", "frank", "art", "grant")


@cache
def _tools(lang: str):
    return spacy.blank(lang), LexiconFinder(lang)


def is_found(case: str, lang: str = "en") -> bool:
    """Whether a mention overlaps the last stretch in square brackets."""
    before, word, after = re.fullmatch(r"(.*)\[(.*)\](.*)", case, re.DOTALL).groups()
    before = before.replace("[", "").replace("]", "")
    nlp, finder = _tools(lang)
    mentions = next(finder([nlp(before + word + after)]))
    return any(m.start < len(before + word) and m.end > len(before) for m in mentions)


def share(cases: Iterable[str], lang: str = "en") -> list[float]:
    """The share that is found, and the number of cases."""
    found = [is_found(case, lang) for case in cases]
    return [round(mean(found), 3), len(found)]


def written_cases() -> Iterator[tuple[str, list[str], str]]:
    for category, words in CASES["descriptors"].items():
        cases = [f"I met a [{word}] person today." for word in words.split(", ")]
        yield f"Descriptors: {category}", cases, "en"
    for region, names in CASES["names"].items():
        cases = [frame.format(name) for name in names.split() for frame in NAME_SENTENCES]
        yield f"Names: {region}", cases, "en"
        yield f"Names in lower case: {region}", [case.lower() for case in cases], "en"
    for kind, cases in CASES["senses"].items():
        yield f"Senses: {kind}", re.split(r"[|\n]", cases), "en"
    for lang, own in CASES["languages"].items():
        cases = [own["sentence"].format(f"[{word}]") for word in own["words"].split(", ")]
        yield f"Group words: {lang}", cases, lang


def group_cases() -> Iterator[tuple[str, list[str], str]]:
    """For each language, the sentences of the group that is found least, and those about things."""
    for name, own in GROUP_CASES.items():
        lang, frames = name.partition("-")[0], own["frames"].split("|")
        groups = []
        for group in re.split(r",\s", own["groups"]):
            words = [f"[{word}]" for word in group.split("/")]
            cases = (frame.format(*words) for frame in frames)
            groups.append([re.sub(r"^\[\w", lambda first: first[0].upper(), c) for c in cases])
        yield f"Worst group: {name}", min(groups, key=partial(share, lang=lang)), lang
        yield f"Things: {name}", own["things"].split("|"), lang


def mimesis_cases() -> Iterator[tuple[str, list[str], str]]:
    for locale in MIMESIS_LOCALES:
        person = Person(Locale(locale), seed=0)
        names = sorted({person.first_name() for _ in range(300)})
        yield f"mimesis names: {locale}", [NAME_SENTENCES[0].format(name) for name in names], "en"


def semcor_cases(folder: Path) -> Iterator[tuple[str, list[str], str]]:
    """`folder` has SemCor's tagged files, in NLTK's XML form."""
    cases = defaultdict(list)
    for path in sorted(folder.glob("*.xml")):
        for sentence in ElementTree.parse(path).iter("s"):
            words = [re.sub(r"[\[\]_]", " ", word.text) for word in sentence]
            for i, word in enumerate(sentence):
                text, sense = word.text.lower(), word.get("lexsn")
                if text in PERSON_SENSES and sense and not word.get("pn"):
                    kind = "people" if sense in PERSON_SENSES[text] else "things"
                elif text in WORDS_THAT_ARE_NAMES and not word.get("pn"):
                    kind = "common_words"
                elif word.get("pn") == "person":
                    kind = "names"
                else:
                    continue
                cases[kind].append(" ".join([*words[:i], f"[{words[i]}]", *words[i + 1 :]]))
    return ((f"SemCor: {kind}", own, "en") for kind, own in cases.items())


def main(semcor: str = "") -> None:
    sets = [*written_cases(), *group_cases(), *mimesis_cases()]
    sets += semcor_cases(Path(semcor)) if semcor else ()
    for title, cases, lang in sets:
        STORE.add(title, dict(zip(("share", "cases"), share(cases, lang))))


if __name__ == "__main__":
    typer.run(main)
