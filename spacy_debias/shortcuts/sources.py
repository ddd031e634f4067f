"""Sources, such as sites or shops, that each have their own words and their own rate of labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from ..data.records import Record
from ..data.source import column_key
from ..errors import DebiasError
from .association import LabelCounts

# A source has a label if this many of its texts do.
MIN_TEXTS = 3
# A word only marks a source if, within sources, it has under this part of its apparent effect on
# the label, and under this many standard errors.
MAX_EFFECT, MAX_Z = 0.25, 2.5


def source_column(records: Sequence[Record], source: object) -> str:
    """The key of the column that the user named."""
    names = dict.fromkeys(name for record in records for name in record.columns or ())
    if not isinstance(source, str) or column_key(source) not in names:
        listed = f"one of: {', '.join(names)}" if names else "a file or a frame with such a column"
        raise DebiasError(
            f"The data has no column {source!r:.60} beside its texts and labels. "
            f"Give `source` {listed}."
        )
    return column_key(source)


def sources_of(records: Sequence[Record], column: str) -> list[str]:
    """Texts with an empty cell are a source of their own."""
    return [record.cell(column) for record in records]


def _membership(sources: Sequence[str]) -> tuple[np.ndarray, csr_matrix]:
    """The sources' names, and a (sources, texts) matrix with a 1 for each text."""
    names, which = np.unique(np.array(sources, object), return_inverse=True)
    return names, csr_matrix((np.ones(len(which)), (which, np.arange(len(which)))))


def labels_by_source(sources: Sequence[str], labels: LabelCounts) -> dict[str, np.ndarray]:
    """For each source, (questions, answers) counts of its texts."""
    names, membership = _membership(sources)
    counts = (membership @ labels.has_answer).reshape(-1, *labels.task.shape)
    return dict(zip(names.tolist(), counts))


def has_several_labels(counts: np.ndarray) -> bool:
    return bool(((counts >= MIN_TEXTS).sum(axis=1) > 1).any())


def overlap_sentence(sources: Sequence[str], labels: LabelCounts) -> str:
    """Says which sources have only one label. It is empty if none that matters has."""
    counts = labels_by_source(sources, labels)
    single = [
        of_source[0].sum() for of_source in counts.values() if not has_several_labels(of_source)
    ]
    if len(single) == len(counts):
        return "Each source has only one label, so source and label cannot be separated."
    if sum(single) < 2 * MIN_TEXTS:
        return ""
    return (
        f"{len(single):,} of the {len(counts):,} sources, with {sum(single) / len(sources):.0%} of "
        "the texts, have only one label. For those, source and label cannot be separated."
    )


def only_mark_a_source(
    matrix: Any, toward: np.ndarray, sources: Sequence[str], labels: LabelCounts
) -> np.ndarray:
    """For each column of a (texts, words) matrix, whether its link to its label is the source's.

    The test within sources is that of Cochran, Mantel and Haenszel.
    """
    _, membership = _membership(sources)
    sizes = membership.getnnz(axis=1)[:, None]
    answers = labels.has_answer[:, toward].astype("d")
    label_rates, word_rates = membership @ answers / sizes, (membership @ matrix).toarray() / sizes
    deviations = answers - answers.mean(axis=0), answers - membership.T @ label_rates
    overall, within = (np.asarray(matrix.multiply(d).sum(axis=0)).ravel() for d in deviations)
    spread, spread_within = ((d**2).sum(axis=0) for d in deviations)
    variance = (sizes * label_rates * (1 - label_rates) * word_rates * (1 - word_rates)).sum(axis=0)
    is_small = within * spread < MAX_EFFECT * overall * spread_within
    # With no variance, the word is only in sources that have one label.
    return is_small & (abs(within) < MAX_Z * np.sqrt(variance)) & (variance >= 1)
