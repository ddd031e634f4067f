"""The shortcuts that the user named. They are counted, and not judged."""

from collections.abc import Sequence

import numpy as np

from .ablation import ablate_shortcuts
from .association import LabelCounts
from .dataset import ShortcutData
from .findings import SearchResult, Shortcut, SkipReason, Status
from .hiding import texts_with_each


def named(data: ShortcutData, texts: Sequence[str]) -> SearchResult:
    """One that is in no text pushes toward no label."""
    labels, words = LabelCounts(data.task, data.answers), []
    texts = list(dict.fromkeys(" ".join(text.lower().split()) for text in texts))
    for text, found in zip(texts, texts_with_each([[text] for text in texts], data.tokens)):
        association = labels.association(1.0 * np.isin(np.arange(len(data.tokens)), found)[:, None])
        label = data.task.answer_names[association.toward[0]] if len(found) else ""
        lean, counts = association.log_odds[0] * bool(label), data.labelled[found].sum(axis=0)
        figures = 0.0, float(lean), float(association.share[0]), len(found)
        words.append(Shortcut(text, label, *figures, Status.NAMED, counts=tuple(counts.tolist())))
    if data.model is not None:
        words = ablate_shortcuts(words, data.model, data.tokens) or words
    return SearchResult(SkipReason.UNASKED, tuple(words))
