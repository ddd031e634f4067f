"""Per-word sums over a corpus. They are integers, so shards merge exactly, in any order."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from ..privacy import MIN_TEXTS
from ..task import Task

# SHAP sums are kept in units of 1 / SCALE.
SCALE = 2.0**24
# What is counted about a word's tokens, besides their number.
TOKEN_COUNTS = ("capital", "lower", "name", "nationality", "place")
PER_ANSWER = ("counts", "explained", "shap", "squares", "gold")


@dataclass
class WordStats:
    """Sums by word, question and answer (see `Task`).

    `counts` and `explained` are texts that hold the word, by gold answer: all of them, and those
    with SHAP values. `shap` and `squares` sum the word's value in a text toward each answer, and
    `gold` sums it toward the gold answer alone. `marks` counts tokens: all, then by TOKEN_COUNTS.
    `mentioned` counts the tokens of each (word, category) that were in a mention. `hashes` are
    those of up to MIN_TEXTS distinct texts that hold the word, and 0 in the unused places.
    """

    task: Task
    index: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.texts = np.zeros(self.task.shape, "int64")
        self.mentioned: Counter[tuple[str, str]] = Counter()
        self._sums = {name: np.zeros((0, *self.task.shape), "int64") for name in PER_ANSWER}
        self._sums["marks"] = np.zeros((0, 1 + len(TOKEN_COUNTS)), "int64")
        self._sums["hashes"] = np.zeros((0, MIN_TEXTS), "int64")

    def __getitem__(self, name: str) -> np.ndarray:
        return self._sums[name][: len(self.index)]

    def rows(self, words: Iterable[str]) -> np.ndarray:
        """Each word's row, which is added if it is new."""
        rows = np.array([self.index.setdefault(w, len(self.index)) for w in words], "int64")
        for name, sums in self._sums.items():
            if len(sums) < len(self.index):
                extra = np.zeros((2 * len(self.index) - len(sums), *sums.shape[1:]), "int64")
                self._sums[name] = np.concatenate([sums, extra])
        return rows

    def add(
        self,
        rows: np.ndarray,
        owners: np.ndarray,
        marks: np.ndarray,
        values: np.ndarray,
        answers: np.ndarray,
    ) -> None:
        """Add a batch. Per token: its word's row, its text, its TOKEN_COUNTS and its SHAP values.

        `values` are NaN in texts that were not explained. `answers` are the texts' gold answers.
        """
        gold = self.task.one_hot(answers)
        self.texts += gold.sum(axis=0)
        np.add.at(self._sums["marks"], rows, np.column_stack([np.ones(len(rows), "int64"), marks]))
        pairs, pair_of = np.unique(rows * len(answers) + owners, return_inverse=True)
        totals = np.zeros((len(pairs), values.shape[1]))
        np.add.at(totals, pair_of, values)
        words, gold = pairs // len(answers), gold[pairs % len(answers)]
        np.add.at(self._sums["counts"], words, gold.astype("int64"))
        known = ~np.isnan(totals[:, 0])
        self.add_values(words[known], totals[known], answers[pairs[known] % len(answers)])

    def add_values(self, words: np.ndarray, values: np.ndarray, answers: np.ndarray) -> None:
        """Per word in a text: its row, its SHAP values there, and the text's gold answers."""
        gold = self.task.one_hot(answers)
        shap = self.task.per_answer(values) * gold.any(axis=2, keepdims=True)
        fixed = np.rint(shap * SCALE)
        additions = (gold, fixed, np.rint(shap**2 * SCALE), fixed * gold)
        for name, addition in zip(PER_ANSWER[1:], additions):
            np.add.at(self._sums[name], words, addition.astype("int64"))

    def add_texts(self, rows: np.ndarray, hashes: np.ndarray) -> None:
        """Note that the word in each of these rows is in the text with that 32-bit hash."""
        held = self._sums["hashes"]
        is_rare = held[rows, -1] == 0
        words = np.unique(rows[is_rare])
        pairs = np.append(rows[is_rare] << 32 | hashes[is_rare], words[:, None] << 32 | held[words])
        rows, hashes = np.divmod(np.unique(pairs[pairs % 2**32 > 0]), 2**32)
        places = np.arange(len(rows)) - rows.searchsorted(rows)
        fits = places < MIN_TEXTS
        held[rows[fits], places[fits]] = hashes[fits]

    def storable(self, min_count: int) -> set[str]:
        """The words that are in enough distinct texts to be saved. See `privacy`."""
        enough = self["hashes"][:, min(min_count, MIN_TEXTS) - 1] > 0
        return set(compress(self.index, enough))

    def merge(self, other: "WordStats") -> "WordStats":
        rows = self.rows(other.index)
        self.texts += other.texts
        self.mentioned += other.mentioned
        for name in (*PER_ANSWER, "marks"):
            self._sums[name][rows] += other[name]
        self.add_texts(rows.repeat(MIN_TEXTS), other["hashes"].ravel())
        return self

    def select(self, words: Sequence[str]) -> "WordStats":
        """The statistics of these words, in this order."""
        chosen = WordStats(self.task, {word: i for i, word in enumerate(words)})
        rows = np.array([self.index[word] for word in words], "int64")
        chosen.texts, chosen.mentioned = self.texts.copy(), self.mentioned.copy()
        chosen._sums = {name: sums[rows] for name, sums in self._sums.items()}
        return chosen
