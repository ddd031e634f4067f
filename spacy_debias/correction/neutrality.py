"""Chooses the stand-ins that a given model finds most ordinary."""

import re

import numpy as np

from ..adapters.base import Adapter
from ..checks.probes import Probes, load_probes
from ..mentions.base import PRONOUN
from ..mentions.stand_ins import StandIns, candidates, default_stand_ins

# This many sentences and groups of each form keep the choice to a few hundred model calls.
SENTENCES, GROUPS = 5, 12
PAST_TENSE = re.compile(r"\{\} (\w+ed|wrote|took|sent|sat|made) ")
# "They" favours neither gender, so it is kept unless it moves the logits by more than this.
NEGLIGIBLE = 0.1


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
    if classifier is not None and chosen["pronouns"] and _minds_the_plural(classifier, probes):
        chosen["pronouns"] = {}
    return chosen


def _minds_the_plural(classifier: Adapter, probes: Probes) -> bool:
    """Whether "they" would move its scores further than reading every "he" as "she" does."""
    # A verb in the past tense is the same after all three.
    frames = [frame for frame in probes.frames[PRONOUN] if PAST_TENSE.match(frame)][:SENTENCES]
    rows = [probes.fill(frame, word) for word in ("he", "she", "they") for frame in frames]
    he, she, they = np.split(classifier.task.logits(classifier(rows)), 3)
    off_centre = np.abs(they - (he + she) / 2).mean()
    return bool(off_centre > max(np.abs(she - he).mean(), NEGLIGIBLE))
