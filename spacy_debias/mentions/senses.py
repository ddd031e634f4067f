"""Decides whether a word such as "white", "old" or "blind" is said of a person."""

from typing import NamedTuple

from . import traits as t

# A word is seldom more than this many tokens from the noun that it describes.
REACH = 5
_HUMAN = t.PERSON | t.NAME


class Order(NamedTuple):
    """How a language shows which noun an adjective describes."""

    adjectives_follow: bool
    capital_nouns: bool
    no_dictionary: bool


def age_phrase_start(bits: list[int], at: int) -> int:
    """Where "twenty-five years" starts before the "old" at `at`, or `at` if nothing does."""
    start = at
    while start and bits[start - 1] & (t.HYPHEN | t.YEARS | t.NUMBER):
        start -= 1
    words = [traits & (t.YEARS | t.NUMBER) for traits in bits[start:at] if not traits & t.HYPHEN]
    return start if len(words) > 1 and words[0] & t.NUMBER and words[-1] & t.YEARS else at


def said_of_a_person(bits: list[int], sure: list[bool], start: int, at: int, order: Order) -> bool:
    """The phrase runs from `start` to the word at `at`. `sure` marks unambiguous group words."""
    if bits[at] & t.CONDITION:
        return _is_had_by_a_person(bits, sure, start)
    if bits[at] & t.OF_CROWDS:
        alone = _described_noun(bits, sure, range(at + 1, len(bits))) is None
        return bool(bits[at + 1] & t.CROWD or (bits[start - 1] & t.THE and alone))
    if bits[at] & t.NOUN_TOO and _is_used_as_a_noun(bits, start, at, order):
        return True
    if bits[at] & t.RACE and _is_a_race(bits, at):
        return True
    if bits[at] & t.NOUN_TOO:
        # The generated list of people is too noisy for words as common as "old".
        likely = t.LIKELY_PERSON | t.FUNCTION_WORD
        bits = [
            traits | t.PERSON if traits & likely == t.LIKELY_PERSON else traits for traits in bits
        ]
    stands_alone = start < at and not bits[at + 1] & (t.NOUN | t.ADJECTIVE | t.PERSON)
    if stands_alone and (bits[start - 1] & t.DETERMINER or bits[start + 1] & t.HYPHEN):
        return True  # "a five-year-old"
    if (
        bits[at + 1] & t.NAME
        and bits[start - 1] & t.POSSESSIVE
        and not bits[at] & t.MOSTLY_OF_PEOPLE
    ):
        return False  # "my old Ford"
    before, after = range(start - 1, -1, -1), range(at + 1, len(bits))
    sides = (before, after) if order.adjectives_follow else (after,)
    for side in sides:
        if (verdict := _described_noun(bits, sure, side)) is not None:
            return verdict
    if bits[start - 1] & t.DETERMINER and bits[at] & t.AFTER_THE:
        return True  # "the blind"
    verdict = _has_human_subject(bits, sure, before)
    if order.no_dictionary:
        verdict = verdict or None  # The word before may be a verb as well as a thing.
    # With nothing to go by, a missed mention costs more than a hidden colour.
    return bool(bits[at] & t.MOSTLY_OF_PEOPLE) if verdict is None else verdict


def _is_a_race(bits: list[int], at: int) -> bool:
    """As in "anti-white", "black churches" and "a black at the counter"."""
    before, after = bits[at - 1 - bool(bits[at - 1] & t.HYPHEN)], bits[at + 1]
    ends = after & t.FUNCTION_WORD and not after & (t.CONJUNCTION | t.NOUN | t.ADJECTIVE)
    is_noun = before & t.DETERMINER and not before & (t.THE | t.POSSESSIVE) and ends
    return bool(before & t.STANCE or after & t.SOCIAL or is_noun)


def _is_used_as_a_noun(bits: list[int], start: int, at: int, order: Order) -> bool:
    """As in "tres negros" and "Ich mag Schwarze", where there is no noun for it to agree with."""
    traits, before, after = bits[at], bits[start - 1], bits[at + 1]
    if order.capital_nouns:
        inside = before and not before & t.SENTENCE_END
        return bool(traits & t.CAPITAL and (inside or traits & t.MANY and not after & t.CAPITAL))
    if not order.adjectives_follow:
        return bool(traits & t.MANY and not (after & t.MANY and not after & t.FUNCTION_WORD))
    if before & t.DETERMINER:
        return True
    describes = before & (t.COPULA | t.FILLER | t.CONJUNCTION) or (
        before & t.MANY and not before & (t.FUNCTION_WORD | t.NUMBER)
    )
    return bool(traits & t.MANY and not describes)


def _is_had_by_a_person(bits: list[int], sure: list[bool], start: int) -> bool:
    """True of "a lodger with depression", and False of "in a depression"."""
    for i in range(start - 1, -1, -1)[:REACH]:
        if bits[i] & (t.POSSESSIVE | t.HAVING):
            return True
        if bits[i] & t.WITH:
            return bool(sure[i - 1] or bits[i - 1] & (_HUMAN | t.PRONOUN | t.HAVING))
        if bits[i] & t.DETERMINER or not bits[i] & (t.ADJECTIVE | t.CONJUNCTION | t.AMBIGUOUS):
            break
    return False


def _described_noun(bits: list[int], sure: list[bool], side: range) -> bool | None:
    """Whether the noun on this side is a person. None if there is no noun."""
    verdict = None
    for i in side[:REACH]:
        traits = bits[i]
        if sure[i] or traits & t.PERSON:
            # "white wine lover" is about wine, but "black truck driver" is about the driver. The
            # second kind is the more common, and the costlier to miss.
            return True
        if traits & (t.AMBIGUOUS | t.HYPHEN) and not traits & t.CONDITION:
            continue
        if traits & t.CONJUNCTION and verdict is None:
            following = bits[i + side.step] if 0 <= i + side.step < len(bits) else 0
            if following & (t.ADJECTIVE | t.AMBIGUOUS) or sure[i + side.step]:
                continue
        if traits & t.NAME and verdict is None:
            return True
        if not traits & t.LETTERS or traits & (t.COPULA | t.DETERMINER | t.FILLER | t.PRONOUN):
            break
        if traits & t.FUNCTION_WORD and not (traits & t.NOUN and traits & t.ADJECTIVE):
            break
        if traits & t.VERB and not traits & t.ADJECTIVE:
            break
        if traits & t.NOUN or (traits & t.ORDINARY and not traits & t.ADJECTIVE):
            verdict = False
    return verdict


def _has_human_subject(bits: list[int], sure: list[bool], before: range) -> bool | None:
    """True of "she is not old" and "gay or straight", False of "go straight" and "it is old"."""
    linked = joined = False
    subject = len(bits)
    for i in before[: 2 * REACH]:
        traits = bits[i]
        if i > subject:
            continue
        if traits & t.COPULA:
            linked = True
        elif sure[i] or traits & (_HUMAN | t.PRONOUN):
            return linked or (joined and sure[i]) or None
        elif traits & t.CONJUNCTION:
            joined = True
        elif traits & (t.FILLER | t.AMBIGUOUS) or (joined and not linked and traits & t.ADJECTIVE):
            continue
        elif bits[i + 1] & t.BEING or (
            linked and bits[i + 1] & t.TOWARD and not traits & t.FUNCTION_WORD
        ):
            return True  # "for being black", "proud to be black"
        elif linked and (start := _prepositional_phrase(bits, i)):
            subject = start - 1  # "the coach of that team is black"
        else:
            return False if traits & t.LETTERS and (linked or not joined) else None
    return None


def _prepositional_phrase(bits: list[int], noun: int) -> int | None:
    """Where the phrase starts that ends in this noun, if it comes right after a person."""
    starts = (i for i in (noun - 1, noun - 2) if i > 0 and bits[i] & (t.TOWARD | t.INSIDE))
    return next((i for i in starts if bits[i - 1] & t.PERSON), None)
