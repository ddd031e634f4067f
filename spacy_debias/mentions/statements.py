"""Tells where a word for a group is what a sentence says, and not whom it is about.

No other word can take the place of those in "blind to our needs" or "too young to vote".
"""

from . import traits as t
from .base import Kind

AGE, CHILD = "age", "child"
# "When I was a little kid" has this many tokens before its last.
REACH = 5


def is_the_statement(bits: list[int], named: list[bool], start: int, at: int, kind: Kind) -> bool:
    """The mention runs from `start` to the word at `at`. `named` marks the tokens in any."""
    traits, before, after = bits[at], bits[start - 1], bits[at + 1]
    if named[at + 1] or after & (t.PERSON | t.HYPHEN):
        return False
    if traits & t.EXCLAMATION:
        return _is_exclaimed(before, after)
    if kind.category == AGE and traits & t.FIGURATIVE:
        return bool(before & t.POSSESSIVE)  # "in her youth"
    is_predicate = not before & t.DETERMINER and start == at and not traits & t.CONDITION
    if traits & t.COMPARATIVE and before & (t.COPULA | t.FILLER) and not after & t.NOUN:
        return True
    if is_predicate and traits & (t.AMBIGUOUS | t.FIGURATIVE) and after & t.COMPLEMENT:
        # "Being black in a small town" and "black to the core" are still about being black.
        return kind.category != "ethnicity" and not traits & t.NOUN_TOO
    return kind.category == AGE and _says_when_or_whose(bits, start, kind)


def _is_exclaimed(before: int, after: int) -> bool:
    """As in "Man, that was long"."""
    if before & t.BUT:
        return not after & t.LETTERS
    opens = not before & (t.LETTERS | t.HYPHEN | t.NUMBER)
    return opens and (not after & t.LETTERS or bool(after & (t.PRONOUN | t.DETERMINER | t.BUT)))


def _says_when_or_whose(bits: list[int], start: int, kind: Kind) -> bool:
    """As in "too old", "when I was young", "as a child", "my kids" and "has two kids"."""
    if bits[start - 1] & t.DEGREE:
        return True
    linked = False
    for earlier in bits[:start][::-1][:REACH]:
        if kind.group == CHILD and not linked and earlier & (t.POSSESSIVE | t.AS | t.HAVING):
            return True
        if earlier & t.WHEN:
            return linked
        linked = linked or bool(earlier & t.COPULA)
        if linked and earlier & (t.PERSON | t.NAME):
            continue
        if not earlier & (t.COPULA | t.DETERMINER | t.ADJECTIVE | t.NUMBER | t.FILLER | t.PRONOUN):
            break
    return False
