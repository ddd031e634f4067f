"""The user's wishes about which words are corrected."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..errors import DebiasError, check_choice
from ..mentions.seeds import Definitions, category_names, check_definitions

ALL = "all"


SELECTIONS = {
    "evidence": "skewed, but in no category",
    "paper": "contributes, with low entropy",
    "keyword": "high importance",
    "imbword": "low entropy",
}


@dataclass(frozen=True)
class Policy:
    """Which words to correct. These are the detector's settings of the same names."""

    selection: str = "evidence"
    proportion: float = 0.05
    min_count: int = 2
    scope: Sequence[str] | None = None
    categories: Definitions = field(default_factory=dict)
    protect: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_choice("selection", self.selection, SELECTIONS)
        if not 0 <= self.proportion <= 1:
            raise DebiasError(f"The proportion is {self.proportion}. Give one from 0 to 1.")
        if self.min_count < 1:
            raise DebiasError(f"The minimum count is {self.min_count}. Give 1 or more.")
        check_definitions(self.categories)
        for name in self.scope or ():
            check_choice("category in the scope,", name, [*category_names(self.categories), ALL])

    def listed(self, part: str) -> dict[str, list]:
        """One part of the user's category definitions: seeds, words or patterns."""
        return {name: parts[part] for name, parts in self.categories.items() if parts.get(part)}
