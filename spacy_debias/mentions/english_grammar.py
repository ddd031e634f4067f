"""Chooses the stand-in that fits an English sentence.

A word for one person may be a noun or an adjective. The words around it decide which, and not the
word itself, so that "a Jew" and "a Muslim" are read alike.
"""

from typing import NamedTuple

import regex

from . import word_classes as c
from .base import ABSTRACT, GROUP_FORMS, NAME, PLACE, PLURAL, PRONOUN, SINGULAR
from .pronouns import TWO_OBJECTS, replace_pronouns
from .sentence import MentionRun, Sentence
from .stand_ins import PERSON, ProperNouns, StandIns
from .word_classes import class_of, plural_verb

GENERIC_NOUNS = {"person": SINGULAR, "people": PLURAL, "persons": PLURAL, "folks": PLURAL}
TITLES = ("mr", "mrs", "ms", "sir", "mister", "madam")
# "Non-people" would be an insult.
PREFIXES = ("non", "anti", "pro", "pre")
POSSESSIVES = ("my", "your", "our", "their", "his", "her")
FEW = ("two", "three", "four", "five")
PLURAL_VERBS = ("are", "were")
OF_ONE = ("a", "an", "one", "this", "that", "each", "every", "another", "any", "no")
# After "the", these are all the people of a kind: "the French", "the elderly".
COLLECTIVE = regex.compile(
    r"(ese|sh|ch|ss|ed|ly|blind|deaf|old|young|poor|wealthy|ill|right|left)$"
)
# These are nouns too, but not in "the French love cheese".
MOSTLY_VERBS = ("need", "love", "like", "hate", "want", "live")
# These are never adjectives, so the "works" after one is a verb.
ONLY_NOUNS = ("woman", "man", "girl", "boy", "lady", "guy", "child", "kid", "person")
# A word for a people that stands alone after one of these is their language.
BEFORE_A_LANGUAGE = regex.compile(
    r"in|into|sp(eak|oke)\w*|learn\w*|teach\w*|taught|stud(y|ie)\w*|underst\w+|fluent|broken"
)
PEOPLES = ("nationality", "ethnicity", "religion")
LISTING = (",", "and", "or", "nor", "&", "/", "than", "vs", "vs.", "versus")
# The stand-in "town", which earlier releases stored, is no name and fits only after these.
BEFORE_TOWN = ("in", "into", "to", "from", "near", "around")
MODIFIERS = (c.ADJECTIVE, c.ADVERB, c.PAST, c.ONGOING)
# A determiner is seldom further than this from its noun.
REACH = 6


class _Listed(NamedTuple):
    """A stand-in for a group, and whether it `follows` another of its kind in a list."""

    slot: str
    start: int
    follows: bool


def rewrite(sentence: Sentence, stand_ins: StandIns) -> None:
    replace_pronouns(sentence, stand_ins["pronouns"])
    _join_alternatives(sentence)
    proper, phrases = sentence.proper_nouns or ProperNouns(stand_ins), stand_ins["phrases"]
    listed: dict[int, _Listed] = {}
    for run in sentence.runs(_joins):
        if run.form == PRONOUN:
            continue
        if run.form in (NAME, PLACE):
            word = proper(run.form, sentence.words_of(run))
            run, word = _proper_noun(sentence, run, word, stand_ins)
        elif sentence[run.last].rstrip(".") in TITLES:
            run, word = _without_title(sentence, run, phrases["address"])
        elif _is_called_so(sentence, run, stand_ins):
            word = proper(NAME, sentence.words_of(run))
        elif noun := _common_noun(sentence, run, stand_ins):
            run, word = _as_one_pair(sentence, run, noun, stand_ins)
        else:
            run, slot = _slot(sentence, run)
            slot = _in_list(sentence, run, slot, listed)
            word = phrases.get(slot) or stand_ins[slot]
        sentence.replace(run, word)


def _join_alternatives(sentence: Sentence) -> None:
    """ "HIV/AIDS" is one condition."""
    for i in (i for i, word in enumerate(sentence.words) if word == "/"):
        if sentence.form(i - 1) == sentence.form(i + 1) and sentence.form(i - 1) in GROUP_FORMS:
            sentence.forms[i] = sentence.forms[i - 1]


def _joins(sentence: Sentence, start: int, last: int) -> bool:
    """ "A black woman" is one phrase. "His wife Mary" and "in Iraq women" are two each."""
    last_form, following = sentence.forms[last], sentence.forms[last + 1]
    if PRONOUN in (last_form, following) or last_form == following:
        return last_form == following != PRONOUN
    if (last_form, following) == (PLACE, NAME):
        return sentence[start - 1] not in (*BEFORE_TOWN, "of", "at")  # "Paris Hilton"
    if last_form == SINGULAR and sentence[last].rstrip(".") not in TITLES:
        return following != NAME or _determiner(sentence, start) is None
    return last_form == SINGULAR or (
        last_form != PLURAL and _determiner(sentence, start) is not None
    )


def _determiner(sentence: Sentence, start: int) -> str | None:
    for i in range(start - 1, start - 1 - REACH, -1):
        word, kind = sentence[i], class_of(sentence[i])
        is_owner = word in ("'s", "’s") and sentence.form(i - 1) != PRONOUN
        if kind == c.DETERMINER or (is_owner and class_of(sentence[i - 1]) == c.NOUN):
            return word
        between = word in (",", "and", "-") and (
            class_of(sentence[i - 1]) in MODIFIERS or word == "-"
        )
        if not (kind in MODIFIERS or between or sentence[i + 1] == "-" or word.isdigit()):
            break
    return None


def _without_title(sentence: Sentence, run: MentionRun, address: str) -> tuple[MentionRun, str]:
    """ "Mr Bean", whose name the finder does not know, is "Bean". "Yes, sir" needs some word."""
    i = run.last + 1
    if sentence[i].isalpha() and sentence.written[i].istitle() and not sentence.form(i):
        return run._replace(last=i), sentence.written[i]
    return run, address


def _is_called_so(sentence: Sentence, run: MentionRun, stand_ins: StandIns) -> bool:
    """ "Mum said no" has a name in it, and "Parent said no" is no English."""
    is_parent = stand_ins["nouns"].get(sentence[run.last], "").endswith("parent")
    alone = not (_determiner(sentence, run.start) or _describes_a_noun(sentence, run.last))
    return is_parent and alone and sentence.written[run.last].istitle()


def _describes_a_noun(sentence: Sentence, last: int) -> bool:
    after = sentence[last + 1]
    return after == "-" or (class_of(after) in (c.NOUN, c.ADJECTIVE) and not plural_verb(after))


def _proper_noun(
    sentence: Sentence, run: MentionRun, word: str, stand_ins: StandIns
) -> tuple[MentionRun, str]:
    if run.form == NAME:
        return run, word
    describes = _describes_a_noun(sentence, run.last)
    if sentence[run.start - 1] == "the" and not describes:
        run = run._replace(start=run.start - 1)
    if word.islower() and (describes or sentence[run.start - 1] not in BEFORE_TOWN):
        word = stand_ins["others"][PLACE][-1]
    return run, word + "." * _ends_a_sentence(sentence, run.last)


def _ends_a_sentence(sentence: Sentence, last: int) -> bool:
    """Whether the full stop of "U.S." is that of a sentence too."""
    if not sentence[last].endswith(".") or not sentence[last + 1]:
        return sentence[last].endswith(".")
    opens = class_of(sentence[last + 1]) in (c.FUNCTION, c.DETERMINER, c.ADVERB)
    return opens and sentence.written[last + 1].istitle()


def _common_noun(sentence: Sentence, run: MentionRun, stand_ins: StandIns) -> str | None:
    """The word for a relative, or for a thing such as a faith, with an article if it needs one."""
    first = max(run.start, run.last - REACH)
    spellings = ("".join(sentence.words[i : run.last + 1]) for i in range(first, run.last + 1))
    noun = next(filter(None, map(stand_ins["nouns"].get, spellings)), None)
    if sentence[run.last] in ("boys", "girls") and _are_someones(sentence, run.start):
        return stand_ins["phrases"]["offspring"]
    if noun is None and run.form == ABSTRACT:
        listed = stand_ins["abstracts"].get(run.category, stand_ins[ABSTRACT])
        noun = listed.split("/")[-sentence[run.last].endswith(("ties", "ants"))]
    if noun is None:
        return None
    article, _, bare = noun.partition(" ")
    has_one = _determiner(sentence, run.start) or class_of(sentence[run.start - 1]) == c.ADJECTIVE
    if article in ("a", "the") and (has_one or _describes_a_noun(sentence, run.last)):
        return bare
    return noun


def _are_someones(sentence: Sentence, start: int) -> bool:
    """As in "my two girls" and "we have three boys". With no number, they may be friends."""
    if sentence[start - 3] in ("both", "one", *FEW) and sentence[start - 2] == "of":
        return sentence[start - 1] in POSSESSIVES
    counted = sentence[start - 1].isdigit() or sentence[start - 1] in FEW
    return counted and sentence[start - 2] in ("have", "has", "had", *POSSESSIVES)


def _as_one_pair(
    sentence: Sentence, run: MentionRun, noun: str, stand_ins: StandIns
) -> tuple[MentionRun, str]:
    """ "Brothers and sisters" are "siblings", and "his mother and father" are "their parents"."""
    first, joined = run.start - 2, sentence[run.start - 1]
    if joined not in ("and", "or", "&") or sentence.changes.get(first, "").lower() != noun:
        return run, noun
    if joined != "or" and run.form == SINGULAR:
        plural = stand_ins["nouns"].get(sentence[run.last] + "s")
        if not plural or _determiner(sentence, first) in OF_ONE:
            return run, noun
        noun = plural
    del sentence.placed[first]
    return run._replace(start=first), noun


def _slot(sentence: Sentence, run: MentionRun) -> tuple[MentionRun, str]:
    """The run with any "person" or "people" after it, and the key of its stand-in or phrase."""
    if run.form == SINGULAR and sentence[run.last + 1] in GENERIC_NOUNS:
        run = run._replace(last=run.last + 1, form=GENERIC_NOUNS[sentence[run.last + 1]])
    word, before, after = sentence[run.last], sentence[run.start - 1], sentence[run.last + 1]
    prefixed = before == "-" and sentence[run.start - 2] in PREFIXES
    if run.form == PLURAL:
        # "Women directors" are "female directors".
        describes = word == "women" and after.endswith("s") and before not in TWO_OBJECTS
        if describes and _describes_a_noun(sentence, run.last):
            return run, SINGULAR
        return run, "prefixed" if prefixed else PLURAL
    if prefixed:
        return run, SINGULAR
    if sentence[run.start] == "of":
        return run, "descent"  # "students of colour"
    determiner = _determiner(sentence, run.start)
    alone = _ends_its_phrase(sentence, run.last, determiner)
    if not determiner and alone and run.category in PEOPLES and BEFORE_A_LANGUAGE.fullmatch(before):
        return run, "language"
    if determiner in POSSESSIVES and alone and run.category == "nationality":
        return run, "language" if COLLECTIVE.search(word) else PERSON  # "my poor French"
    many = after in PLURAL_VERBS or before in (*PLURAL_VERBS, "these", "those")
    if determiner == "the" and not sentence[run.start][0].isdigit() and COLLECTIVE.search(word):
        many, alone = True, alone or after in MOSTLY_VERBS
    if alone and many and determiner not in OF_ONE:
        return run._replace(form=PLURAL), PLURAL
    is_noun = alone and before not in ("all", "both")
    is_noun = is_noun and bool(determiner or class_of(before) == c.ADJECTIVE)
    return run, PERSON if is_noun else SINGULAR


def _ends_its_phrase(sentence: Sentence, last: int, determiner: str | None) -> bool:
    """False if in doubt, since the stand-in for an adjective is a noun too."""
    after, then = sentence[last + 1], class_of(sentence[last + 2])
    kind = class_of(after)
    if after in ("-", '"', "“", "(") or sentence.form(last + 1) not in (None, PRONOUN):
        return after != "-" and then in (c.SIGN, c.FUNCTION, c.DETERMINER) and not after.isalpha()
    if after.isdigit():
        return False
    if after in LISTING and determiner:
        # "A young, naive girl" goes on. "A woman, tired of it" is taken to as well.
        return then != c.ADJECTIVE and sentence.form(last + 2) != SINGULAR
    if kind == c.NOUN and plural_verb(after):
        return sentence[last] in ONLY_NOUNS or (determiner in OF_ONE and then != c.NOUN)
    if kind == c.ONGOING:
        return then in (c.DETERMINER, c.ADVERB) or sentence[last + 2] in ("to", "for", "at")
    return kind not in (c.NOUN, c.ADJECTIVE)


def _in_list(sentence: Sentence, run: MentionRun, slot: str, listed: dict[int, _Listed]) -> str:
    """ "People and people" would say nothing. Of a longer list, only the two ends are read."""
    end = run.start - 2 if run.start - 2 in listed else run.start - 3
    between = (sentence[i] for i in range(end + 1, run.start))
    follows = end in listed and listed[end].slot == slot and all(w in LISTING for w in between)
    listed[run.last] = _Listed(slot, run.start, follows)
    if not follows or slot == PERSON:
        return slot
    if listed[end].follows:
        sentence.changes[end] = ""
        del sentence.placed[end]
        if sentence[end + 1] == "," or sentence[listed[end].start - 1] != ",":
            sentence.changes[end + 1] = ""
    if slot == PLURAL:
        return "second_plural"
    if class_of(sentence[run.last + 1]) in (c.NOUN, c.ADJECTIVE):
        return "second_modifier"
    return "second_noun" if _determiner(sentence, listed[end].start) else "second_alone"
