"""What the judge says of a word, and of a task."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from ..privacy import redact

CATEGORY = "shortcut"
FOUND, NOT_FOUND, NOT_CHECKED = "found", "not found", "not checked"


class Status(Enum):
    """What a word is taken to be. Each value is how the word table says it."""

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
    """Whether the judge can be trusted on a task. Each other value says why not."""

    ENOUGH = ""
    UNASKED = "you named the shortcuts"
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
    """A word or phrase that was judged.

    Attributes:
        text: In lower case.
        label: What it pushes toward.
        support: From 0 to 1, how far its meaning backs that push. Above 0.5 it is evidence.
        lean: How far it raises the log-odds of that label: the model's if it was tried on one, and
            otherwise the data's.
        share: How much of the uncertainty about the label it removes, from 0 to 1.
        count: The texts that hold it. `counts` are the same, by label.
        example: One of them. It is that of `flip`, if a decision was seen to flip.
        forms: What is hidden with it: itself with its punctuation, and what comes only with it.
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


def why_not_checked(depth: SkipReason, listed: Iterable[Shortcut]) -> str:
    """Why finding no shortcut would not mean that there is none. It is empty if it would."""
    if depth not in (SkipReason.ENOUGH, SkipReason.UNASKED):
        return depth.value
    for word in listed:
        if word.status is Status.NAMED and not word.count:
            return f"no text holds “{redact(word.text)}”"
        if word.status is Status.UNJUDGED:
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
    """
    Attributes:
        words: Every word and phrase that was judged, the worst first.
        evidence: The words whose meaning bears strongly on a label.
        model_saw_texts: Whether the model seems to have been fitted on the judged texts.
    """

    depth: SkipReason
    words: tuple[Shortcut, ...] = ()
    evidence: tuple[str, ...] = ()
    model_saw_texts: bool = False

    @property
    def listed(self) -> list[Shortcut]:
        """The shortcuts, and then the suspects."""
        return [word for word in self.words if word.status.is_listed]

    @property
    def unchecked(self) -> str:
        return why_not_checked(self.depth, self.listed)

    def brief(self) -> "SearchResult":
        """What a pipeline keeps. It must not carry the texts that it was made from."""
        words = tuple(replace(word, example="", flip=None) for word in self.listed)
        return replace(self, words=words)

    def to_dict(self) -> dict[str, Any]:
        words = [vars(word) | {"ruling": word.status.name} for word in self.brief().words]
        return vars(self) | {"depth": self.depth.name, "words": words}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "SearchResult":
        words = (
            Shortcut(
                **own
                | {key: tuple(own[key]) for key in ("counts", "forms")}
                | {"ruling": Status[own["ruling"]]}
            )
            for own in stored["words"]
        )
        evidence = tuple(stored["evidence"])
        return cls(SkipReason[stored["depth"]], tuple(words), evidence, stored["model_saw_texts"])
