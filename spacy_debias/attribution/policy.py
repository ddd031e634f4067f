"""The user's settings for which words are corrected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..errors import DebiasError, check_choice
from ..mentions.seeds import Definitions, category_names, check_definitions
from ..privacy import MIN_TEXTS
from ..shortcuts.naming import Named, named_shortcuts
from .selection import Rank, Selection, find_selection

ALL = "all"


@dataclass(frozen=True)
class Policy:
    """Which words to correct. These are the detector's settings of the same names."""

    selection: str | Rank = "evidence"
    proportion: float = 0.05
    min_count: int = MIN_TEXTS
    scope: Sequence[str] | None = None
    categories: Definitions = field(default_factory=dict)
    protect: Sequence[str] = ()
    shortcuts: bool | Sequence[Named] = True
    subject: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.selector  # noqa: B018
        if not 0 <= self.proportion <= 1:
            raise DebiasError(f"The proportion is {self.proportion}. Give one from 0 to 1.")
        if self.min_count < 1:
            raise DebiasError(f"The minimum count is {self.min_count}. Give 1 or more.")
        check_definitions(self.categories)
        check_shortcuts(self.shortcuts)
        if both := set(self.subject) & set(self.scope or ()):
            raise DebiasError(
                f"{min(both)!r} is in `subject`, which keeps it, and in `scope`, which hides it. "
                "Leave it out of one."
            )

    @cached_property
    def selector(self) -> Selection:
        return find_selection(self.selection)

    @property
    def looks_for_shortcuts(self) -> bool:
        """The paper's selections pick their words in their own way, but take named ones."""
        return self.selector.by_category if self.shortcuts is True else bool(self.shortcuts)

    def category_names(self, of_finder: Iterable[str]) -> list[str]:
        """The built-in categories, the user's, and those that a finder adds."""
        return list(dict.fromkeys([*category_names(self.categories), *of_finder]))

    def check_scope(self, of_finder: Iterable[str]) -> None:
        known = [*self.category_names(of_finder), ALL]
        for name in self.scope or ():
            check_choice("category in the scope,", name, known)
        for name in self.subject:
            check_choice("subject", name, known[:-1])

    def listed(self, part: str) -> dict[str, list]:
        """One part of the user's category definitions: seeds, words or patterns."""
        return {name: parts[part] for name, parts in self.categories.items() if parts.get(part)}


def check_shortcuts(setting: object) -> None:
    if isinstance(setting, bool):
        return
    if not isinstance(setting, list | tuple):
        raise DebiasError(
            f"`shortcuts` is {setting!r}. Give True, False, or a list of words and phrases."
        )
    named_shortcuts(setting)
