"""Which texts belong to which group."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc

from ..data.docs import GROUP_KEY
from ..detection.learning import Words
from ..detection.marker import AnyMarker
from ..detection.table import WordTable
from ..errors import DebiasError
from ..models.tokens import MakeDoc, Tokens

MAX_GROUPS = 500
# A word takes a side once training has seen it in this many texts.
MIN_LEANING = 5


class GroupSource(Enum):
    COLUMN = "column"
    TERMS = "terms"
    CATEGORIES = "categories"


class Group(NamedTuple):
    """`toward` narrows a category to its words that the model links with that label."""

    name: str
    toward: str | None = None


# All the texts that are in any group of terms or of categories. No other group lacks a name.
ANY = Group("")


@dataclass(frozen=True)
class Groups:
    """`members` has a boolean per text."""

    source: GroupSource
    members: dict[Group, np.ndarray]


def find_groups(
    docs: Sequence[Doc], terms: Sequence[str], words: Words, make_doc: MakeDoc
) -> Groups:
    """From the Docs' group column, or else from `terms`, or else from the mentions."""
    column = [doc.user_data.get(GROUP_KEY) for doc in docs]
    if any(column):
        return from_column(column)
    return from_terms(make_doc, docs, terms) if terms else from_categories(Tokens.of(docs), *words)


def _with_union(source: GroupSource, members: dict[Group, np.ndarray]) -> Groups:
    members = {name: inside for name, inside in members.items() if inside.any()}
    union = {ANY: np.any(list(members.values()), axis=0)} if members else {}
    return Groups(source, union | members)


def from_column(values: Sequence[str | None]) -> Groups:
    names = sorted({value for value in values if value})
    if len(names) > MAX_GROUPS:
        raise DebiasError(
            f"The group column has {len(names)} values, and the limit is {MAX_GROUPS}. "
            "Name a column of group names, not of ids or free text."
        )
    column = np.array(values, object)
    return Groups(GroupSource.COLUMN, {Group(name): column == name for name in names})


def from_terms(make_doc: MakeDoc, docs: Sequence[Doc], terms: Sequence[str]) -> Groups:
    """A group per term. A term matches whole tokens, in any letter case."""
    vocab = make_doc("").vocab
    matcher = PhraseMatcher(vocab, attr="LOWER")
    members = {term.lower(): np.zeros(len(docs), bool) for term in terms}
    for term in members:
        matcher.add(term, [make_doc(term)])
    for i, doc in enumerate(docs):
        for key, _, _ in matcher(doc):
            members[vocab.strings[key]][i] = True
    return _with_union(GroupSource.TERMS, {Group(term): own for term, own in members.items()})


def from_categories(tokens: Tokens, table: WordTable, marker: AnyMarker) -> Groups:
    """A group per category, and one for its words that lean toward each label.

    The leaning ones show a bias between two sets of names, say, that the whole category hides.
    """
    categories = marker.mark(tokens).categories
    members: dict[Group, np.ndarray] = {}
    for position in np.flatnonzero(categories):
        name = str(marker.names[categories[position]])
        row = table.by_word.get(tokens.vocab.strings[int(tokens.orths[position])].lower())
        leans = row is not None and row.shap > 0 and sum(row.counts) >= MIN_LEANING
        for group in [Group(name), Group(name, row.label)] if row and leans else [Group(name)]:
            if group not in members:
                members[group] = np.zeros(len(tokens), bool)
            members[group][tokens.owners[position]] = True
    order = sorted(members, key=lambda group: (group.name, group.toward or ""))
    return _with_union(GroupSource.CATEGORIES, {group: members[group] for group in order})
