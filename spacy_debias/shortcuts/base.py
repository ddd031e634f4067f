"""The interface of a kind of shortcut. `search` does all that the kinds have in common."""

from collections.abc import Container
from typing import ClassVar, NamedTuple

from scipy.sparse import csc_matrix

from .association import Association
from .dataset import ShortcutData
from .findings import SearchResult, Shortcut
from .repairs import Repair


class Candidates(NamedTuple):
    """`texts` describe them. `matrix` is (examples, candidates), with 1 where one holds one."""

    texts: list[str]
    matrix: csc_matrix


class ShortcutDetector:
    """Finds one kind of shortcut in `data`. Only `propose` is needed.

    The texts come without the leaks that earlier detectors were sure of.
    """

    kind: ClassVar[str]
    # Whether it is given each copy of a repeated text. Otherwise a text counts once.
    reads_copies: ClassVar[bool] = False
    # Whether it is given texts that overlap, as augmented copies do. A template makes them overlap.
    reads_overlaps: ClassVar[bool] = True
    # If so, it goes by the gold labels even where there are a model's decisions, and its texts also
    # lack what earlier detectors have left `pending`.
    reads_structure: ClassVar[bool] = False
    # Whether it is given all the texts, where the others get a sample. It must read structure.
    reads_corpus: ClassVar[bool] = False

    def __init__(self, data: ShortcutData) -> None:
        self.data = data
        # The repairs of findings on which it decides only in `revise`.
        self.pending: list[Repair] = []

    def propose(self) -> Candidates:
        """Everything of this kind that might follow the label."""
        raise NotImplementedError

    def measure(self, matrix: csc_matrix) -> Association:
        return self.data.label_counts.association(matrix)

    def judge(self, shortcuts: list[Shortcut], association: Association) -> SearchResult:
        """Decide which candidates are legitimate, by changing their `status`, and add `repairs`.

        They come in the order of `propose`, as suspects if they follow the label significantly.
        """
        return SearchResult(tuple(shortcuts))

    def revise(self, result: SearchResult) -> SearchResult:
        """Change the joint result, once every detector has judged its candidates."""
        return result

    def prepare_repair(self, result: SearchResult, frequent: Container[str]) -> SearchResult:
        """Add what a correction needs to the result. It may store only the `frequent` words."""
        return result
