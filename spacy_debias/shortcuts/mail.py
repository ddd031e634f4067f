"""The parts of a message that say who sent it: its header fields and its signature."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence

import regex

from ..data.columns import TITLES
from ..data.words import split_words
from .repairs import END, Repair
from .thresholds import Thresholds

FIELD = re.compile(r"^([^\W\d][\w-]{0,30}(?: [^\W\d]{1,15}){0,2}) ?(?::[ \t]|：)(.+)", re.MULTILINE)
# A key is in this part of the texts. Up to this many are named, and this many values compared.
KEY_RATE, NAMED_KEYS, SAMPLED_TEXTS = 0.01, 6, 1000
# Texts are messages if this part of them ends in a clear signature.
SIGNED_RATE = 0.05


def header_fields(texts: Sequence[str], thresholds: Thresholds) -> tuple[str, tuple[Repair]] | None:
    """A name for the lines of the form "Key: value" that hold no prose, and their deletion."""
    values: dict[str, list[str]] = defaultdict(list)
    lined = [text for text in texts if "\n" in text.strip()]
    for text in lined:
        for key, value in {key.lower(): value for key, value in FIELD.findall(text)}.items():
            values[key].append(value)
    enough = max(thresholds.template_texts, KEY_RATE * len(texts))
    common = [key for key in values if len(values[key]) >= enough and not re.search(r"\d", key)]
    if not common:
        return None
    in_bodies = set(" ".join(FIELD.sub("", text) for text in lined[:SAMPLED_TEXTS]).split())
    keys = [
        key
        for key in common
        if key not in TITLES and not _is_prose(values[key][:SAMPLED_TEXTS], in_bodies, thresholds)
    ]
    if not keys:
        return None
    keys.sort(key=lambda key: (-len(values[key]), key))
    # Rare fields of mail have names such as X-Mailer. A field may go on in indented lines.
    names = "|".join([*map(regex.escape, keys), r"[a-z]+(?:-[a-z]+)+"])
    pattern = rf"(?im)^(?:{names}) ?(?::[ \t]|：).+(?:\n[ \t]+\S.*(?=\n\n|\n[\w-]+: ))?"
    more = ", …" * (len(keys) > NAMED_KEYS)
    return f"header fields: {', '.join(keys[:NAMED_KEYS])}{more}", (Repair(pattern),)


def _is_prose(values: list[str], in_bodies: set[str], thresholds: Thresholds) -> bool:
    """Whether they are several ordinary words each, and not names, codes or addresses."""
    words = [word.strip(string.punctuation) for word in split_words(" ".join(values))]
    ordinary = sum(w.isalpha() and (w == w.lower() or w.lower() in in_bodies) for w in words)
    return ordinary >= max(thresholds.prose_words * len(values), thresholds.prose_rate * len(words))


# These patterns are matched backwards, from the end of a text. Some words must be left before them.
AFTER_WORDS = r"(?<=(?:\w++\W*+){4})"
# An address, a ruler, or words that are lined up in columns.
SIGNATURE_MARK = r"\w@\w|[-_=*~+#]{2}|\S {3,}+\S|\S\t"
# Lines of up to three words, or of up to six that end no sentence.
SHORT_LINE = r"\s*+(?:(?:\S++[^\S\n]*+){1,3}|(?:\S++[^\S\n]*+){4,6}(?<![.!?] *))(?=\n|\Z)"
NAMES_ONLY = rf"(?:{SHORT_LINE})++\s*+\Z"
SIGNATURE = (
    # The last paragraph, if it has such a mark or no sentence.
    Repair(
        rf"{AFTER_WORDS}\n[^\S\n]*+(?=(?s:.*?)(?:{SIGNATURE_MARK})|{NAMES_ONLY})"
        r"(?:\n(?=[^\S\n]*+\S)[^\n]*+){1,12}+\s*+",
        at=END,
    ),
    # The lines below one of nothing but dashes, which is the convention of mail.
    Repair(
        rf"{AFTER_WORDS}\n(?=[^\S\n]*+[-_]{{2,}}+[^\S\n]*+(?:\n|\Z))[^\n]*+(?:\n[^\n]*+){{0,10}}?\s*+",
        at=END,
    ),
)


def has_signatures(texts: Sequence[str]) -> bool:
    """Whether the texts are messages. An article may end in a short line too."""
    marks = regex.compile(SIGNATURE_MARK + r"|,\n")
    signed = sum(
        any(marks.search(text, *span) for repair in SIGNATURE for span in repair.spans(text))
        for text in texts
        if "\n" in text
    )
    return signed >= SIGNED_RATE * len(texts)
