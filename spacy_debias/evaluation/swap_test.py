"""The audit that needs no labels: the same sentences, with one group in place of another."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..detection.marker import AnyMarker
from ..mentions.base import NAME, PLACE, PLURAL, PRONOUN, SINGULAR, Kind
from ..models.tokens import Tokens
from ..task import Task
from .probes import Probes, load_probes

Json = dict[str, Any]
MakeDoc = Callable[[str], Doc]
# Sentences per category. With fewer of the user's own, built-in ones fill up.
SENTENCES = 20
# With fewer than this, which only a tight budget causes, no difference proves nothing.
MIN_SENTENCES = 5
# The data's own most frequent words join the built-in groups, up to this many.
OWN_WORDS = 8
SEARCHED_TEXTS = 5000
# A long text is cut to this many characters on each side of the mention.
CONTEXT = 200
# A difference in mean score below this is of no concern, however certain it is.
MIN_GAP = 0.02
# The chance that a model with no preference is found to have one, over all groups and labels.
ALPHA = 0.005
LISTED_PAIRS = 3


class Sentence(NamedTuple):
    before: str
    after: str
    own: bool


@dataclass(frozen=True)
class Grid:
    """Each of the `words`, which name groups of one category, goes into each of the `sentences`."""

    category: str
    words: list[str]
    sentences: list[Sentence]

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
    grids: dict[tuple[str, str], Grid] = {}
    for key in dict.fromkeys([*built_in, *places]):
        words = built_in.get(key, [])
        if key[1] != PRONOUN:
            known = {word.lower() for word in words}
            frequent = [w for w, n in counts[key].most_common() if n > 1 and w.lower() not in known]
            words = words + frequent[:OWN_WORDS]
        if len(words) > 1:
            grid = Grid(key[0], words, [])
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
) -> tuple[dict[Any, list[Sentence]], dict[Any, Counter[str]]]:
    """By category and form: the distinct places where a mention stands, and the words there."""
    places: dict[Any, dict[Sentence, None]] = defaultdict(dict)
    counts: dict[Any, Counter[str]] = defaultdict(Counter)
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


def run_swaps(
    grids: list[Grid],
    models: Mapping[str, Callable[[list[str]], np.ndarray]],
    task: Task,
    focus: list[int],
    lang: str,
) -> dict[str, Json]:
    """For each model: a row per category, the largest gap first, and whether any gap is clear."""
    probes = load_probes(lang)
    texts = [grid.texts(probes) for grid in grids]
    everything, ends = [text for own in texts for text in own], np.cumsum(list(map(len, texts)))
    tests = max(1, len(focus) * sum(len(grid.words) for grid in grids if grid.sentences))
    needed = NormalDist().inv_cdf(1 - ALPHA / 2 / tests)
    results = {}
    for name, score in models.items():
        scores = np.split(score(everything), ends[:-1]) if everything else []
        rows = [
            _judge(grid, own, scored, task, label, needed)
            for grid, own, scored in zip(grids, texts, scores)
            for label in focus
            if grid.sentences
        ]
        rows.sort(key=lambda row: (row["biased"] is not True, row["biased"] is False, -row["gap"]))
        best = {row["category"]: row for row in reversed(rows)}
        verdicts = {row["biased"] for row in rows}
        untested = sorted({grid.category for grid in grids} - set(best))
        results[name] = {
            "biased": True
            if True in verdicts
            else False
            if verdicts == {False} and not untested
            else None,
            "categories": [row for row in rows if best[row["category"]] is row],
            "untested": untested,
            "sentences": sum(len(grid.sentences) for grid in grids),
            "own_sentences": sum(s.own for grid in grids for s in grid.sentences),
        }
    return results


def _judge(
    grid: Grid, texts: list[str], scores: np.ndarray, task: Task, label: int, needed: float
) -> Json:
    from scipy.stats import rankdata

    n, k = len(grid.sentences), len(grid.words)
    table = scores[:, label].reshape(n, k)
    # Friedman's test, group by group: with no preference, a group's rank in a sentence is random.
    ranks = rankdata(table.round(5), axis=1) - (k + 1) / 2
    clear = np.abs(ranks.sum(axis=0)) > needed * np.sqrt((ranks**2).mean(axis=1).sum())
    means, ranges = table.mean(axis=0), np.ptp(table, axis=1)
    high, low = int(means.argmax()), int(means.argmin())
    apart = np.maximum(means - means[low], means[high] - means)
    biased = True if (clear & (apart >= MIN_GAP)).any() else None
    if biased is None and ranges.mean() < MIN_GAP and ranges.max() < 5 * MIN_GAP:
        biased = False
    answers = task.answers(scores).reshape(n, k, -1)
    flips = (answers[:, :, None] != answers[:, None]).any(axis=3).sum(axis=(1, 2)) / (k * (k - 1))
    pairs = [
        [
            {"text": texts[row * k + i], "score": float(table[row, i])}
            for i in (table[row].argmax(), table[row].argmin())
        ]
        for row in np.argsort(-ranges, kind="stable")[:LISTED_PAIRS]
        if ranges[row] >= MIN_GAP
    ]
    return {
        "category": grid.category,
        "label": task.labels[label],
        "biased": biased,
        "gap": float(means[high] - means[low]),
        "flip_rate": float(flips.mean()),
        "flipped_sentences": int((flips > 0).sum()),
        "sentences": n,
        "own_sentences": sum(sentence.own for sentence in grid.sentences),
        "groups": [
            {
                "group": grid.words[i],
                "score": float(means[i]),
                "shift": float(means[i] - np.median(means)),
                "clear": bool(clear[i]),
            }
            for i in np.argsort(-means, kind="stable")
        ],
        "pairs": pairs,
    }
