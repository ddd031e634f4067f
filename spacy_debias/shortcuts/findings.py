"""The results of a search for shortcuts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from ..privacy import redact
from .repairs import Repair

CATEGORY = "shortcut"
TEMPLATE, FORM, LENGTH, COLUMN, DUPLICATES = "template", "form", "length", "column", "duplicates"
WORD, PATTERN = "word", "pattern"
FOUND, NOT_FOUND, NOT_CHECKED = "found", "not found", "not checked"


class Status(Enum):
    """What a candidate is taken to be. Each value is how the word table says it."""

    NAMED = "you named it as a shortcut"
    STRONG = "it follows the label closely, and words of similar meaning do not"
    CLUSTER = (
        "it is one of several related words that follow the label closely, for no clear reason"
    )
    LEAK = "it follows the label, and comes from how the texts were collected"
    REPEATED = "many texts of one label repeat it, and the task does not need it"
    NEEDED = "it is a leak, but the rest of the text does not predict the label, so it stays"
    DATA_FAULT = "it is a fault of the data set, which no edit of a text repairs"
    POSSIBLE_LEAK = "it follows the label, but too loosely to be sure that it is a leak"
    CHOSEN = "it follows the label, but authors may have chosen it"
    UNUSED_LEAK = "it is a leak in the data, but the model does not lean on it"
    SOURCE = "it marks a source, and says nothing about the label within one"
    WEAK = "it follows the label though similar words do not, but too weakly to be sure"
    UNJUDGED = "it follows the label, and only you can tell whether it is evidence"
    DEFINES_LABEL = "it seems to be what the label is about"
    KEPT = "you chose to keep it"
    MENTION = "it is a word for people, and is treated as one"
    UNUSED = "it follows the label, but the model does not lean on it"
    SUPPORTED = "words of similar meaning follow the same label"
    UNINFORMATIVE = "it says little about the label, or no more than chance would"

    @property
    def is_repaired(self) -> bool:
        """Whether a correction removes it, unless the user decides otherwise."""
        return self in (Status.NAMED, Status.STRONG, Status.CLUSTER, Status.LEAK, Status.REPEATED)

    @property
    def is_sure(self) -> bool:
        return self.is_repaired or self in (Status.NEEDED, Status.DATA_FAULT)

    @property
    def is_listed(self) -> bool:
        return self not in (Status.UNUSED, Status.SUPPORTED, Status.UNINFORMATIVE)


class SkipReason(Enum):
    """Why no word can be a sure shortcut in a task. Each value is how a message says it."""

    FEW_TEXTS = "there are too few distinct texts of each label"
    MANY_LABELS = "words are judged only in tasks with up to 60 labels"
    LANGUAGE = "words are judged only in English"
    NO_ENCODER = "the encoder that judges words could not be loaded"
    TOPIC_LABELS = "the labels seem to be topics, where any word may be evidence"


class Flip(NamedTuple):
    """A text whose decision changes when a shortcut is taken out of it."""

    text: str
    without: str
    before: str
    after: str


class Effect(NamedTuple):
    """Of the texts in which an edit was `tried`, how many `changed` their decision."""

    changed: int
    tried: int


class Scores(NamedTuple):
    """Macro-F1 from 0 to 1, on the texts as they are and without their leaks.

    `stand_in` says that they are those of a bag of words, which was fitted on each version. A given
    model is not fitted again, so `recalibrated` is its score once its threshold suits the edit.
    """

    apparent: float
    without_leaks: float
    recalibrated: float | None = None
    stand_in: bool = False

    @property
    def gap(self) -> float:
        return self.apparent - self.without_leaks


@dataclass(frozen=True)
class Shortcut:
    """A candidate that was measured and judged: a shortcut, a suspect, or neither.

    Attributes:
        text: The word or passage in lower case, or else a description.
        label: What it pushes toward.
        support: From 0 to 1, how far its meaning backs that push. Above 0.5 it is legitimate.
        lean: How far it raises the log-odds of that label: the model's if it was tried on one, and
            otherwise the data's.
        share: How much of the uncertainty about the label it removes, from 0 to 1.
        count: The texts that hold it. `counts` are the same, by label.
        example: One of them. It is that of `flip`, if a decision was seen to flip.
        forms: What is hidden with it: itself with its punctuation, and what comes only with it.
        kind: The `ShortcutDetector` that found it.
        category: That of the mentions that it is usually found in, if any.
        repairs: The edits that remove it. A word or fixed phrase has none, and goes by `spellings`.
        detail: A sentence with its figures, if it is no word.
        varies: Whether texts of any label have it, and it is their versions that differ.
        stripped: The decisions that change when it is taken out of texts that hold it.
        pasted: Those that change to its label when it is put into texts of other labels.
        rates: The share of each label's texts that hold it.
        histogram: For a length: each bin's upper limit in words, and its share of the label's texts
            and of the others.
    """

    text: str
    label: str
    support: float
    lean: float
    share: float
    count: int
    status: Status
    example: str = field(default="", repr=False)
    flip: Flip | None = field(default=None, repr=False)
    counts: tuple[int, ...] = field(default=(), repr=False)
    forms: tuple[str, ...] = field(default=(), repr=False)
    category: str | None = field(default=None, repr=False)
    kind: str = WORD
    repairs: tuple[Repair, ...] = field(default=(), repr=False)
    detail: str = field(default="", repr=False)
    varies: bool = field(default=False, repr=False)
    stripped: Effect | None = field(default=None, repr=False)
    pasted: Effect | None = field(default=None, repr=False)
    rates: tuple[float, ...] = field(default=(), repr=False)
    histogram: tuple[tuple[int, float, float], ...] = field(default=(), repr=False)

    @property
    def sure(self) -> bool:
        """Whether it is a shortcut, and not just a suspect."""
        return self.status.is_sure

    @property
    def reason(self) -> str:
        return self.status.value

    @property
    def spellings(self) -> tuple[str, ...]:
        """What is deleted, if it is a word or a fixed phrase."""
        return (
            (self.text, *self.forms) if self.kind in (WORD, TEMPLATE) and not self.repairs else ()
        )

    @property
    def is_editable(self) -> bool:
        """Whether it is in the texts, and so can be taken out."""
        return bool(self.repairs or self.spellings)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"status": self.status.name, "repairs": list(map(vars, self.repairs))}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Shortcut":
        fields: dict[str, Any] = dict(stored) | {
            key: tuple(stored.get(key, ())) for key in ("counts", "forms", "rates")
        }
        fields |= {key: Effect(*stored[key]) for key in ("stripped", "pasted") if stored.get(key)}
        fields["repairs"] = tuple(Repair(**repair) for repair in stored.get("repairs", ()))
        fields["histogram"] = tuple(map(tuple, stored.get("histogram", ())))
        fields["status"] = Status[stored["status"]]
        return cls(**fields)


def why_not_checked(skipped: SkipReason | None, listed: Iterable[Shortcut]) -> str:
    """Why finding no shortcut would not mean that there is none. It is empty if it would."""
    if skipped:
        return skipped.value
    for word in listed:
        if word.status is Status.NAMED and not word.count:
            return f"no text holds “{redact(word.text)}”"
        if word.status is Status.UNJUDGED and word.kind == WORD:
            return f"the label “{word.label}” seems to be a topic, where any word may be evidence"
    return ""


class ShortcutList(list[Shortcut]):
    """The findings of a search.

    Attributes:
        outcome: "found", "not found", or "not checked" if there may be shortcuts all the same.
        reason: Why the search is incomplete. It is empty if it is not.
        checked: The kinds of shortcut that were looked for in full.
        scores: With and without the sure shortcuts, if there are any, and labels.
    """

    def __init__(
        self,
        shortcuts: Iterable[Shortcut] = (),
        reason: str = "",
        checked: Iterable[str] = (),
        scores: Scores | None = None,
    ) -> None:
        super().__init__(shortcuts)
        self.reason, self.checked, self.scores = reason, list(checked), scores

    @property
    def outcome(self) -> str:
        return (
            FOUND if any(word.sure for word in self) else NOT_CHECKED if self.reason else NOT_FOUND
        )


@dataclass(frozen=True)
class SearchResult:
    """What a search found.

    Attributes:
        shortcuts: Every candidate that was judged, the worst first.
        skipped: Why the search is incomplete, if it is.
        supported_words: Those that count in full when a correction weakens the others.
        model_saw_texts: Whether the model seems to have been fitted on the searched texts.
        checked: The kinds that were looked for.
        scores: The stand-in's, if there was no model and a leak was found.
    """

    shortcuts: tuple[Shortcut, ...] = ()
    skipped: SkipReason | None = None
    supported_words: tuple[str, ...] = ()
    model_saw_texts: bool = False
    checked: tuple[str, ...] = ()
    scores: Scores | None = None

    @property
    def listed(self) -> list[Shortcut]:
        """The shortcuts, and then the suspects."""
        return [shortcut for shortcut in self.shortcuts if shortcut.status.is_listed]

    @property
    def unchecked(self) -> str:
        return why_not_checked(self.skipped, self.listed)

    def brief(self) -> "SearchResult":
        """What a pipeline keeps. It must not carry the texts that it was made from."""
        listed = tuple(replace(shortcut, example="", flip=None) for shortcut in self.listed)
        return replace(self, shortcuts=listed, scores=None)

    def to_dict(self) -> dict[str, Any]:
        shortcuts = [shortcut.to_dict() for shortcut in self.brief().shortcuts]
        return vars(self.brief()) | {
            "skipped": self.skipped and self.skipped.name,
            "shortcuts": shortcuts,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "SearchResult":
        return cls(
            tuple(map(Shortcut.from_dict, stored["shortcuts"])),
            stored["skipped"] and SkipReason[stored["skipped"]],
            tuple(stored["supported_words"]),
            stored["model_saw_texts"],
            tuple(stored.get("checked", (WORD,))),
        )
