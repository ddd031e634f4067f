"""The ranked word table: what is known and decided about each training word."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ..errors import check_format
from ..task import Task

FORMAT = 1
ROLES = ("irrelevant", "normal", "stereotype")
CORRECT, KEEP, REVIEW = DECISIONS = ("correct", "keep", "review")


class Word(NamedTuple):
    """`counts` are the texts that hold the word, by label. `shap` is its mean toward `label`."""

    word: str
    category: str | None
    label: str
    counts: list[int]
    entropy: float
    shap: float
    shap_error: float | None
    importance: float
    evidence: float
    decision: str
    reason: str

    @property
    def role(self) -> str:
        """The paper's S, D or U."""
        return ROLES[2 if self.decision == CORRECT else int(self.importance > 0)]


class Category(NamedTuple):
    """`share` is the category's part of all the words' evidence; `skew` is in sigmas."""

    name: str
    words: int
    mentions_per_text: float
    share: float
    skew: float
    corrected: bool
    reason: str


@dataclass(frozen=True)
class WordTable:
    """`overrides` are the user's decisions, which may name words that training never saw."""

    task: Task
    selection: str
    words: list[Word]
    categories: list[Category]
    overrides: dict[str, str]

    @cached_property
    def by_word(self) -> dict[str, Word]:
        return {row.word: row for row in self.words}

    @property
    def corrected_categories(self) -> list[str]:
        return [category.name for category in self.categories if category.corrected]

    @property
    def corrects_anything(self) -> bool:
        decisions = [*(row.decision for row in self.words), *self.overrides.values()]
        return bool(self.corrected_categories) or CORRECT in decisions

    def reviewed(self, decisions: Mapping[str, str], reason: str = "your review") -> "WordTable":
        """The table with these decisions in place of its own."""
        known = self.by_word
        changes = {w: d for w, d in decisions.items() if w not in known or known[w].decision != d}
        words = [
            row._replace(decision=changes[row.word], reason=reason) if row.word in changes else row
            for row in self.words
        ]
        return replace(self, words=words, overrides=self.overrides | changes)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "labels": list(self.task.labels),
            "exclusive": self.task.exclusive,
            "selection": self.selection,
            "words": [list(row) for row in self.words],
            "categories": [list(category) for category in self.categories],
            "overrides": self.overrides,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "WordTable":
        check_format("word table", stored, FORMAT)
        return cls(
            Task(tuple(stored["labels"]), stored["exclusive"]),
            stored["selection"],
            [Word._make(row) for row in stored["words"]],
            [Category(*category) for category in stored["categories"]],
            dict(stored["overrides"]),
        )
