"""The categories that a task's labels speak of, as "sexist" speaks of gender."""

import re
from collections.abc import Sequence

from ..mentions.base import NAME, MentionFinder
from ..models.tokens import MakeDoc

# Model-labelled beginnings of words that, in a label's name, say what the task is about.
LABEL_WORDS = {
    "gender": "sexis|misogyn|gender",
    "ethnicity": "racis|racial|ethnic",
    "nationality": "nationalit",
    "religion": "religio",
    "sexuality": "homophob|sexualit",
    "age": r"ageis|age\b|underage",
    "disability": "ableis|disabilit",
    "politics": "politic|partisan|hyperpartisan",
    "class": "classis|poverty|income",
    "place": "world|countr|region|geograph|travel",
}


def named_by_labels(labels: Sequence[str], finder: MentionFinder, make_doc: MakeDoc) -> set[str]:
    spoken = [label.replace("_", " ") for label in labels]
    text = " ".join(spoken).lower()
    hinted = {name for name, words in LABEL_WORDS.items() if re.search(rf"\b(?:{words})", text)}
    mentions = finder(map(make_doc, spoken))
    return hinted | {mention.category for of_label in mentions for mention in of_label} - {NAME}
