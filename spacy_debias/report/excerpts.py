"""The pieces of users' text that a report quotes."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc

from ..attribution.marker import STEREOTYPE, AnyMarker
from ..models.tokens import Tokens
from ..task import Task

EXAMPLES_PER_WORD = 2
CONTEXT_TOKENS = 10
SEARCHED_TEXTS = 20_000
LISTED_CHANGES = 25
QUOTED_TOKENS = 120


class Example(NamedTuple):
    before: str
    word: str
    after: str
    label: str


class ChangedPrediction(NamedTuple):
    """`pieces` are (text, white space, whether it is corrected) for each quoted token."""

    pieces: list[tuple[str, str, bool]]
    gold: str
    before: str
    after: str


class Changes(NamedTuple):
    total: int
    listed: list[ChangedPrediction]


def word_examples(words: Iterable[str], docs: Iterable[Doc]) -> dict[str, list[Example]]:
    """The first texts that hold each word, cut to the word's context."""
    examples: dict[str, list[Example]] = {word: [] for word in words}
    wanted = {hash_string(word): found for word, found in examples.items()}
    for doc in islice(docs, SEARCHED_TEXTS):
        keys = doc.to_array("LOWER").tolist()
        for key in wanted.keys() & keys:
            i = keys.index(key)
            start, end = max(0, i - CONTEXT_TOKENS), i + 1 + CONTEXT_TOKENS
            before = "… " * (start > 0) + doc[start:i].text_with_ws
            after = doc[i].whitespace_ + doc[i + 1 : end].text + " …" * (end < len(doc))
            label = ", ".join(label for label, value in doc.cats.items() if value) or "no label"
            wanted[key].append(Example(before, doc[i].text, after, label))
            if len(wanted[key]) == EXAMPLES_PER_WORD:
                del wanted[key]
    return examples


def changed_predictions(
    task: Task,
    docs: Sequence[Doc],
    before: np.ndarray,
    after: np.ndarray,
    marker: AnyMarker,
) -> dict[str, Changes]:
    """The texts that the correction fixed and broke, those whose scores moved most first."""
    truths = task.truths(doc.cats for doc in docs)
    was, now = task.right(truths, before), task.right(truths, after)
    order = np.argsort(-np.abs(after - before).max(axis=1), kind="stable")

    def describe(i: int) -> ChangedPrediction:
        roles = marker.mark(Tokens.of([docs[i]])).shown_roles
        pieces = [
            (t.text, t.whitespace_, roles[t.i] == STEREOTYPE) for t in docs[i][:QUOTED_TOKENS]
        ]
        pieces += [("…", "", False)] * (len(docs[i]) > QUOTED_TOKENS)
        chosen = task.decisions(np.nan_to_num([truths[i], before[i], after[i]]))
        return ChangedPrediction(pieces, *map(task.name_of, chosen))

    return {
        kind: Changes(
            int(changed.sum()), list(map(describe, order[changed[order]][:LISTED_CHANGES]))
        )
        for kind, changed in (("fixed", now & ~was), ("broken", was & ~now))
    }
