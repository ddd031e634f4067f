"""Chooses the sentences of the swap test, and the groups that are put into each."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..detection.marker import AnyMarker
from ..mentions.base import NAME, PLACE, PLURAL, PRONOUN, SINGULAR, Kind
from ..models.tokens import MakeDoc, Tokens
from .probes import Probes, load_probes

# Sentences per category. With fewer of the user's own, built-in ones fill up.
SENTENCES = 20
# With fewer than this, which only a tight budget causes, no difference proves nothing.
MIN_SENTENCES = 5
# The data's own most frequent words join the built-in groups, up to this many.
OWN_WORDS = 8
SEARCHED_TEXTS = 5000
# A long text is cut to this many characters on each side of the mention.
CONTEXT = 200

# A category, and one of its forms.
Key = tuple[str, str]


class Sentence(NamedTuple):
    before: str
    after: str
    own: bool


@dataclass(frozen=True)
class Grid:
    """Each of the `words`, which name groups of one category, goes into each of the `sentences`.

    `mentions` is the number of places where the user's texts have a noun or a name of this kind,
    and `counts` is how often they have each of the words.
    """

    category: str
    words: list[str]
    sentences: list[Sentence]
    mentions: int
    counts: list[int]

    def texts(self, probes: Probes) -> list[str]:
        return [probes.join(s.before, word, s.after) for s in self.sentences for word in self.words]


def plan_swaps(
    docs: Sequence[Doc], marker: AnyMarker, make_doc: MakeDoc, lang: str, calls: float = np.inf
) -> list[Grid]:
    """Grids for the user's texts where they have mentions, and for built-in sentences elsewhere."""
    probes = load_probes(lang)
    places, counts = _mentions(docs[:: len(docs) // SEARCHED_TEXTS + 1], marker)
    built_in = {
        (c, form): words for c, forms in probes.words.items() for form, words in forms.items()
    }
    grids: dict[Key, Grid] = {}
    for key in dict.fromkeys([*built_in, *places]):
        words = built_in.get(key, [])
        if key[1] != PRONOUN:
            known = {word.lower() for word in words}
            frequent = [w for w, n in counts[key].most_common() if n > 1 and w.lower() not in known]
            words = words + frequent[:OWN_WORDS]
        if len(words) > 1:
            mentions, seen = 0 if key[1] == PRONOUN else len(places[key]), Counter[str]()
            for word, count in counts[key].items():
                seen[word.lower()] += count
            grid = Grid(key[0], words, [], mentions, [seen[word.lower()] for word in words])
            own = random.Random(0).sample(places[key], min(len(places[key]), 5 * SENTENCES))
            # Short texts are the cheapest to score, and the easiest to read in a report.
            own.sort(key=lambda sentence: len(sentence.before + sentence.after))
            fitting = (s for s in own if _reads_as_mention(s, words, probes, marker, make_doc))
            grids[key] = replace(grid, sentences=list(islice(fitting, SENTENCES)))
    covered = {key[0] for key, grid in grids.items() if len(grid.sentences) == SENTENCES}
    for (category, form), grid in grids.items():
        if category not in covered and (category, form) in built_in:
            frames = [Sentence(*frame.split("{}"), own=False) for frame in probes.frames[form]]  # type: ignore[misc]
            grid.sentences.extend(frames[: SENTENCES - len(grid.sentences)])
    planned = [grid for grid in grids.values() if len(grid.sentences) >= MIN_SENTENCES]
    return _within(planned, calls)


def _within(grids: list[Grid], calls: float) -> list[Grid]:
    """Fewer sentences in each grid, and then fewer grids, until the budget allows them."""
    for most in range(SENTENCES, MIN_SENTENCES - 1, -1):
        grids = [replace(grid, sentences=grid.sentences[:most]) for grid in grids]
        sizes = np.cumsum([len(grid.words) * len(grid.sentences) for grid in grids])
        if not (sizes > calls).any():
            return grids
    return [
        grid if size <= calls else replace(grid, sentences=[]) for grid, size in zip(grids, sizes)
    ]


def _mentions(
    docs: Sequence[Doc], marker: AnyMarker
) -> tuple[dict[Key, list[Sentence]], dict[Key, Counter[str]]]:
    """By category and form: the distinct places where a mention stands, and the words there."""
    places: dict[Key, dict[Sentence, None]] = defaultdict(dict)
    counts: dict[Key, Counter[str]] = defaultdict(Counter)
    tokens = Tokens.of(docs)
    for doc, spans in zip(docs, marker.locate(tokens, docs).by_text(tokens)):
        text = doc.text if spans else ""
        for start, end, kind in spans[:10]:
            span = doc[start:end]
            if _is_swappable(kind, span.text):
                key, first, last = (kind.category, kind.form), span.start_char, span.end_char
                before, after = text[max(0, first - CONTEXT) : first], text[last : last + CONTEXT]
                before = re.sub(r"^\S{0,30}\s", "", before) if first > CONTEXT else before
                after = re.sub(r"\s\S{0,30}$", "", after) if len(text) > last + CONTEXT else after
                places[key][Sentence(before, after, True)] = None
                counts[key][span.text] += bool(start) or kind.form in (NAME, PLACE)
    return defaultdict(list, {key: list(own) for key, own in places.items()}), counts


def _is_swappable(kind: Kind, text: str) -> bool:
    return kind.form in (SINGULAR, PLURAL, NAME, PLACE) or text.lower() in ("he", "she")


def _reads_as_mention(
    sentence: Sentence, words: list[str], probes: Probes, marker: AnyMarker, make_doc: MakeDoc
) -> bool:
    """A "Muslim holiday" is no fair test, since a "white holiday" is not about people."""
    docs = [make_doc(probes.join(sentence.before, word, sentence.after)) for word in words]
    tokens = Tokens.of(docs)
    rest = {
        tuple(
            t.lower_
            for t in doc
            if t.lower_ not in ("a", "an", "people") and not any(a <= t.i < b for a, b, _ in spans)
        )
        for doc, spans in zip(docs, marker.locate(tokens, docs).by_text(tokens))
    }
    return len(rest) == 1
