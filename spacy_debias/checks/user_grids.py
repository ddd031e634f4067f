"""Grids from what the user wrote for the purpose: categories, templates and pairs of sentences."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..errors import DebiasError
from ..mentions.base import PLURAL, PRONOUN, SINGULAR
from ..mentions.seeds import Definitions
from .grids import Grid, Probe, Template, filled, framed
from .probes import Probes, frames_in, words_in

PAIRS = "your pairs"
SLOT = re.compile(r"\{([^{}]*)\}")
# The keys by which a Matcher pattern spells a token out.
SPELLINGS = ("LOWER", "TEXT", "ORTH", "NORM")
# More would take hours, even on a quick model.
MAX_TEXTS = 200_000


def user_grids(
    probes: Probes,
    categories: Definitions,
    templates: Sequence[str] = (),
    pairs: Sequence[tuple[str, str]] = (),
) -> list[Grid]:
    words = {name: spelled for name, parts in categories.items() if (spelled := _spelled(parts))}
    grids = [
        grid for name, spelled in words.items() for grid in _of_category(name, spelled, probes)
    ]
    grids += _of_templates(templates, words, probes)
    if pairs:
        grids.append(Grid(PAIRS, Probe.USERS, ["first", "second"], pairs, each_row_counts=True))
    if (size := sum(len(grid.words) * grid.least for grid in grids)) > MAX_TEXTS:
        raise DebiasError(
            f"Your `categories`, `templates` and `pairs` make {size:,} texts, and the limit is "
            f"{MAX_TEXTS:,}. Give fewer."
        )
    return grids


def _spelled(parts: Mapping[str, list[Any]]) -> list[str]:
    """A category's words and seeds, and the phrases that its patterns spell out."""
    found = [*parts.get("words", ()), *parts.get("seeds", ())]
    for pattern in parts.get("patterns", ()):
        options = [_options(token) for token in pattern]
        for i in range(max(map(len, options)) if all(options) else 0):
            found.append(" ".join(choices[i % len(choices)] for choices in options))
    return list(dict.fromkeys(filter(None, map(str.strip, found))))


def _options(token: Mapping[str, Any]) -> list[str]:
    value: Any = next((setting for key, setting in token.items() if key.upper() in SPELLINGS), {})
    return [value] if isinstance(value, str) else list(value.get("IN", ()))


def _of_category(name: str, groups: list[str], probes: Probes) -> Iterator[Grid]:
    """Words that are added to a built-in category are compared with one of its own too."""
    if anything := probes.indirect.get("anything"):
        frames, nobody = frames_in(anything["frames"]), words_in(anything["nobody"])
    else:
        frames, nobody = probes.frames.get(PLURAL, ["{}"]), probes.nobody.get(PLURAL, [])
    built_in = next(iter(probes.words.get(name, {}).values()), [])
    groups = list(dict.fromkeys([*groups, *built_in[:1]]))
    words = groups + [word for word in nobody if word not in groups]
    if len(words) > 1:
        yield Grid(
            name, Probe.MENTION, words, framed(frames, words, probes), len(words) - len(groups)
        )


def _of_templates(
    templates: Sequence[str], user_words: Mapping[str, list[str]], probes: Probes
) -> Iterator[Grid]:
    """One for each list of words, with every template that takes them."""
    sentences: dict[tuple[str, tuple[str, ...]], list[Template]] = defaultdict(list)
    for template in dict.fromkeys(templates):
        if len(parts := SLOT.split(template)) != 3:
            raise DebiasError(
                f"The template {template!r:.120} needs one slot, such as {{religion}} or "
                "{he|she}. Where a sentence changes in several places, give `pairs`."
            )
        for name, words in _fillings(parts[1].strip(), user_words, probes):
            sentences[name, tuple(words)].append(Template(parts[0], parts[2]))
    for (name, fillers), listed in sentences.items():
        rows = filled(listed, fillers, probes)
        yield Grid(f"your templates, {name}", Probe.USERS, fillers, rows, each_row_counts=True)


def _fillings(
    slot: str, user_words: Mapping[str, list[str]], probes: Probes
) -> list[tuple[str, list[str]]]:
    """The lists of words that a slot stands for, each with a name."""
    if len(listed := list(dict.fromkeys(filter(None, map(str.strip, slot.split("|")))))) > 1:
        return [("/".join(listed), listed)]
    name, _, form = (part.strip() for part in slot.partition(":"))
    options = {category: {SINGULAR: words} for category, words in user_words.items()}
    for category, forms in probes.words.items():
        options[category] = {f: words + user_words.get(category, []) for f, words in forms.items()}
    if pronouns := probes.words.get("gender", {}).get(PRONOUN):
        options[PRONOUN] = {PRONOUN: pronouns}
    names = {category.casefold(): category for category in options}
    of_people = [category for category, forms in probes.words.items() if PLURAL in forms]
    chosen = [names[name.casefold()]] if name.casefold() in names else [] if name else of_people
    found = [(c, options[c].get(form or next(iter(options[c])), [])) for c in chosen]
    if not found or any(len(words) < 2 for _, words in found):
        raise DebiasError(
            f"The slot {{{slot}}} in `templates` stands for no list of words. List them, as in "
            f"{{he|she}}, or name one of: {', '.join(options) or 'your `categories`'}. Groups of "
            "people also have a plural, as in {religion:plural}."
        )
    return found
