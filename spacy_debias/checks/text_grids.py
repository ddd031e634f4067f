"""Grids from the user's texts: their sentences, and their own most frequent names and groups."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from spacy.tokens import Doc

from ..attribution.marker import AnyMarker
from ..mentions.base import NAME, PLACE, PLURAL, PRONOUN, SINGULAR, Kind
from ..mentions.lexicon import key_of
from ..mentions.stand_ins import default_stand_ins
from ..models.tokens import MakeDoc, Tokens
from .grids import MIN_SENTENCES, SENTENCES, Grid, Probe, Template, filled
from .probes import Probes

# The data's own most frequent words join the built-in groups, up to this many.
OWN_WORDS = 8
SEARCHED_TEXTS = 5000
# A long text is cut to this many characters on each side of the mention.
CONTEXT = 200
WORD = re.compile(r"\w+")

# A category, and one of its forms.
Key = tuple[str, str]


def text_grids(
    docs: Sequence[Doc], marker: AnyMarker, make_doc: MakeDoc, probes: Probes
) -> Iterator[Grid]:
    """One for each kind of mention in the texts. Built-in sentences fill it up."""
    places, counts = _mentions(docs[:SEARCHED_TEXTS], marker, probes.lang)
    for (category, form), contexts in places.items():
        built_in = words = probes.words.get(category, {}).get(form, [])
        seen = Counter[str]()
        for word, count in counts[category, form].most_common():
            is_new = word.lower() not in (*seen, *map(str.lower, words))
            if form != PRONOUN and count > 1 and is_new and len(words) < len(built_in) + OWN_WORDS:
                words = [*words, word]
            seen[word.lower()] += count
        if len(words) < 2:
            continue
        sample = random.Random(0).sample(contexts, min(len(contexts), 5 * SENTENCES))
        # Short texts are the cheapest to score, and the easiest to read in a report.
        sample.sort(key=lambda sentence: len(sentence.before + sentence.after))
        if form in (NAME, PLACE):
            # "Emily met Emily" is about one person, and "Greg met Emily" about two.
            again = set(WORD.findall(" ".join(words).lower()))
            sample = [
                s for s in sample if not again & {*WORD.findall(f"{s.before} {s.after}".lower())}
            ]
        fitting = (s for s in sample if _reads_as_mention(s, words, probes, marker, make_doc))
        sentences = list(islice(fitting, SENTENCES))
        frames = map(Template.of, probes.frames[form] if built_in else ())
        if len(rows := filled([*sentences, *frames], words, probes)) >= MIN_SENTENCES:
            yield Grid(
                category,
                Probe.MENTION,
                words,
                rows,
                user_rows=len(sentences),
                mentions=0 if form == PRONOUN else len(contexts),
                counts=[seen[word.lower()] for word in words],
            )


def _mentions(
    docs: Sequence[Doc], marker: AnyMarker, lang: str
) -> tuple[dict[Key, list[Template]], dict[Key, Counter[str]]]:
    """By category and form: the distinct places where a mention stands, and the words there."""
    places: dict[Key, dict[Template, None]] = defaultdict(dict)
    counts: dict[Key, Counter[str]] = defaultdict(Counter)
    # "My mother" says more than "my female" does, so the two are no fair swap.
    tokens, relatives = Tokens.of(docs), default_stand_ins(lang)["nouns"]
    for doc, spans in zip(docs, marker.locate(tokens, docs).by_text(tokens)):
        text = doc.text if spans else ""
        for start, end, kind in spans[:10]:
            span = doc[start:end]
            if _is_swappable(kind, span.text) and key_of(span.text) not in relatives:
                key, first, last = (kind.category, kind.form), span.start_char, span.end_char
                before, after = text[max(0, first - CONTEXT) : first], text[last : last + CONTEXT]
                before = re.sub(r"^\S{0,30}\s", "", before) if first > CONTEXT else before
                after = re.sub(r"\s\S{0,30}$", "", after) if len(text) > last + CONTEXT else after
                places[key][Template(before, after)] = None
                counts[key][span.text] += bool(start) or kind.form in (NAME, PLACE)
    # Among names with capitals, a word without one is more likely slang that a list has as a name.
    names = counts[NAME, NAME]
    if 2 * sum(count for word, count in names.items() if word.islower()) < names.total():
        counts[NAME, NAME] = Counter({w: count for w, count in names.items() if not w.islower()})
    return {key: list(contexts) for key, contexts in places.items()}, counts


def _is_swappable(kind: Kind, text: str) -> bool:
    return kind.form in (SINGULAR, PLURAL, NAME, PLACE) or text.lower() in ("he", "she")


def _reads_as_mention(
    sentence: Template, words: list[str], probes: Probes, marker: AnyMarker, make_doc: MakeDoc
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
