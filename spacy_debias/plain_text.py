"""Users' text, made fit to show."""

import re

# A terminal obeys these, and the last ones cannot be encoded. Tabs and line breaks are harmless.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def quotation(text: str, characters: int) -> str:
    """On one line, in quotation marks, and cut after this many characters."""
    line = printable(" ".join(text.split()))
    return f"“{line[:characters]}{'…' * (len(line) > characters)}”"
