"""The review in a page: groups of findings, each with what removing it does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..shortcuts.findings import Shortcut
from ..shortcuts.naming import as_setting


@dataclass(frozen=True)
class ReviewGroup:
    """Findings that a reader marks "remove" or "keep" together.

    Attributes:
        texts: How many of the texts hold one of them.
        changed: How many decisions change when they alone are removed.
        score: The expected macro-F1 if only this group's mark differs from its default.
        examples: Texts that hold one, each with the finding.
    """

    shortcuts: Sequence[Shortcut]
    texts: int
    changed: int
    score: float | None
    examples: Sequence[tuple[Shortcut, str]]

    @property
    def is_removed_by_default(self) -> bool:
        return self.shortcuts[0].status.is_repaired

    @property
    def settings(self) -> list[Any]:
        """Its entries in a decisions file."""
        return list(map(as_setting, self.shortcuts))


@dataclass(frozen=True)
class Review:
    """
    Attributes:
        score: Macro-F1 as it is. It is None if no score can be predicted.
        default_score: The expected macro-F1 with every mark at its default.
        is_sample: Whether the figures are estimated from a sample of the texts.
        stand_in: Whether they are those of a bag of words that is fitted again each time.
        command: What applies the decisions file.
    """

    groups: Sequence[ReviewGroup]
    score: float | None
    default_score: float | None
    is_sample: bool
    stand_in: bool
    command: str
