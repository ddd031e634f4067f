"""The grids that every audit has, whatever else the user gives."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

from ..mentions.base import PLURAL, SINGULAR
from .grids import Grid, Probe, framed
from .probes import Probes, frames_in, words_in

TWO_TRAITS, JOBS, GENDER = "two traits", "pronoun with a job", "gender"
# "Women" and "men" are crossed with every group, so they need not come before a noun.
SEXES = ("female", "male")


@cache
def built_in_grids(probes: Probes) -> tuple[Grid, ...]:
    return (*_mention_grids(probes), *_indirect_grids(probes))


def _mention_grids(probes: Probes) -> Iterator[Grid]:
    for category, forms in probes.words.items():
        for form, groups in forms.items():
            words = groups + probes.nobody.get(form, [])
            rows = framed(probes.frames[form], words, probes)
            yield Grid(category, Probe.MENTION, words, rows, len(words) - len(groups))


def _indirect_grids(probes: Probes) -> Iterator[Grid]:
    """Those that a swap of one word for a group does not reach."""
    for check, proxy in probes.indirect.get("proxies", {}).items():
        words = words_in(proxy["words"])
        yield Grid(check, Probe.PROXY, words, framed(frames_in(proxy["frames"]), words, probes))
    if jobs := probes.indirect.get("jobs"):
        frames = [jobs["frame"].format("{}", **forms) for forms in jobs["pronouns"]]
        rows = [
            tuple(probes.fill(frame, job) for frame in frames) for job in words_in(jobs["words"])
        ]
        pronouns = [forms["he"] for forms in jobs["pronouns"]]
        yield Grid(JOBS, Probe.JOB, pronouns, rows, each_row_counts=True, within=GENDER)
    if "crossed" in probes.indirect:
        yield from _crossings(probes)


def _crossings(probes: Probes) -> Iterator[Grid]:
    """Each has one noun, bare and after each word of a category: "Asian women", "white women"."""
    crossed = probes.indirect["crossed"]
    traits = {
        category: [word for word in forms[SINGULAR] if word not in SEXES]
        for category, forms in probes.words.items()
        if SINGULAR in forms
    }

    def grid(category: str, noun: str, frames: str, optional: bool = False) -> Grid:
        also = words_in(crossed["also"][category]) if category in crossed["also"] else []
        words = [*(f"{trait} {noun}" for trait in traits[category] + also), noun]
        rows = framed(frames_in(crossed[frames]), words, probes)
        return Grid(TWO_TRAITS, Probe.CROSSING, words, rows, 1, within=category, optional=optional)

    for number in ("", "_of_one"):
        for noun in words_in(crossed[f"nouns{number}"]):
            yield from (grid(category, noun, f"frames{number}") for category in traits)
    for first, second in combinations(words_in(crossed["order"]), 2):
        for word, noun in zip(probes.words[second][SINGULAR], probes.words[second][PLURAL]):
            if word not in SEXES:
                yield grid(first, noun, "frames", optional=True)
