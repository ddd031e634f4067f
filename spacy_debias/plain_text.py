"""Users' text, made fit to show and to store."""

import re

# A terminal obeys these, and the last ones cannot be encoded. Tabs and line breaks are harmless.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
SURROGATE = re.compile(r"[\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def encodable(text: str) -> str:
    """Half of a surrogate pair, as a cut emoji leaves it, is no UTF-8. The length stays."""
    return str(text) if text.isascii() else SURROGATE.sub("\ufffd", str(text))


def with_surrogates_of(original: str, rewritten: str) -> str:
    """Put back what `encodable` took out of a text that was then rewritten."""
    if original.isascii() or not SURROGATE.search(original):
        return rewritten
    taken = (
        character for character, safe in zip(original, encodable(original)) if safe == "\ufffd"
    )
    return re.sub("\ufffd", lambda found: next(taken, found[0]), rewritten)


def quotation(text: str, characters: int) -> str:
    """On one line, in quotation marks, and cut after this many characters."""
    line = printable(" ".join(text.split()))
    return f"“{line[:characters]}{'…' * (len(line) > characters)}”"
