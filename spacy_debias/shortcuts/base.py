"""The interface of a kind of shortcut. `search` does all that the kinds have in common."""

from collections.abc import Container, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.sparse import csc_matrix

from ..models.tokens import Tokens
from .association import Association
from .dataset import ShortcutData
from .findings import SearchResult, Shortcut


class Candidates(NamedTuple):
    """`texts` describe them. `matrix` is (examples, candidates), with 1 where one holds one."""

    texts: list[str]
    matrix: csc_matrix


class ShortcutDetector:
    """Finds one kind of shortcut in `data`, which has no repeated text.

    Only `propose` is needed.
    """

    kind: ClassVar[str]

    def __init__(self, data: ShortcutData) -> None:
        self.data = data

    def propose(self) -> Candidates:
        """Everything of this kind that might follow the label."""
        raise NotImplementedError

    def judge(self, shortcuts: list[Shortcut], association: Association) -> SearchResult:
        """Decide which candidates are legitimate, by changing their `status`.

        They come in the order of `propose`, as suspects if they follow the label significantly.
        """
        return SearchResult(tuple(shortcuts))

    def prepare_repair(self, result: SearchResult, frequent: Container[str]) -> SearchResult:
        """Add what a correction needs to the result. It may store only the `frequent` words."""
        return result

    @staticmethod
    def match(shortcuts: Sequence[Shortcut], tokens: Tokens) -> list[np.ndarray]:
        """For each shortcut, the indices of the texts that hold it, if texts can show that."""
        return [np.zeros(0, "int64") for _ in shortcuts]

    @staticmethod
    def remove(shortcuts: Sequence[Shortcut], tokens: Tokens) -> Tokens:
        """The same texts without the shortcuts, as far as they can be removed."""
        return tokens
