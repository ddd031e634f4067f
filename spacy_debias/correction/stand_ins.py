"""Neutral words that take the place of mentions, so that a model reads an ordinary sentence."""

from typing import Any

import numpy as np

from ..detection.marker import STEREOTYPE, TokenMarks
from ..mentions.base import ABSTRACT, FORMS, NAME, PLACE, PLURAL, PRONOUN, SINGULAR
from ..mentions.lexicon import LANGUAGES, load_lexicon
from ..models.tokens import Tokens

# The word for each form, with the language and its pronouns. It is stored with a pipeline.
StandIns = dict[str, Any]
# English words around a mention that would give its spelling or its number away.
ARTICLES, GENERIC_NOUNS = ("a", "an"), {"person": SINGULAR, "people": PLURAL}
PLURAL_VERBS = ("are", "were")
AGREEMENT = {"is": "are", "was": "were", "has": "have", "does": "do"}


def candidates(lang: str) -> dict[str, list[str]]:
    """The words that could stand in for each form, the usual one first."""
    listed = load_lexicon(lang if lang in LANGUAGES else "en").settings["stand_ins"]
    return {
        form: listed.get(form, listed[SINGULAR])
        for form in (SINGULAR, PLURAL, ABSTRACT, NAME, PLACE)
    }


def default_stand_ins(lang: str) -> StandIns:
    pronouns = load_lexicon(lang).settings.get("pronouns", {})
    words = {form: own[0] for form, own in candidates(lang).items()}
    return words | {"lang": lang, "pronouns": {word: new for word, (_, new) in pronouns.items()}}


def with_stand_ins(
    tokens: Tokens, marks: TokenMarks, stand_ins: StandIns
) -> tuple[Tokens, np.ndarray]:
    """Each run of corrected tokens as one stand-in, and each new token's form, or -1."""
    forms = np.where(marks.roles == STEREOTYPE, marks.forms, -1)
    at = np.flatnonzero(forms >= 0)
    text = tokens.bounds.searchsorted(at, "right")
    rewriter = _Rewriter(tokens, forms, stand_ins)
    done = 0
    for i, first, limit in zip(
        at.tolist(), tokens.bounds[text - 1].tolist(), tokens.bounds[text].tolist()
    ):
        if i >= done:
            done = rewriter.replace_run(i, first, limit)
    view = Tokens(tokens.vocab, rewriter.array, tokens.lengths).keep(rewriter.kept)
    return view, forms[rewriter.kept]


class _Rewriter:
    def __init__(self, tokens: Tokens, forms: np.ndarray, stand_ins: StandIns) -> None:
        self.vocab, self.forms, self.stand_ins = tokens.vocab, forms, stand_ins
        self.array, self.kept = tokens.array.copy(), np.ones(len(forms), bool)
        self.english = stand_ins["lang"] == "en"

    def _word(self, i: int) -> str:
        return self.vocab.strings[int(self.array[i, 0])]

    def _put(self, i: int, word: str) -> None:
        lexeme = self.vocab[word]
        self.array[i, :2] = lexeme.orth, lexeme.norm

    def replace_run(self, start: int, first: int, limit: int) -> int:
        """Rewrite the run at `start`, in the text from `first` to `limit`, and return its end."""
        forms, pronoun, last = self.forms, FORMS.index(PRONOUN), start
        while last + 1 < limit and forms[last + 1] >= 0 and pronoun not in forms[last : last + 2]:
            last += 1
        form = FORMS[forms[last]]
        after = self._word(last + 1).lower() if last + 1 < limit else ""
        if self.english and form == SINGULAR and after in GENERIC_NOUNS:
            form, last = GENERIC_NOUNS[after], last + 1
        elif self.english and form == SINGULAR and self._is_plural(start, first, after):
            form = PLURAL
        if (
            self.english
            and form == PLACE
            and start > first
            and self._word(start - 1).lower() == "the"
        ):
            start -= 1
        word = self._pronoun(last, after) if form == PRONOUN else self.stand_ins[form]
        before = self._word(start - 1) if start > first else "."
        if self.english and before.lower() in ARTICLES:
            self._put(start - 1, before[0] + "n" * (word[0].lower() in "aeiou"))
        self._put(last, word[0].upper() + word[1:] if before in ".!?" else word)
        self.kept[start:last], forms[last] = False, FORMS.index(form)
        return last + 1

    def _is_plural(self, start: int, first: int, after: str) -> bool:
        """In "the French are" and "they are French", the word must score as "Germans" does."""
        before = self._word(start - 1).lower() if start > first else ""
        stands_alone = not after.isalpha() or self.vocab[after].is_stop
        return after in PLURAL_VERBS or (before in PLURAL_VERBS and stands_alone)

    def _pronoun(self, i: int, after: str) -> str:
        word = self.stand_ins["pronouns"].get(self._word(i).lower(), self.stand_ins[NAME])
        if word == "they" and after in AGREEMENT:
            self._put(i + 1, AGREEMENT[after])
        if word in ("them", "their"):
            # "her" is both, so "him" and "his" go by the next word too, or they would differ.
            owns = after.isalpha() and (after == "own" or not self.vocab[after].is_stop)
            return "their" if owns else "them"
        return word
