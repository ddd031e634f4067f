"""Leaks in a text's form: markup, quotation marks, spacing, letter case, and classes of words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from ..privacy import PLACEHOLDERS
from .findings import FORM, Status
from .leaks import Leak, LeakDetector, Origin
from .repairs import DECODE, END, LOWER, REPLACE, START, UNESCAPE, Repair

LINK, ADDRESS = r"(?:https?://|\bwww\.)[^\s<>]+", PLACEHOLDERS["<email>"]
# UTF-8 that was read as Windows-1252 or Latin-1.
MOJIBAKE = r"(?:[Â-ô][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]{1,3})+"
ENTITY = r"&(?:#\d{1,6}|#x\w{1,5}|[a-zA-Z]{2,8});| (?:#\d{2,4}|quot|amp|nbsp);"
TAG = r"(?:<|&lt;)/?[a-zA-Z][a-zA-Z\d]{0,10}(?:\s+[\w:-]+=[^<>]{0,500}?)?\s*/?(?:>|&gt;)"
MARKDOWN = r"(?m)\*\*+|`+|^#{1,6}(?= )|^[ \t]*[-*•](?= )"
TOOL, EITHER, AUTHOR = Origin.TOOL, Origin.TOOL_IF_NEARLY_ALL, Origin.AUTHOR


class Mark(NamedTuple):
    """Something that a text may have.

    Attributes:
        repair: Normalises it. A text has the mark if this changes the text, or else if `pattern`
            is found in it.
        plain: The characters that `repair` puts in. If one label has lost those, they are deleted.
    """

    name: str
    origin: Origin
    repair: Repair
    family: str = ""
    pattern: str = ""
    plain: str = ""


def _typographic(name: str, characters: str, plain: str, family: str) -> Mark:
    repair = Repair(f"[{characters}]", REPLACE, plain)
    return Mark(name, TOOL, repair, family, plain=plain)


def _spacing(name: str, pattern: str, replacement: str, origin: Origin = EITHER) -> Mark:
    return Mark(name, origin, Repair(pattern, REPLACE, replacement), "spacing")


def _case(name: str, pattern: str) -> Mark:
    return Mark(name, EITHER, Repair(r"\p{Lu}+", LOWER), "case", pattern)


# Both lists are in the order of repair, since one mark may turn into a later one.
MARKUP = (
    Mark("garbled characters (mojibake)", TOOL, Repair(MOJIBAKE, DECODE)),
    Mark("html entities", TOOL, Repair(ENTITY, UNESCAPE), "markup"),
    Mark("html tags", TOOL, Repair(TAG), "markup"),
    Mark("markdown", Origin.TOOL_IF_COMMON, Repair(MARKDOWN), "markup"),
    Mark("backslashes", TOOL, Repair(r"\\+[nrt]?", REPLACE, " "), "markup"),
    Mark("invisible characters", TOOL, Repair(r"[\u00ad\u200b\u2060\ufeff\ufffd]", REPLACE)),
)
MARKS = (
    _typographic("curly apostrophes", "‘’‚´", "'", "quotes"),
    _typographic("curly quotation marks", "“”„«»", '"', "quotes"),
    _typographic("long dashes", "–—", "-", "quotes"),
    Mark("ellipsis characters", TOOL, Repair("…", REPLACE, "..."), "quotes"),
    Mark("apostrophes", EITHER, Repair("'", REPLACE, " "), "quotes"),
    Mark("quotation marks", EITHER, Repair('"', REPLACE, " "), "quotes"),
    Mark("links", EITHER, Repair(LINK)),
    Mark("e-mail addresses", EITHER, Repair(ADDRESS)),
    _spacing("tabs and special spaces", r"[^\S \n]", " ", Origin.TOOL_IF_COMMON),
    _spacing("line breaks", r"\n\s*", " "),
    _spacing("spaces before punctuation", r"(?<=\w) +(?=[,.!?;:](?:\s|$))", ""),
    _spacing("no space after a sentence", r"[.!?]\K(?<=\p{Ll}{2}.)(?=\p{Lu}\p{Ll})", " "),
    _spacing("double spaces", r"  +", " "),
    Mark("white space at the start", TOOL, Repair(r"\s+", REPLACE, at=START), "spacing"),
    Mark("white space at the end", TOOL, Repair(r"\s+", REPLACE, at=END), "spacing"),
    Mark("a full stop at the end", EITHER, Repair(r"[.。]+\s*", REPLACE, at=END)),
    _case("no capital letters", r"\A\P{Lu}*+\Z(?<=\p{Ll}\P{L}*)"),
    _case("only capital letters", r"\A\P{Ll}*+\Z(?<=\p{Lu}\P{L}*)"),
    _case("a lower-case first letter", r"\A\W*+\p{Ll}"),
    _case("title case", r"\A(?!.*?(?<!\S)\p{Ll}{5})(?:\P{L}*+\p{Ll}*+\P{L}*+\p{Lu}\p{L}*+){4}"),
    Mark("words in capitals", AUTHOR, Repair(r"\b\p{Lu}{4,}\b", LOWER)),
    Mark("user names (@name)", AUTHOR, Repair(r"@(?<!\w@)\w+")),
    Mark("hashtags", AUTHOR, Repair(r"#(?<!\w#)\p{L}\w*")),
    Mark("numbers", AUTHOR, Repair(r"\p{Sc}?\d+(?:[.,:/]\d+)*%?")),
    Mark("emoji", AUTHOR, Repair(r"(?:[\p{Emoji_Presentation}\u2600-\u27bf][\ufe0f\u200d]*)+")),
    Mark("exclamation marks", AUTHOR, Repair("[!！¡]+", REPLACE, ".")),
    Mark("question marks", AUTHOR, Repair("[?？¿]+", REPLACE, ".")),
)


class FormDetector(LeakDetector):
    kind = FORM
    marks: Sequence[Mark] = MARKS

    def candidates(self) -> Iterator[Leak]:
        for mark in self.marks:
            test = regex.compile(mark.pattern).match if mark.pattern else mark.repair.changes
            leak = Leak(mark.name, self.holding(test), mark.origin, (mark.repair,), mark.family)
            leak = replace(leak, varies=bool(mark.pattern))
            if mark.plain and self.status_of(leak) is Status.LEAK:
                leak = self._with_plain_form(leak, mark)
            yield leak

    def _with_plain_form(self, leak: Leak, mark: Mark) -> Leak:
        """If the other texts lack the plain character too, it would give the label away instead."""
        either = leak.holders | self.holding(lambda text: mark.plain in text)
        if self.status_of(replace(leak, holders=either)) is not Status.LEAK:
            return leak
        return replace(leak, repairs=(mark.repair, Repair(regex.escape(mark.plain), REPLACE, " ")))


class MarkupDetector(FormDetector):
    """Markup is looked for before templates, which it would hide or pass for."""

    marks = MARKUP
