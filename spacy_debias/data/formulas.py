"""Keeps a text in a CSV file from being run when a spreadsheet opens it."""

import re

# A spreadsheet takes a cell that starts like this for a formula. An apostrophe keeps it text.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
