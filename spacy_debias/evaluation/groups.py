"""Which texts belong to which group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc

from ..detection.marker import AnyMarker
from ..detection.table import WordTable
from ..errors import DebiasError
from ..models.tokens import Tokens

ANY = "any mention"
MAX_GROUPS = 500
# A word takes a side once training has seen it in this many texts.
MIN_LEANING = 5


@dataclass(frozen=True)
class Groups:
    """`source` is "column", "terms" or "categories". `members` has a boolean per text."""

    source: str
    members: dict[str, np.ndarray]


def _with_union(source: str, members: dict[str, np.ndarray]) -> Groups:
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
    return Groups("column", {name: column == name for name in names})


def from_terms(nlp: Language, docs: Sequence[Doc], terms: Sequence[str]) -> Groups:
    """A group per term. A term matches whole tokens, in any letter case."""
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    members = {term.lower(): np.zeros(len(docs), bool) for term in terms}
    for term in members:
        matcher.add(term, [nlp.make_doc(term)])
    for i, doc in enumerate(docs):
        for key, _, _ in matcher(doc):
            members[nlp.vocab.strings[key]][i] = True
    return _with_union("terms", members)


def from_categories(tokens: Tokens, table: WordTable, marker: AnyMarker) -> Groups:
    """A group per category, and one for its words that lean toward each label.

    The leaning ones show a bias between two sets of names, say, that the whole category hides.
    """
    categories = marker.mark(tokens).categories
    members: dict[str, np.ndarray] = {}
    for position in np.flatnonzero(categories):
        name = str(marker.names[categories[position]])
        row = table.by_word.get(tokens.vocab.strings[int(tokens.orths[position])].lower())
        leans = row is not None and row.shap > 0 and sum(row.counts) >= MIN_LEANING
        for group in [name, f"{name}, toward {row.label}"] if row and leans else [name]:
            if group not in members:
                members[group] = np.zeros(len(tokens), bool)
            members[group][tokens.owners[position]] = True
    return _with_union("categories", dict(sorted(members.items())))
