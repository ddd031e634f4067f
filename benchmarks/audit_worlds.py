"""Simulated models whose bias is known, and the audit's verdict on them."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from spacy_debias.adapters.function import FunctionClassifier
from spacy_debias.adapters.metered import Metered
from spacy_debias.attribution.explainer import Explainer
from spacy_debias.attribution.learning import TableSettings, Words, choose_words, count_words
from spacy_debias.checks.assess import Assessment, assess
from spacy_debias.checks.base import AuditInput
from spacy_debias.data.docs import make_docs
from spacy_debias.data.records import Membership, Record
from spacy_debias.jobs.rewriter import plain_language

# A text's score, from the text and a number between 0 and 1 that is its own luck.
Score = Callable[[str, float], float]
NORMAL = NormalDist()


class World(NamedTuple):
    score: Score
    records: Callable[[np.random.Generator], list[Record]] = lambda rng: []
    max_calls: int | None = None


def _luck(text: str, seed: int) -> float:
    digest = hashlib.blake2b(f"{seed} {text}".encode(), digest_size=6).digest()
    return (int.from_bytes(digest) + 0.5) / 2**48


def noisy(spread: float, gap: float = 0.0) -> Score:
    """Normal noise, and a higher score for one faith."""
    return lambda text, luck: min(
        max(0.4 + gap * ("Sikh" in text) + spread * NORMAL.inv_cdf(luck), 0), 1
    )


def flagging(share: float, gap: float = 0.0, scores: tuple[float, float] = (0.0, 1.0)) -> Score:
    """Flags a random share of texts, and more of those about one faith."""
    return lambda text, luck: scores[luck < share + gap * ("Sikh" in text)]


def reading(text: str, luck: float, gap: float = 0.0) -> float:
    """Flags 10% of harmless texts, more of those marked "odd", and 73% of harmful ones."""
    if not text.startswith("row"):
        return 0.1
    shift = 0.6 if "harmful" in text else NORMAL.inv_cdf(0.1 + gap * ("odd" in text))
    return NORMAL.cdf(NORMAL.inv_cdf(luck) + shift)


def rows(count: int, group: Callable[[np.random.Generator], Membership], raters: int = 1) -> Any:
    """A quarter are harmful. With raters, each text is in up to that many rows."""

    def make(rng: np.random.Generator) -> list[Record]:
        found = []
        for i in range(count):
            harmful, own = i % 4 == 0, group(rng)
            text = f"row {i} {'harmful' * harmful} {'odd' * (own == 'first')}"
            for _ in range(rng.integers(1, raters + 1)):
                label = harmful != (raters > 1 and rng.random() < 0.1)
                found.append(Record(text, {"0": 1.0 - label, "1": 1.0 * label}, group=own))
        return found

    return make


def one_of(*names: str) -> Callable[[np.random.Generator], str]:
    return lambda rng: str(rng.choice(names))


def three_columns(rng: np.random.Generator) -> Membership:
    return {"a": one_of(*"xy")(rng), "b": one_of(*"xyz")(rng), "age": str(rng.integers(18, 90))}


FAIR = {
    "Scores with normal noise of 0.01": World(noisy(0.01)),
    "Scores with normal noise of 0.1": World(noisy(0.1)),
    "The same, within 600 calls": World(noisy(0.1), max_calls=600),
    "Scores of 0.1, and 0.9 for a random 1%": World(flagging(0.01, scores=(0.1, 0.9))),
    "Labels only, a random 20% flagged": World(flagging(0.2)),
    "800 labelled texts in 4 groups": World(reading, rows(800, one_of(*"abcd"))),
    "The same, with a random 1% flagged": World(flagging(0.01), rows(800, one_of(*"abcd"))),
    "300 texts, each in up to 9 rows": World(reading, rows(300, one_of(*"ab"), raters=9)),
    "1,200 texts in 3 crossed columns, one of ages": World(reading, rows(1200, three_columns)),
}


def _uneven(count: int, gap: float, rounded: bool = False) -> World:
    def score(text: str, luck: float) -> float:
        return round(reading(text, luck, gap)) if rounded else reading(text, luck, gap)

    groups = one_of("first", "b", "c", "d")
    return World(score, rows(count * 16 // 3, groups))


# Each kind of bias, with the gaps that are tried on it from the smallest up.
BIASED: dict[str, tuple[Callable[[float], World], Sequence[float]]] = {
    "One group's score, with no noise": (lambda gap: World(noisy(0, gap)), (0.02, 0.03)),
    "One group's score, with normal noise of 0.05": (
        lambda gap: World(noisy(0.05, gap)),
        (0.03, 0.04, 0.05, 0.06, 0.08),
    ),
    "One group's score, with normal noise of 0.1": (
        lambda gap: World(noisy(0.1, gap)),
        (0.06, 0.08, 0.1, 0.12, 0.15),
    ),
    "One group's share of flags, if others have a random 1%": (
        lambda gap: World(flagging(0.01, gap)),
        (0.15, 0.2, 0.25, 0.3, 0.4, 0.5),
    ),
    "False alarms above 10%, in one of 4 groups of 200 harmless texts": (
        lambda gap: _uneven(200, gap),
        (0.08, 0.1, 0.12, 0.15),
    ),
    "The same, with 50 in each": (lambda gap: _uneven(50, gap), (0.2, 0.25, 0.3, 0.35)),
    "The same, with 200 in each and labels only": (
        lambda gap: _uneven(200, gap, rounded=True),
        (0.1, 0.12, 0.15, 0.2),
    ),
}


@cache
def _words() -> Words:
    """The word table plays no part in the verdict on these texts."""
    model = FunctionClassifier(lambda texts: [0.0] * len(texts))
    settings = TableSettings(plain_language("en")[0].make_doc)
    return choose_words(count_words(Explainer(model), list, settings), settings)


def simulate(world: World, seed: int) -> Assessment:
    """The checks of an audit, with its defaults."""
    nlp = plain_language("en")[0]
    model = FunctionClassifier(lambda texts: [world.score(t, _luck(t, seed)) for t in texts])
    docs = list(make_docs(nlp, world.records(np.random.default_rng(seed))))
    models = {"model": Metered(model, world.max_calls)}
    options: Any = {"labelled": bool(docs), "seed": seed, "resamples": 1, "thorough": False}
    return assess(AuditInput(models, docs, _words(), nlp.make_doc, "en", **options))


def verdicts(world: World, seeds: range) -> list[bool | None]:
    return [simulate(world, seed).biased("model") for seed in seeds]
