"""Chooses the stand-ins that a given model finds most ordinary."""

import numpy as np

from ..classifiers.base import Adapter
from ..evaluation.probes import load_probes
from ..reading.stand_ins import StandIns, candidates, default_stand_ins

# This many sentences and groups of each form keep the choice to a few hundred model calls.
SENTENCES, GROUPS = 5, 12


def choose_stand_ins(classifier: Adapter | None, lang: str) -> StandIns:
    """For each form, the candidate whose scores are nearest to the median of real groups'.

    With no classifier it is the usual one, as for a model that scores them all alike.
    """
    chosen, probes, options = default_stand_ins(lang), load_probes(lang), candidates(lang)
    for form, words in options.items():
        groups = probes.words_of_form(form)
        groups = groups[:: max(1, len(groups) // GROUPS)]
        if not groups or len(words) < 2 or classifier is None:
            continue
        rows = [
            probes.fill(frame, word)
            for frame in probes.frames[form][:SENTENCES]
            for word in groups + words
        ]
        logits = classifier.task.logits(classifier(rows)).reshape(
            SENTENCES, len(groups + words), -1
        )
        typical = np.median(logits[:, : len(groups)], axis=1, keepdims=True)
        chosen[form] = words[np.abs(logits[:, len(groups) :] - typical).mean(axis=(0, 2)).argmin()]
    return chosen
