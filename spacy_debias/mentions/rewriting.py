"""Puts stand-ins in a batch of texts, sentence by sentence."""

from collections.abc import Iterator, Sequence

import numpy as np
from anyascii import anyascii

from ..models.tokens import CACHED_WORDS, PAIR, PAIR_ORTH, Tokens, WordCache
from . import english_grammar, grammar_rules
from .base import FORMS
from .sentence import Sentence
from .stand_ins import ProperNouns, StandIns

APOSTROPHES = ("'", "’")
# By a form's number. The last is for -1.
FORM_NAMES = np.array([*FORMS, None], object)


def _describe(forms: list[str]) -> np.ndarray:
    """Whether each word ends a sentence, which an ellipsis need not, and whether it is a space."""
    rows = [
        (
            "\n" in form
            or form == PAIR
            or not (form.strip(".!?。！？؟।") or form.startswith("..")),
            form.isspace(),
        )
        for form in forms
    ]
    return np.array(rows, bool).reshape(-1, 2)


_signs = WordCache(_describe, CACHED_WORDS)


def with_stand_ins(
    tokens: Tokens, forms: np.ndarray, categories: np.ndarray, stand_ins: StandIns
) -> tuple[Tokens, np.ndarray]:
    """The rewritten texts, and for each of their tokens the form that it stands in for, or -1.

    `forms` has an index into FORMS for each token that is to be replaced, and -1 for the others.
    `categories` has each token's category.
    """
    rewrite = english_grammar.rewrite if stand_ins["lang"] == "en" else grammar_rules.rewrite
    changes: dict[int, Sequence[str]] = {}
    placed, array = np.full(len(forms), -1), tokens.array.copy()
    # Whether the halves of a pair speak of the same person is often the very question.
    pairs = tokens.owners[tokens.orths == PAIR_ORTH].tolist()
    shared = {text: ProperNouns(stand_ins) for text in pairs}
    for at, sentence in _sentences(tokens, forms, categories):
        if shared:
            sentence.proper_nouns = shared.get(tokens.owners[at[0]])
        rewrite(sentence, stand_ins)
        for i, spaced in _join_articles(sentence, stand_ins["joins"]):
            array[at[i], 2] = spaced
        changes |= {at[i]: words.split() for i, words in sentence.changes.items()}
        for i, form in sentence.placed.items():
            placed[at[i]] = FORMS.index(form)
    view, origins = tokens.rewritten(array).expanded(changes, spaced=True)
    # Of a stand-in of several words, the last is the one that counts.
    placed = placed[origins]
    placed[:-1][origins[:-1] == origins[1:]] = -1
    return view, placed


def _sentences(
    tokens: Tokens, forms: np.ndarray, categories: np.ndarray
) -> Iterator[tuple[list[int], Sentence]]:
    """Those with something to replace, each with the positions of its words."""
    (ends, is_space), stays = _signs(tokens).T, forms < 0
    starts = np.zeros(len(forms) + 1, bool)
    starts[1:] = ends & stays
    starts[tokens.bounds] = True
    words_at = (~(is_space & stays)).nonzero()[0]
    bounds = starts.nonzero()[0]
    numbers = bounds.searchsorted((~stays).nonzero()[0], "right").tolist()
    cuts, strings = words_at.searchsorted(bounds).tolist(), tokens.vocab.strings
    for number in dict.fromkeys(numbers):
        at = words_at[cuts[number - 1] : cuts[number]]
        written = [strings[orth] for orth in tokens.orths[at].tolist()]
        of_sentence = FORM_NAMES[forms[at]].tolist(), categories[at].tolist()
        yield at.tolist(), Sentence(written, list(map(str.lower, written)), *of_sentence)


def _join_articles(
    sentence: Sentence, joins: dict[str, dict[str, str]]
) -> Iterator[tuple[int, bool]]:
    """Give "a" or "le" the form that its stand-in needs, and say which get or lose a space."""
    for last in sentence.placed:
        i = last - 1
        while sentence.changes.get(i) == "":
            i -= 1
        starts = "vowel" if anyascii(sentence.changes[last][0]).lower() in "aeiou" else "consonant"
        word = joins.get(starts, {}).get(sentence[i].replace("’", "'"))
        if word and i not in sentence.changes:
            sentence.agree(i, word)
            if word.endswith("'") or sentence[i].endswith(APOSTROPHES):
                yield i, not word.endswith("'")
