"""The results of a search for shortcuts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from ..privacy import redact

CATEGORY, WORD = "shortcut", "word"
FOUND, NOT_FOUND, NOT_CHECKED = "found", "not found", "not checked"


class Status(Enum):
    """What a candidate is taken to be. Each value is how the word table says it."""

    NAMED = "you named it as a shortcut"
    STRONG = "it follows the label closely, and its meaning does not back that"
    CLUSTER = "it and words like it follow the label closely, and their meaning does not back that"
    WEAK = "its meaning does not back it, but it says too little to be sure"
    UNJUDGED = "it follows the label, and there is no telling whether it should"
    DEFINES_LABEL = "it seems to be what the label is about"
    MENTION = "it is a word for people, and is treated as one"
    UNUSED = "it follows the label, but the model does not lean on it"
    SUPPORTED = "its meaning backs the way that it pushes"
    UNINFORMATIVE = "it says little about the label, or no more than chance would"

    @property
    def is_sure(self) -> bool:
        return self in (Status.NAMED, Status.STRONG, Status.CLUSTER)

    @property
    def is_listed(self) -> bool:
        return self not in (Status.UNUSED, Status.SUPPORTED, Status.UNINFORMATIVE)


class SkipReason(Enum):
    """Why no word can be a sure shortcut in a task. Each value is how a message says it."""

    FEW_TEXTS = "there are too few distinct texts of each label"
    MANY_LABELS = "words are judged only in tasks with up to 60 labels"
    LANGUAGE = "words are judged only in English"
    NO_ENCODER = "the encoder that judges words could not be loaded"
    TOPIC_LABELS = "the labels seem to turn on topics or jargon, where any word may be evidence"


class Flip(NamedTuple):
    """A text whose decision changes when a shortcut is taken out of it."""

    text: str
    without: str
    before: str
    after: str


@dataclass(frozen=True)
class Shortcut:
    """A candidate that was measured and judged: a shortcut, a suspect, or neither.

    Attributes:
        text: In lower case.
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
    kind: str = field(default=WORD, repr=False)

    @property
    def sure(self) -> bool:
        """Whether it is a shortcut, and not just a suspect. Only those are removed."""
        return self.status.is_sure

    @property
    def reason(self) -> str:
        return self.status.value

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.text, *self.forms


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
    """What `find_shortcuts` returns.

    Attributes:
        outcome: "found", "not found", or "not checked" if there may be shortcuts all the same.
        reason: Why the search is incomplete. It is empty if it is not.
    """

    def __init__(self, words: Iterable[Shortcut] = (), reason: str = "") -> None:
        super().__init__(words)
        self.reason = reason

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
    """

    shortcuts: tuple[Shortcut, ...] = ()
    skipped: SkipReason | None = None
    supported_words: tuple[str, ...] = ()
    model_saw_texts: bool = False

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
        return replace(self, shortcuts=listed)

    def to_dict(self) -> dict[str, Any]:
        shortcuts = [
            vars(found) | {"status": found.status.name} for found in self.brief().shortcuts
        ]
        return vars(self) | {"skipped": self.skipped and self.skipped.name, "shortcuts": shortcuts}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "SearchResult":
        shortcuts = (
            Shortcut(
                **fields
                | {key: tuple(fields[key]) for key in ("counts", "forms")}
                | {"status": Status[fields["status"]]}
            )
            for fields in stored["shortcuts"]
        )
        skipped = stored["skipped"] and SkipReason[stored["skipped"]]
        supported = tuple(stored["supported_words"])
        return cls(tuple(shortcuts), skipped, supported, stored["model_saw_texts"])
