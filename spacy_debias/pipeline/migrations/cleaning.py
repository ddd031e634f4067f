"""Takes the user's rare words out of a word table that release 0.3 or earlier saved."""

import re
from dataclasses import replace

from ...attribution.table import WordTable
from ...privacy import MIN_TEXTS, PRIVATE
from ...shortcuts.findings import Status

# The texts are gone, so a word with this many digits is taken for a piece of a long number.
DIGITS = re.compile(r"\d{3}")


def without_rare_words(table: WordTable) -> WordTable:
    """What the user named or reviewed stays."""
    judged = table.shortcut_search.shortcuts if table.shortcut_search else ()
    listed = {*table.overrides, *(word.text for word in judged if word.status is Status.NAMED)}

    def is_safe(text: str) -> bool:
        row = table.by_word.get(text)
        # A multi-label table counts a text once for each of its labels.
        count = row and (sum if table.task.exclusive else max)(row.counts)
        is_rare = count is not None and count < MIN_TEXTS
        return text in listed or not (is_rare or PRIVATE.search(text) or DIGITS.search(text))

    shortcut_search = table.shortcut_search and replace(
        table.shortcut_search,
        shortcuts=tuple(
            replace(word, forms=tuple(filter(is_safe, word.forms)))
            for word in judged
            if is_safe(word.text)
        ),
        supported_words=tuple(filter(is_safe, table.shortcut_search.supported_words)),
    )
    rows = [
        row if is_safe(row.reason) else row._replace(reason="part of a shortcut")
        for row in table.words
        if is_safe(row.word)
    ]
    return replace(table, words=rows, shortcut_search=shortcut_search)
