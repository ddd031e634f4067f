"""Users' text, made fit to show and to store."""

import re

# A terminal obeys these, and the last ones cannot be encoded. Tabs and line breaks are harmless.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
SURROGATE = re.compile(r"[\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def encodable(text: str) -> str:
    """Half of a surrogate pair, as a cut emoji leaves it, is no UTF-8. The length stays."""
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)


def quotation(text: str, characters: int) -> str:
    """On one line, in quotation marks, and cut after this many characters."""
    line = printable(" ".join(text.split()))
    return f"“{line[:characters]}{'…' * (len(line) > characters)}”"
