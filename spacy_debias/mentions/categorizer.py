"""Says what kind of word a word is, from its vector and a few seed words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..models.vectors import WordVectors, unit
from .seeds import builtin

# A word needs this similarity to a category's seeds. They are English, so other languages get less.
MIN_SIMILARITY, MIN_FOREIGN_SIMILARITY = 0.32, 0.2
# The similarity of a word of several pieces is scaled by these: to categories, and to contrasts.
COMPOUND_DISCOUNTS = (0.55, 0.8)
# These have too many members for seeds to cover. For each, the table's own words above the given
# similarity train a linear probe, which scores members near 1 and other words near 0.
OPEN_CATEGORIES = {"name": 0.22, "place": 0.30, "nationality": 0.30}
MIN_PROBE = 0.5
PROBE_WORDS = 40_000
# How a word's usual letter case moves its name score, for words of one piece and of several.
CASING_SHIFTS = {
    "unknown": (0.0, 0.0),
    "lower": (-0.2, -0.4),
    "capital": (0.15, 0.5),
    "capital here": (0.0, 0.33),
}
OFFENSIVE = ("insults", "slurs")


@dataclass(frozen=True)
class Guess:
    category: str | None
    name_score: float
    offensive: bool


@dataclass(frozen=True)
class Categorizer:
    """`probes` has a row per open category, and `spelling` finds names that are cut into pieces."""

    vectors: WordVectors
    seeds: dict[str, list[str]]
    contrast: dict[str, list[str]]
    min_similarity: float
    whitening: np.ndarray
    probes: np.ndarray
    spelling: np.ndarray

    @classmethod
    def fit(
        cls, vectors: WordVectors, extra_seeds: Mapping[str, list[str]], lang: str = "en"
    ) -> "Categorizer":
        seeds = dict(builtin("categories"))
        for name, words in extra_seeds.items():
            seeds[name] = seeds.get(name, []) + [word.lower() for word in words]
        threshold = MIN_SIMILARITY if lang == "en" else MIN_FOREIGN_SIMILARITY
        return cls(vectors, seeds, builtin("contrast"), threshold, *_fit_probes(vectors))

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"vectors": self.vectors.data}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Categorizer":
        parts: dict[str, Any] = stored | {"vectors": WordVectors.from_bytes(stored["vectors"])}
        return cls(**parts)

    def guess(self, words: Sequence[str], casings: Sequence[str]) -> list[Guess]:
        """`words` are in lower case, and `casings` are keys of CASING_SHIFTS."""
        if not words:
            return []
        # Users' categories come first, so that they win a seed that a built-in one has too.
        sets = [*reversed(self.seeds.items()), *self.contrast.items()]
        exact = {word: i for i, (_, seeds) in reversed(list(enumerate(sets))) for word in seeds}
        forms, pieces = _best_forms(self.vectors, words)
        embedded = self.vectors.embed(forms)
        near = _similarities(self.vectors, self.whitening, embedded, [s for _, s in sets])
        # "shekels" starts with the piece "she", and is no nearer to her for it.
        compound = [len(pieces[form]) > 1 for form in forms]
        near[compound] *= np.repeat(COMPOUND_DISCOUNTS, [len(self.seeds), len(self.contrast)])
        probed = embedded @ self.probes[:, :-1].T + self.probes[:, -1]
        guesses = []
        for word, form, casing, scores, probe in zip(words, forms, casings, near, probed):
            best = exact.get(word, int(scores.argmax()))
            name_score = self._name_score(pieces[form], casing, float(probe[0]))
            open_scores = dict(zip(OPEN_CATEGORIES, [name_score, *probe[1:]]))
            likeliest = max(open_scores, key=open_scores.__getitem__)
            close = word in exact or scores[best] >= self.min_similarity
            contrast = best >= len(self.seeds)
            category = None
            if close and (word in exact or sets[best][0] != "name"):
                category = None if contrast else sets[best][0]
            elif open_scores[likeliest] >= MIN_PROBE:
                category = likeliest
            if word not in exact and category in ("place", "nationality"):
                # "Canadian" is nearest to the seed "Canada". The probes tell the two apart.
                category = max(("place", "nationality"), key=open_scores.__getitem__)
            if word not in exact and not _is_wordlike(word):
                category, name_score = None, 0.0
            guesses.append(
                Guess(category, name_score, close and contrast and sets[best][0] in OFFENSIVE)
            )
        return guesses

    def _name_score(self, pieces: list[int], casing: str, probed: float) -> float:
        if len(pieces) < 2:
            return probed + CASING_SHIFTS[casing][0]
        spelled = _spelling_features(self.vectors, pieces) @ self.spelling[:-1] + self.spelling[-1]
        # This probe is noisier, so it has to score 0.9 where the other has to score 0.5.
        return max(probed, 0.55 * float(spelled)) + CASING_SHIFTS[casing][1]


def _is_wordlike(word: str) -> bool:
    letters = word.replace("'", "").replace("’", "").replace("-", "").replace(".", "")
    return letters.isalpha() and (len(letters) > 1 or not letters.isascii())


def _best_forms(
    vectors: WordVectors, words: Sequence[str]
) -> tuple[list[str], dict[str, list[int]]]:
    """The forms that the table knows best, as "Emily" and "hindu", and each form's pieces."""
    choices = [
        [word, word.capitalize(), *[word[:-1]] * (word.endswith("s") and len(word) > 3)]
        for word in words
    ]
    pieces = vectors.pieces([form for choice in choices for form in choice])
    return [
        min(choice, key=lambda form: min(len(pieces[form]) or 3, 3)) for choice in choices
    ], pieces


def _similarities(
    vectors: WordVectors, whitening: np.ndarray, embedded: np.ndarray, sets: list[list[str]]
) -> np.ndarray:
    """For each word and set: the mean of its cosine to the centre and to its two nearest seeds."""
    words = unit(embedded @ whitening)
    columns = []
    for seeds in sets:
        members = unit(_embed_seeds(vectors, tuple(seeds)) @ whitening)
        nearest = np.sort(words @ members.T, axis=1)[:, -2:].mean(axis=1)
        columns.append((nearest + words @ unit(members.mean(axis=0))) / 2)
    return np.stack(columns, axis=1)


@lru_cache(maxsize=64)
def _embed_seeds(vectors: WordVectors, seeds: tuple[str, ...]) -> np.ndarray:
    return vectors.embed(_best_forms(vectors, seeds)[0])


def _spelling_features(vectors: WordVectors, pieces: list[int]) -> np.ndarray:
    rows = vectors.rows(pieces)
    return np.concatenate([rows[0], rows[1:].mean(axis=0)])


def _covariance(features: np.ndarray, shrinkage: float) -> np.ndarray:
    covariance = np.cov(features.T, dtype="f")
    return covariance + shrinkage * covariance.diagonal().mean() * np.eye(len(covariance))


def _discriminant(features: np.ndarray, covariance: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Weights, then an intercept, that score the mean member 1 and the mean word 0."""
    if members.sum() < 10 or members.all():
        return np.zeros(features.shape[1] + 1, "f")
    centre = features.mean(axis=0)
    gap = features[members].mean(axis=0) - centre
    weights = np.linalg.solve(covariance, gap)
    weights /= gap @ weights
    return np.append(weights, -centre @ weights).astype("f")


@lru_cache(maxsize=2)
def _fit_probes(vectors: WordVectors) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    words = vectors.whole_words(PROBE_WORDS)
    table = vectors.rows([row for row, _ in words])
    # Damping a table's dominant directions lets one similarity threshold serve different tables.
    variances, axes = np.linalg.eigh(_covariance(table, 3.0))
    whitening = (axes / np.sqrt(variances)).astype("f")
    sets = builtin("categories") | builtin("contrast")
    near = _similarities(vectors, whitening, table, list(sets.values()))
    covariance = _covariance(table, 0.1)
    probes, found = [], {}
    for name, threshold in OPEN_CATEGORIES.items():
        column = list(sets).index(name)
        members = (near.argmax(axis=1) == column) & (near[:, column] > threshold)
        for _ in range(3 if name == "name" else 1):
            probe = _discriminant(table, covariance, members)
            members = table @ probe[:-1] + probe[-1] > MIN_PROBE
        probes.append(probe)
        found[name] = members
    spelling = np.zeros(2 * vectors.width + 1, "f")
    if len(cut := [i for i, (_, pieces) in enumerate(words) if pieces]) > 1:
        features = np.stack([_spelling_features(vectors, words[i][1]) for i in cut])
        spelling = _discriminant(features, _covariance(features, 0.1), found["name"][cut])
    return whitening, np.stack(probes), spelling
