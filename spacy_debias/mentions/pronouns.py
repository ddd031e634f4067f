"""Reads "he" and "she" as "they", with the verbs that agree.

Where a sentence leaves the right form in doubt, all its pronouns are read as "she" and "her"
instead. Those fit wherever "he", "him" and "his" do, and no verb has to change.
"""

from collections.abc import Mapping

from . import word_classes as c
from .base import PRONOUN
from .sentence import MentionRun, Sentence
from .word_classes import class_of, plural_verb

FEMININE = {"he": "she", "him": "her", "himself": "herself"}
SUBJECTS, OBJECTS_OR_OWNERS = ("he", "she"), ("him", "his", "her")
REFLEXIVE = ("himself", "herself")
# After these, "'s" stands for "has".
PERFECT = ("been", "got", "gotten", "had")
JOINING = ("and", "but", "or", "nor", "then", "yet", ",", "&", "-", "--", "—", "/")
ADJECTIVES_TOO = ("earlier", "later", "early", "late", "only", "very", "then", "better", "long")
# After these verbs "her" is often an object although a noun or a verb follows: "made her smile".
TWO_OBJECTS = frozenset(
    """make makes made making let lets letting give gives gave given giving call calls called
    calling tell tells told telling show shows showed shown showing see sees saw seen seeing hear
    hears heard hearing watch watches watched watching help helps helped helping find finds found
    finding keep keeps kept keeping get gets got getting leave leaves left leaving ask asks asked
    asking send sends sent sending bring brings brought bringing offer offers offered offering buy
    buys bought buying teach teaches taught teaching have has had having want wants wanted drive
    drives drove driving consider considers considered wish wished pay pays paid owe owed cost earn
    earns earned win wins won deny denies denied name named set sets turn turns turned like do does
    did sell sold lend lent hand handed write wrote read catch caught hold held beat shot feed fed
    allow allows allowed grant granted promise promised prove proved think thought
    take takes took taken taking walk walks walked follow follows followed""".split()
)
# Before these it is never an object: each is no verb there, and cannot stand without a determiner.
OWNED = frozenset(
    """own soul mind body heart arm leg foot hair mouth nose throat voice career job life future
    reputation opinion idea story word position seat vote campaign speech house home car phone
    laptop computer bike bag wallet purse coat key ticket passport card account password address
    number order business company farm office room bed book album family friend boss team dog cat
    mother father mom mum dad wife husband son daughter brother sister child baby""".split()
)


def replace_pronouns(sentence: Sentence, neutral: Mapping[str, str]) -> None:
    """`neutral` has the plural for each pronoun. It is empty if "she" is always to be read."""
    runs = _pronouns(sentence)
    if not runs:
        return
    verbs = [i for i, word in enumerate(sentence.words) if word.endswith("s") and plural_verb(word)]
    last_joined = max((i for i in verbs if _is_joined(sentence, i)), default=-1)
    plural = [_as_plural(sentence, run, neutral, last_joined) if neutral else None for run in runs]
    is_sure = all(word is not None for word in plural)
    for run, changes in zip(runs, plural):
        if is_sure and changes:
            sentence.replace(run, changes.pop(run.last))
            sentence.changes |= changes
        else:
            sentence.replace(run, _as_feminine(sentence, run))


def _pronouns(sentence: Sentence) -> list[MentionRun]:
    """ "He or she" and "his/her" are one each."""
    runs: list[MentionRun] = []
    for i in (i for i, form in enumerate(sentence.forms) if form == PRONOUN):
        pair = bool(runs) and runs[-1].last == i - 2 and sentence[i - 1] in ("or", "/")
        runs.append(MentionRun(runs.pop().start if pair else i, i, PRONOUN, None))
    return runs


def _as_plural(
    sentence: Sentence, run: MentionRun, neutral: Mapping[str, str], last_joined: int
) -> dict[int, str] | None:
    """The pronoun and its verb, by position. None if either is in doubt."""
    i, word = run.last, sentence[run.last]
    if word in SUBJECTS:
        verb = None if last_joined > i else _agreement(sentence, run)
        return None if verb is None else {i: neutral[word], **verb}
    if word not in OBJECTS_OR_OWNERS:
        return {i: neutral.get(word, "they")}
    if sentence[i + 1] in ADJECTIVES_TOO and sentence[i + 2] in (",", "and"):
        return None  # "his later, better films", but "saw him later, at home"
    if _stands_alone(sentence, i):
        return {i: "theirs" if word == "his" else "them"}
    if sentence[i + 1] not in OWNED and sentence[run.start - 1] in TWO_OBJECTS:
        return None
    return {i: "them" if word == "him" else "their"}


def _agreement(sentence: Sentence, run: MentionRun) -> dict[int, str] | None:
    at = _after_adverbs(sentence, run.last)
    verb = sentence[at]
    if verb in ("'s", "’s"):
        next_word = sentence[_after_adverbs(sentence, at)]
        if next_word not in PERFECT and class_of(next_word) == c.PAST:
            return None  # "He's gone" is "has", and "he's loved" may be either.
        return {at: verb[0] + ("ve" if next_word in PERFECT else "re")}
    if plural := plural_verb(verb):
        return {at: plural}
    before = sentence[run.start - 1 - (class_of(sentence[run.start - 1]) == c.ADVERB)]
    is_question = before in c.IRREGULAR or before in ("'s", "’s")
    return {} if class_of(verb) in (c.VERB, c.PAST) and not is_question else None


def _after_adverbs(sentence: Sentence, i: int) -> int:
    i += 1
    while class_of(sentence[i]) == c.ADVERB or sentence[i] in REFLEXIVE:
        i += 1
    return i


def _is_joined(sentence: Sentence, i: int) -> bool:
    """Whether a verb may share an earlier subject, as in "he comes in and sits down"."""
    i -= 1
    while class_of(sentence[i]) == c.ADVERB and sentence[i] not in JOINING:
        i -= 1
    return sentence[i] in JOINING or sentence[i] in ("who", "as")


def _stands_alone(sentence: Sentence, i: int) -> bool:
    """Whether no noun follows that "his" or "her" could belong to."""
    if sentence[i + 1] in ('"', "'", "“", "‘", "`", "``", "(", "*", "$", "#"):
        return class_of(sentence[i + 2]) == c.SIGN and sentence[i + 2] != "`"
    if sentence.form(i + 1) not in (None, PRONOUN) or sentence[i + 1] in ("own", "every"):
        return False
    is_compound = sentence[i + 2] == "-" or (sentence[i + 2], sentence[i + 3]) == ("to", "be")
    if is_compound and class_of(sentence[i + 1]) != c.SIGN:
        return False
    if sentence[i + 1] == "back":
        return class_of(sentence[i - 1]) != c.FUNCTION and sentence[i] != "his"
    at = _after_adverbs(sentence, i)
    kind = class_of(sentence[at])
    if at > i + 1:
        if sentence[at - 1] in ADJECTIVES_TOO and kind == c.NOUN:
            return False
        # "Her very best film", but "liked her very much".
        return kind not in (c.ADJECTIVE, c.PAST) or class_of(sentence[at + 1]) != c.NOUN
    return kind in (c.SIGN, c.FUNCTION, c.DETERMINER) or sentence[at] in (*c.IRREGULAR, "'s")


def _as_feminine(sentence: Sentence, run: MentionRun) -> str:
    word = sentence[run.last]
    if word == "his":
        alone = _stands_alone(sentence, run.last) and sentence[run.last + 1] not in ADJECTIVES_TOO
        return "hers" if alone else "her"
    return FEMININE.get(word, word)
