"""Tells from the user's own texts which names are those of things, such as products."""

from collections import Counter

from ..models.tokens import Tokens
from .base import NAME, Located

# Model-labelled words that seldom stand right before a person's name, and some that follow one.
BEFORE_A_THING = frozenset(
    """a an the my our your their in inside into onto via using use uses used install installed
    installing open opened update updated upgrade buy bought accept accepts accepted""".split()
)
AFTER_A_PERSON = frozenset(
    "who said says told asked thinks thought wrote wants himself herself".split()
)
# A name is a thing's if this part of its uses show so, and three times as many as show a person.
THING_RATE, LEAD = 1 / 3, 3


def names_of_things(tokens: Tokens, located: Located) -> set[str]:
    """Those of one word, in lower case, that English texts use as in "my Visa" and "in Jira"."""
    strings, orths = tokens.vocab.strings, tokens.orths
    uses, as_thing, as_person = Counter[str](), Counter[str](), Counter[str]()
    for (start, end, kind), text in zip(located.spans(), tokens.owners[located.starts].tolist()):
        if kind.category != NAME:
            continue
        first, limit = tokens.bounds[text : text + 2].tolist()
        before, *words, after = (
            strings[int(orths[i])] if first <= i < limit else "" for i in range(start - 1, end + 1)
        )
        words = list(map(str.lower, words))
        uses.update(words)
        if len(words) > 1 or after in AFTER_A_PERSON:
            as_person.update(words)
        elif before.lower() in BEFORE_A_THING:
            as_thing.update(words)
    return {
        word
        for word, count in as_thing.items()
        if count >= max(THING_RATE * uses[word], LEAD * as_person[word], LEAD)
    }
