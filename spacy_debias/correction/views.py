"""The masked copies of a text that the branches read."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..attribution.marker import NORMAL, STEREOTYPE, AnyMarker, TokenMarks
from ..mentions.base import FORMS, GLUED
from ..mentions.glue import cut
from ..models.tokens import PAIR_ORTH, Tokens

PLACEHOLDER = "[group]"
START = "[start]"
# An emoji or a "!" can be the whole message. These never are.
SILENT = " \t\n.,;:-–'\"()/&。，、"


def without_hidden(tokens: Tokens, marks: TokenMarks) -> tuple[Tokens, TokenMarks]:
    """Shortcuts are deleted. A sign in their place would give the label away just as well."""
    if marks.hidden is None:
        return tokens, marks
    hidden = marks.hidden & (tokens.orths != PAIR_ORTH)
    return tokens.without(hidden), TokenMarks(*(array[~hidden] for array in marks[:3]))


def without_normal_words(tokens: Tokens, marks: TokenMarks, mask: str) -> Tokens:
    """What the paper's y_s reads: D masked, S and U kept."""
    return tokens.replace(marks.roles == NORMAL, mask)


def fully_masked(tokens: Tokens, mask: str) -> tuple[Tokens, np.ndarray]:
    """One masked text per distinct length, and which of them each text takes."""
    lengths, which = np.unique(tokens.lengths, return_inverse=True)
    blank = Tokens(tokens.vocab, np.ones((lengths.sum(), 3), "uint64"), lengths)
    return blank.replace(np.ones(len(blank.array), bool), mask), which


def with_placeholders(
    tokens: Tokens, marks: TokenMarks, names: Sequence[str | None], per_category: bool
) -> tuple[Tokens, np.ndarray]:
    """Each run of corrected tokens as one placeholder, and where the placeholders are."""
    corrected = marks.roles == STEREOTYPE
    view = tokens.replace(corrected, PLACEHOLDER)
    if per_category:
        words = [f"[{name}]" if name else PLACEHOLDER for name in names]
        keys = np.array([tokens.vocab.strings.add(word) for word in words], "uint64")
        view.array[corrected, :2] = keys[marks.categories[corrected], None]
    # A run keeps its last token, which has the run's trailing space.
    continues = np.zeros(len(corrected), bool)
    continues[:-1] = corrected[:-1] & corrected[1:]
    continues[tokens.bounds[1:][tokens.lengths > 0] - 1] = False
    return view.keep(~continues), corrected[~continues]


def is_blank(view: Tokens, placed: np.ndarray) -> np.ndarray:
    """Which texts have no word beside their placeholders. The first token usually settles it."""
    strings, orths, bounds = view.vocab.strings, view.orths, view.bounds.tolist()
    blank = [
        not any(not placed[i] and strings[orths.item(i)].strip(SILENT) for i in range(start, end))
        for start, end in zip(bounds, bounds[1:])
    ]
    return np.array(blank, bool)


def count_per_text(view: Tokens, where: np.ndarray) -> np.ndarray:
    before = where.nonzero()[0].searchsorted(view.bounds)
    return before[1:] - before[:-1]


def mentions_only(view: Tokens, placed: np.ndarray) -> Tokens:
    """What the invariant y_s reads: the placeholders, after a start word so that none is empty."""
    mentions = view.keep(placed)
    start = view.vocab.strings.add(START)
    array = np.insert(mentions.array, mentions.bounds[:-1], np.uint64(start), axis=0)
    array[:, 2] = 1
    return Tokens(view.vocab, array, mentions.lengths + 1)


def marked_in_pieces(
    marker: AnyMarker, tokens: Tokens, docs: Sequence[Doc] | None, with_roles: bool = False
) -> tuple[Tokens, TokenMarks]:
    """The texts and their marks, with each mention and shortcut cut out of the token it is in.

    `with_roles` also tells normal words from irrelevant ones, which takes longer.
    """
    mark = marker.mark if with_roles else marker.mark_corrected
    tokens, marks = _with_mentions_cut(mark, tokens, docs)
    if marker.hider is None or marks.shortcuts is None or not marks.shortcuts.any():
        return tokens, marks
    finer, origins, in_shortcut = marker.hider.split(tokens)
    categories, roles, forms, shortcuts, hidden = (np.asarray(array)[origins] for array in marks)
    rest_of_token = shortcuts & ~in_shortcut
    return finer, TokenMarks(
        categories, roles, forms, shortcuts & in_shortcut, hidden & ~rest_of_token
    )


def _with_mentions_cut(
    mark: Callable[[Tokens, Sequence[Doc] | None], TokenMarks],
    tokens: Tokens,
    docs: Sequence[Doc] | None,
) -> tuple[Tokens, TokenMarks]:
    marks = mark(tokens, docs)
    glued = (marks.forms == FORMS.index(GLUED)) & (marks.roles == STEREOTYPE)
    if not np.count_nonzero(glued):
        return tokens, marks
    finer, origins = cut(tokens, glued)
    # Only the texts that were cut are marked again.
    texts = np.unique(tokens.owners[glued])
    at, again = finer.positions_of(texts), mark(finer.take(texts), None)
    merged: list[Any] = [array if array is None else array[origins] for array in marks]
    for old, new in zip(merged, again):
        if old is not None:
            old[at] = new
    return finer, TokenMarks(*merged)
