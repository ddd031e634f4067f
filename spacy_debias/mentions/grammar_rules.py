"""Chooses stand-ins by the rules in a language's file, so that they agree with their sentence."""

from collections.abc import Mapping

import regex

from .base import NAME, PLACE, SINGULAR
from .sentence import MentionRun, Sentence
from .stand_ins import ProperNouns, StandIns


def rewrite(sentence: Sentence, stand_ins: StandIns) -> None:
    proper = sentence.proper_nouns or ProperNouns(stand_ins)
    for run in sentence.runs(_joins):
        if run.form not in (NAME, PLACE):
            run = _with_generic_noun(sentence, run, stand_ins["generic"])
        matches = (_applied(rule, sentence, run, stand_ins) for rule in stand_ins["rules"])
        word = next(filter(None, matches), None)
        if word is None and run.form in (NAME, PLACE):
            word = proper(run.form, sentence.words_of(run))
        sentence.replace(run, word or stand_ins[SINGULAR])


def _joins(sentence: Sentence, start: int, last: int) -> bool:
    last_form, following = sentence.forms[last], sentence.forms[last + 1]
    return last_form == following or last_form not in (NAME, PLACE)


def _with_generic_noun(sentence: Sentence, run: MentionRun, generic: list[str]) -> MentionRun:
    """ "Schwarze Menschen" and "personas sordas" are read as "Muslime" and "judíos" are."""
    before = sentence[run.start - 1] in generic and run.start - 1 not in sentence.changes
    return run._replace(
        start=run.start - before, last=run.last + (sentence[run.last + 1] in generic)
    )


def _applied(
    rule: Mapping[str, str], sentence: Sentence, run: MentionRun, words: StandIns
) -> str | None:
    """The rule's stand-in, if all its patterns match. docs/reference/words.md lists them."""
    if "form" not in rule and run.form in (NAME, PLACE):
        return None
    facts = {
        "form": run.form,
        "category": run.category or "",
        "before": sentence[run.start - 1],
        "after": sentence.written[run.last + 1] if sentence[run.last + 1] else "",
        "written": sentence.written[run.last],
    }
    if not all(regex.fullmatch(rule[key], fact) for key, fact in facts.items() if key in rule):
        return None
    head = sentence[run.start if words["head_first"] else run.last]
    rest = regex.sub(f"^(?:{words['joined']})", "", head)
    match = regex.fullmatch(rule.get("word", ".*"), rest, regex.DOTALL)
    return match and head.removesuffix(rest) + match.expandf(rule["put"])
