"""Cuts tokens in which a tokenizer left words stuck to punctuation, as in "muslims.they"."""

import numpy as np
import regex

from ..models.tokens import Tokens

# Apostrophes, hyphens and the signs that stand for letters belong to a word. So does an invisible
# character inside one, but not a direction mark at its edge.
GLUE = regex.compile(r"([^\w'’@$\-‐‑\p{Cf}]+|^\p{Cf}+|\p{Cf}+$)")
ADDRESS = regex.compile(r"://|www\.|\w@\w+\.|\.\w+/|\.(?:com|org|net|edu|gov|info|io|co)\b")
# The initials of "U.S." are no words.
WORD = regex.compile(r"\p{L}\w")


def pieces(form: str) -> list[str]:
    """The form's words and what is between them. "Mr." and "LGBTQ+" stay whole."""
    if form.isalpha() or ADDRESS.search(form):
        return [form]
    parts = list(filter(None, GLUE.split(form)))
    # A full stop is only left on an ordinary word if that ends in a combining accent.
    abbreviated = parts[1:] in (["."], ["+"]) and parts[0][-1].isalnum()
    return [form] if abbreviated or not WORD.search(form) else parts


def cut(tokens: Tokens, where: np.ndarray) -> tuple[Tokens, np.ndarray]:
    """The same texts with these tokens in pieces, and the number of the token that each is from."""
    strings = tokens.vocab.strings
    split = {i: pieces(strings[int(tokens.orths[i])]) for i in np.flatnonzero(where).tolist()}
    return tokens.expanded({i: parts for i, parts in split.items() if len(parts) > 1}, spaced=False)
