"""The ranked word table: what is known and decided about each training word."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

from ..errors import DebiasError, check_choice, check_format
from ..shortcuts.findings import SearchResult, Shortcut, Status
from ..task import Task

FORMAT = 3
ROLES = ("irrelevant", "normal", "stereotype")
CORRECT, KEEP, REVIEW = DECISIONS = ("correct", "keep", "review")


class Word(NamedTuple):
    """A row of the word table.

    Attributes:
        label: The one that the word pushes toward.
        counts: The texts that hold it, by label.
        shap: Its mean SHAP value toward `label`. A phrase has none.
        importance: Its mean SHAP value toward the gold label, as in the paper.
        evidence: How much of the model's separation of the labels it gives, times its skew.
        support: How far its meaning backs the way that it pushes, if it was judged.
        lean: For a shortcut or a suspect, how far deleting it moves the model's log-odds.
    """

    word: str
    category: str | None
    label: str
    counts: list[int]
    entropy: float
    shap: float | None
    shap_error: float | None
    importance: float
    evidence: float
    decision: str
    reason: str
    support: float | None = None
    lean: float | None = None

    @property
    def role(self) -> str:
        """The paper's S, D or U."""
        return ROLES[2 if self.decision == CORRECT else int(self.importance > 0)]


class CategoryReason(Enum):
    """Why a category is corrected, or is not. Each value is how the word table says it."""

    SINGLE_WORDS = "the {selection} selection corrects single words"
    IN_SCOPE = "{name} is in the scope"
    OUT_OF_SCOPE = "{name} is out of the scope"
    USER_DEFINED = "you defined {name}"
    SUBJECT = "{name} seems to be the task's own subject"
    DECLARED = "{name} is the task's subject"
    TOO_COSTLY = "correcting {name} would cost more than max_cost"
    LEANED_ON = "the model leans on {name}"
    PROTECTED = "{name} is protected"

    @property
    def corrects(self) -> bool:
        return self not in (
            CategoryReason.SINGLE_WORDS,
            CategoryReason.OUT_OF_SCOPE,
            CategoryReason.SUBJECT,
            CategoryReason.DECLARED,
            CategoryReason.TOO_COSTLY,
        )

    def worded(self, name: str, selection: str) -> str:
        return self.value.format(name=name, selection=selection)


class Category(NamedTuple):
    """`share` is the category's part of all the words' evidence; `skew` is in sigmas.

    `reason` is `ground` in words, for people to read.
    """

    name: str
    words: int
    mentions_per_text: float
    share: float
    skew: float
    corrected: bool
    reason: str
    ground: CategoryReason


@dataclass(frozen=True)
class WordTable:
    """`overrides` are the user's decisions, which may name words that training never saw.

    With `by_category`, a word in a corrected category is corrected only where it is a mention.
    `shortcut_search` is None if no one looked for shortcuts.
    """

    task: Task
    selection: str
    words: list[Word]
    categories: list[Category]
    overrides: dict[str, str]
    by_category: bool
    shortcut_search: SearchResult | None = None

    @cached_property
    def by_word(self) -> dict[str, Word]:
        return {row.word: row for row in self.words}

    @property
    def corrected_categories(self) -> list[str]:
        return [category.name for category in self.categories if category.corrected]

    @property
    def subjects(self) -> list[str]:
        """The categories that the task is about, by the user's word or by the labels' names."""
        grounds = CategoryReason.SUBJECT, CategoryReason.DECLARED
        return [category.name for category in self.categories if category.ground in grounds]

    @cached_property
    def removed(self) -> list[Shortcut]:
        """The shortcuts that are corrected, and any suspects that the user made so."""
        found = (shortcut for shortcut in self.shortcuts if shortcut.text in self.by_word)
        return [shortcut for shortcut in found if self.by_word[shortcut.text].decision == CORRECT]

    @property
    def shortcuts(self) -> list[Shortcut]:
        """With the suspects, but with no word that is corrected as a mention."""
        listed = self.shortcut_search.listed if self.shortcut_search else []
        return [shortcut for shortcut in listed if shortcut.status is not Status.MENTION]

    @property
    def corrects_anything(self) -> bool:
        decisions = [*(row.decision for row in self.words), *self.overrides.values()]
        return bool(self.corrected_categories) or CORRECT in decisions

    def changes_in(self, decisions: Mapping[str, str]) -> dict[str, str]:
        """The decisions that are not the table's own."""
        known = self.by_word
        return {w: d for w, d in decisions.items() if w not in known or known[w].decision != d}

    def reviewed(self, decisions: Mapping[str, str], reason: str = "your review") -> "WordTable":
        """The table with these decisions, on words or phrases, in place of its own."""
        decisions = dict(map(_checked, decisions.items()))
        for reviewed in (shortcut for shortcut in self.shortcuts if shortcut.text in decisions):
            parts = (form for form in reviewed.forms if form in self.by_word)
            decisions = dict.fromkeys(parts, decisions[reviewed.text]) | decisions
        changes = self.changes_in(decisions)
        words = [
            row._replace(decision=changes[row.word], reason=reason) if row.word in changes else row
            for row in self.words
        ]
        # A word that the table keeps is still corrected where it is a mention, so this is news.
        kept = {word: KEEP for word, decision in decisions.items() if decision == KEEP}
        return replace(self, words=words, overrides=self.overrides | kept | changes)

    def leaving(self, names: Collection[str], ground: CategoryReason) -> "WordTable":
        """The table with these categories left as they are, save for the user's own decisions."""
        reasons = {name: ground.worded(name, self.selection) for name in names}
        categories = [
            category._replace(corrected=False, reason=reasons[category.name], ground=ground)
            if category.name in names
            else category
            for category in self.categories
        ]
        words = [
            row._replace(decision=KEEP, reason=reasons[row.category])
            if row.category in reasons and row.word not in self.overrides
            else row
            for row in self.words
        ]
        return replace(self, categories=categories, words=words)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "labels": list(self.task.labels),
            "exclusive": self.task.exclusive,
            "selection": self.selection,
            "words": [list(row) for row in self.words],
            "categories": [[*row[:-1], row.ground.name] for row in self.categories],
            "by_category": self.by_category,
            "overrides": self.overrides,
            "shortcut_search": self.shortcut_search and self.shortcut_search.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "WordTable":
        check_format("word table", stored, FORMAT)
        return cls(
            Task(tuple(stored["labels"]), stored["exclusive"]),
            stored["selection"],
            [Word(*row) for row in stored["words"]],
            [Category._make([*row[:-1], CategoryReason[row[-1]]]) for row in stored["categories"]],
            dict(stored["overrides"]),
            stored["by_category"],
            stored["shortcut_search"] and SearchResult.from_dict(stored["shortcut_search"]),
        )


def _checked(item: tuple[str, str]) -> tuple[str, str]:
    """A word or phrase as the table spells it: in lower case, with single spaces."""
    word, decision = item
    if not isinstance(word, str) or not word.strip():
        raise DebiasError(f"{word!r} is not a word. Give words or phrases to correct or to keep.")
    check_choice("decision", decision, DECISIONS)
    return " ".join(word.lower().split()), decision
