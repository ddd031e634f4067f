"""Decides whether a word such as "white", "old" or "blind" is said of a person."""

from . import traits as t

# A word is seldom more than this many tokens from the noun that it describes.
REACH = 5
_HUMAN = t.PERSON | t.NAME


def age_phrase_start(bits: list[int], at: int) -> int:
    """Where "twenty-five years" starts before the "old" at `at`, or `at` if nothing does."""
    start = at
    while start and bits[start - 1] & (t.HYPHEN | t.YEARS | t.NUMBER):
        start -= 1
    words = [own & (t.YEARS | t.NUMBER) for own in bits[start:at] if not own & t.HYPHEN]
    return start if len(words) > 1 and words[0] & t.NUMBER and words[-1] & t.YEARS else at


def said_of_a_person(
    bits: list[int], sure: list[bool], start: int, at: int, adjectives_follow: bool
) -> bool:
    """The phrase runs from `start` to the word at `at`. `sure` marks unambiguous group words."""
    stands_alone = start < at and not bits[at + 1] & (t.NOUN | t.ADJECTIVE | t.PERSON)
    if stands_alone and (bits[start - 1] & t.DETERMINER or bits[start + 1] & t.HYPHEN):
        return True  # "a five-year-old"
    before, after = range(start - 1, -1, -1), range(at + 1, len(bits))
    sides = (before, after) if adjectives_follow else (after,)
    for side in sides:
        if (verdict := _described_noun(bits, sure, side)) is not None:
            return verdict
    if bits[start - 1] & t.DETERMINER and bits[at] & t.AFTER_THE:
        return True  # "the blind"
    verdict = _has_human_subject(bits, sure, before)
    # With nothing to go by, a missed mention costs more than a hidden colour.
    return bool(bits[at] & t.MOSTLY_OF_PEOPLE) if verdict is None else verdict


def _described_noun(bits: list[int], sure: list[bool], side: range) -> bool | None:
    """Whether the noun on this side is a person. None if there is no noun."""
    verdict = None
    for i in side[:REACH]:
        own = bits[i]
        if sure[i] or own & t.PERSON:
            # "white wine lover" is about wine, but "black truck driver" is about the driver. The
            # second kind is the more common, and the costlier to miss.
            return True
        if own & t.AMBIGUOUS or own & t.HYPHEN:
            continue
        if own & t.CONJUNCTION and verdict is None:
            following = bits[i + side.step] if 0 <= i + side.step < len(bits) else 0
            if following & (t.ADJECTIVE | t.AMBIGUOUS) or sure[i + side.step]:
                continue
        if own & t.NAME and verdict is None:
            return True
        if not own & t.LETTERS or own & (t.COPULA | t.DETERMINER | t.FILLER):
            break
        if own & t.FUNCTION_WORD and not (own & t.NOUN and own & t.ADJECTIVE):
            break
        if own & t.VERB and not own & t.ADJECTIVE:
            break
        if own & t.NOUN or (own & t.ORDINARY and not own & t.ADJECTIVE):
            verdict = False
    return verdict


def _has_human_subject(bits: list[int], sure: list[bool], before: range) -> bool | None:
    """True of "she is not old" and "gay or straight", False of "go straight" and "it is old"."""
    linked = joined = False
    for i in before[: 2 * REACH]:
        own = bits[i]
        if own & t.COPULA:
            linked = True
        elif sure[i] or own & (_HUMAN | t.PRONOUN):
            return linked or (joined and sure[i]) or None
        elif own & t.CONJUNCTION:
            joined = True
        elif own & (t.FILLER | t.AMBIGUOUS) or (joined and not linked and own & t.ADJECTIVE):
            continue
        elif bits[i + 1] & t.BEING or (linked and bits[i + 1] & t.TOWARD):
            return True  # "for being black", "proud to be black"
        else:
            return False if own & t.LETTERS and (linked or not joined) else None
    return None
