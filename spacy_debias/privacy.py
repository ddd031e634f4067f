"""What a saved pipeline must not hold of the user's texts: rare words, addresses, long numbers."""

import re

# A word from the data is stored only if this many distinct texts have it.
MIN_TEXTS = 5
# What is stored in place of an e-mail address and of a long number, and what each one matches. A
# long number has six digits or more, perhaps in groups as a card or phone number does.
PLACEHOLDERS = {
    "<email>": r"(?<![\w.+%-])[\w.+%-]++@[\w-]++(?:\.[\w-]++)+",
    "<number>": r"\d(?:[ ./()-]{0,2}\d){5,}+",
}
PRIVATE = re.compile("|".join(f"({pattern})" for pattern in PLACEHOLDERS.values()))


def redact(text: str) -> str:
    """The text with a placeholder for each e-mail address and long number."""
    email, number = PLACEHOLDERS
    return PRIVATE.sub(lambda match: email if match[1] else number, text)
