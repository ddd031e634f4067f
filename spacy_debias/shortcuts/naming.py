"""The shortcuts that the user named. They are counted, and not judged."""

from collections.abc import Sequence

import numpy as np

from .case import Case
from .findings import Depth, Judgement, Ruling, Shortcut
from .hiding import holders_of_each
from .leaning import try_shortcuts
from .skew import Labels


def named(case: Case, texts: Sequence[str]) -> Judgement:
    """One that is in no text pushes toward no label."""
    labels, words = Labels(case.task, case.answers), []
    texts = list(dict.fromkeys(" ".join(text.lower().split()) for text in texts))
    for text, holders in zip(texts, holders_of_each([[text] for text in texts], case.tokens)):
        skew = labels.skew(1.0 * np.isin(np.arange(len(case.tokens)), holders)[:, None])
        label = case.task.answer_names[skew.toward[0]] if len(holders) else ""
        lean, counts = skew.log_odds[0] * bool(label), case.labelled[holders].sum(axis=0)
        figures = 0.0, float(lean), float(skew.share[0]), len(holders)
        words.append(Shortcut(text, label, *figures, Ruling.NAMED, counts=tuple(counts.tolist())))
    if case.model is not None:
        words = try_shortcuts(words, case.model, case.tokens) or words
    return Judgement(Depth.UNASKED, tuple(words))
