"""Settles whether a category that the model cannot do without is the task's subject.

Data cannot show this: a subject and a strong bias predict the label equally well. So the labels'
names or the user must say.
"""

import json
from collections.abc import Sequence

from ..errors import DebiasError
from . import ranking
from .hiding_costs import HidingEffects
from .learning import TableSettings, Words
from .subjects import named_by_labels
from .table import CategoryReason

UNDECIDED = CategoryReason.LEANED_ON, CategoryReason.PROTECTED
# A task that can be done without political words is still about them if they give this share of
# all evidence, as in telling partisan news from other news.
POLITICS, POLITICS_SHARE = "politics", 0.05


def with_subjects(words: Words, hiding: HidingEffects | None, setup: TableSettings) -> Words:
    """The words, with the task's subjects left alone. With no labels there is no `hiding`."""
    table = words.table
    undecided = {c.name: c for c in table.categories if c.ground in UNDECIDED}
    needed = hiding.needed(undecided) if hiding and undecided else []
    named = named_by_labels(table.task.labels, setup.finder, setup.make_doc)
    if unexplained := [name for name in needed if name not in named]:
        raise DebiasError(_question(unexplained, setup.policy.subject))
    politics = undecided.get(POLITICS)
    if (
        politics
        and politics.share >= POLITICS_SHARE
        and ranking.leans_on(politics.share, politics.skew)
    ):
        needed.append(POLITICS)
    if not needed:
        return words
    table = table.leaving(needed, CategoryReason.SUBJECT)
    return Words(table, words.marker.with_table(table))


def _question(unexplained: list[str], declared: Sequence[str]) -> str:
    subjects = json.dumps([*declared, *unexplained])
    return (
        f"Without the words for {' and '.join(unexplained)}, the model is near chance on the texts "
        "that hold them. Either the task is about that, or the labels are biased, and the data "
        f"cannot tell which. To keep those words, give `subject={subjects}`. To hide them, give "
        '`scope=["all"]`.'
    )
