"""Which texts belong to which group."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

import numpy as np
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc

from ..attribution.learning import Words
from ..attribution.marker import AnyMarker
from ..attribution.table import WordTable
from ..data.docs import GROUP_KEY
from ..data.records import Membership
from ..models.tokens import MakeDoc, Tokens
from .columns import NumericGroup, column_groups

# A word takes a side once training has seen it in this many texts.
MIN_LEANING = 5


class GroupSource(Enum):
    COLUMN = "column"
    TERMS = "terms"
    CATEGORIES = "categories"


class Group(NamedTuple):
    """`toward` narrows a category to its words that the model links with that label.

    `source` is None if it is that of the groups which the metrics are about.
    """

    name: str
    toward: str | None = None
    source: GroupSource | None = None


# All the texts that are in any group of terms or of categories. No other group lacks a name.
ANY = Group("")


@dataclass(frozen=True)
class Groups:
    """`members` has a boolean per text. Those that are `crossed` are of several columns at once.

    The `others`, such as those of other sources, are tested too, but no metric is about them.
    `numeric` are the groups from columns that were cut into bands.
    """

    source: GroupSource
    members: dict[Group, np.ndarray]
    crossed: Collection[Group] = ()
    others: dict[Group, np.ndarray] = field(default_factory=dict)
    numeric: dict[Group, NumericGroup] = field(default_factory=dict)
    absent_terms: Sequence[str] = ()


def find_groups(
    docs: Sequence[Doc],
    terms: Sequence[str],
    words: Words,
    make_doc: MakeDoc,
    codes: Collection[str] = (),
    subjects: Collection[str] = (),
) -> Groups:
    """From the Docs' group columns, `terms` and the mentions. The first that has any leads.

    `codes` are the columns whose numbers are names, and so are not cut into bands. Mentions of
    the `subjects` make no group.
    """
    column = [doc.user_data.get(GROUP_KEY) for doc in docs]
    found = [from_column(column, codes)] if any(column) else []
    found += [from_terms(make_doc, docs, terms)] if terms else []
    first, *rest = *found, from_categories(Tokens.of(docs), *words, subjects)
    others = {
        group._replace(source=groups.source): inside
        for groups in rest
        for group, inside in groups.members.items()
    }
    return replace(first, others=first.others | others)


def _with_union(source: GroupSource, members: dict[Group, np.ndarray]) -> Groups:
    members = {name: inside for name, inside in members.items() if inside.any()}
    union = {ANY: np.any(list(members.values()), axis=0)} if members else {}
    return Groups(source, union | members)


def from_column(rows: Sequence[Membership], codes: Collection[str] = ()) -> Groups:
    single, extra, crossed, numeric = column_groups(rows, codes)
    members = {Group(name): inside for name, inside in (single | crossed).items()}
    others = {Group(name): inside for name, inside in extra.items()}
    by_group = {Group(name): numeric_group for name, numeric_group in numeric.items()}
    return Groups(GroupSource.COLUMN, members, set(map(Group, crossed)), others, by_group)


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
    groups = _with_union(
        GroupSource.TERMS, {Group(term): inside for term, inside in members.items()}
    )
    return replace(
        groups, absent_terms=[term for term, inside in members.items() if not inside.any()]
    )


def from_categories(
    tokens: Tokens, table: WordTable, marker: AnyMarker, subjects: Collection[str] = ()
) -> Groups:
    """A group per category, and one for its words that lean toward each label.

    The leaning ones show a bias between two sets of names, say, that the whole category hides.
    """
    categories = marker.mark(tokens).categories
    members: dict[Group, np.ndarray] = {}
    counts = np.array([name is not None and name not in subjects for name in marker.names])
    for position in np.flatnonzero(counts[categories]):
        name = str(marker.names[categories[position]])
        row = table.by_word.get(tokens.vocab.strings[int(tokens.orths[position])].lower())
        leans = row is not None and (row.shap or 0) > 0 and sum(row.counts) >= MIN_LEANING
        for group in [Group(name), Group(name, row.label)] if row and leans else [Group(name)]:
            if group not in members:
                members[group] = np.zeros(len(tokens), bool)
            members[group][tokens.owners[position]] = True
    order = sorted(members, key=lambda group: (group.name, group.toward or ""))
    return _with_union(GroupSource.CATEGORIES, {group: members[group] for group in order})
