"""The leak in which a test text is also a training text, and copies whose labels conflict."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csc_matrix

from ..data.duplicates import copy_keys
from .association import Association
from .base import Candidates, ShortcutDetector
from .findings import DUPLICATES, SearchResult, Shortcut, Status

# Fewer copies than this are never listed.
MIN_TEXTS = 5


class DuplicateDetector(ShortcutDetector):
    """Duplicates follow no label, so it has no candidates to measure."""

    kind = DUPLICATES
    reads_copies = reads_structure = reads_corpus = True

    def propose(self) -> Candidates:
        return Candidates([], csc_matrix((len(self.data.texts), 0)))

    def judge(self, shortcuts: list[Shortcut], association: Association) -> SearchResult:
        return SearchResult((*self._across_splits(), *self._conflicting()))

    def _across_splits(self) -> Iterator[Shortcut]:
        records = self.data.records
        sizes = Counter(record.split for record in records)
        for split in ("test", "dev"):
            rows = [i for i, record in enumerate(records) if record.seen and record.split == split]
            earlier = "train or dev" if split == "test" and sizes["dev"] else "train"
            text = f"{len(rows):,} of {sizes[split]:,} {split} texts have a copy in {earlier}"
            detail = "A model has seen them, so they flatter its score. Keep copies in one split."
            yield from self._finding(text, detail, rows, sizes[split])

    def _conflicting(self) -> Iterator[Shortcut]:
        data, groups = self.data, defaultdict(list)
        if data.truths is None:
            return
        keys = copy_keys(data.texts, data.records, data.in_chunks)
        sizes = Counter(keys)
        for i, key in enumerate(keys):
            if sizes[key] > 1:
                groups[key].append(i)

        def conflict(rows: list[int]) -> bool:
            answers = data.answers[rows]
            return bool(((answers >= 0) & (answers < answers.max(axis=0))).any())

        rows = [rows[0] for rows in groups.values() if conflict(rows)]
        text = f"{len(rows):,} texts have copies with another label"
        detail = "No model can get both right. Check how the rows were labelled and merged."
        yield from self._finding(text, detail, rows, len(sizes))

    def _finding(self, text: str, detail: str, rows: list[int], total: int) -> Iterator[Shortcut]:
        """Its `share` is that of the texts."""
        data = self.data
        if len(rows) >= max(MIN_TEXTS, data.thresholds.duplicate_rate * total):
            yield Shortcut(
                text,
                label="",
                support=0.0,
                lean=0.0,
                share=len(rows) / total,
                count=len(rows),
                status=Status.DATA_FAULT,
                example=min((data.texts[i] for i in rows), key=len),
                counts=tuple(np.sum(data.has_label[rows], axis=0).tolist()),
                kind=self.kind,
                detail=detail,
            )
