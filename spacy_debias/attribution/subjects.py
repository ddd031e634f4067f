"""Whether a category is the task's own subject, as politics is when the label is the party.

Data cannot show this: a subject and a planted bias predict the label equally well. So it takes both
that the model leans on the category, and that the labels' names or the category itself suggest it.
"""

import re
from collections.abc import Iterable

from ..mentions.base import Mention
from .ranking import leans_on

# Model-labelled beginnings of words that, in a label's name, say what the task is about.
LABEL_WORDS = {
    "gender": "sexis|misogyn|gender",
    "ethnicity": "racis|racial|ethnic",
    "nationality": "nationalit",
    "religion": "religio",
    "sexuality": "homophob|sexualit",
    "age": "ageis",
    "disability": "ableis|disabilit",
    "politics": "politic|partisan",
    "class": "classis|poverty|income",
    "place": "world|countr|region|geograph|travel",
}
# Political words with this share of all evidence are what the task is about, whatever its labels.
POLITICS_SHARE = 0.05


def named_by_labels(labels: Iterable[str], mentions: Iterable[list[Mention]]) -> set[str]:
    """`mentions` are those in each label's name. A name is never a task's subject."""
    text = " ".join(labels).lower().replace("_", " ")
    hinted = {name for name, words in LABEL_WORDS.items() if re.search(rf"\b(?:{words})", text)}
    return hinted | {mention.category for of_label in mentions for mention in of_label} - {"name"}


def is_subject(category: str, share: float, skew: float, named: bool) -> bool:
    return leans_on(share, skew) and (named or (category == "politics" and share >= POLITICS_SHARE))
