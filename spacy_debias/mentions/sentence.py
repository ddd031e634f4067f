"""One sentence, and the changes that a language's grammar makes to it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class MentionRun(NamedTuple):
    """Words that one stand-in replaces. `form` and `category` are those of the last."""

    start: int
    last: int
    form: str
    category: str | None


@dataclass
class Sentence:
    """
    Attributes:
        words: In lower case. `written` has them as they are in the text.
        forms: For each word that is to be replaced, one of `mentions.base.FORMS`.
        changes: The words that are read for each one that changes. None are, if it is deleted.
        placed: The form of each stand-in, by the position of the word that it is read for.
        proper_nouns: What chooses stand-ins for names and places, if other sentences share it.
    """

    written: list[str]
    words: list[str]
    forms: list[str | None]
    categories: list[str | None]
    changes: dict[int, str] = field(default_factory=dict)
    placed: dict[int, str] = field(default_factory=dict)
    proper_nouns: Callable[[str, list[str]], str] | None = None

    def __getitem__(self, i: int) -> str:
        """Outside the sentence, every word is empty."""
        return self.words[i] if 0 <= i < len(self.words) else ""

    def form(self, i: int) -> str | None:
        return self.forms[i] if 0 <= i < len(self.forms) else None

    def words_of(self, run: MentionRun) -> list[str]:
        """Those that have the run's form, which leaves out the "Mr" of a name."""
        return [self[i] for i in range(run.start, run.last + 1) if self.forms[i] == run.form]

    def runs(self, joins: "Joins") -> Iterator[MentionRun]:
        last = -1
        for start, form in enumerate(self.forms):
            if form and start > last:
                last = start
                while self.form(last + 1) and joins(self, start, last):
                    last += 1
                yield MentionRun(start, last, str(self.forms[last]), self.categories[last])

    def replace(self, run: MentionRun, stand_in: str) -> None:
        self.changes |= dict.fromkeys(range(run.start, run.last), "")
        # "Muslims" has a capital wherever it stands, so only the position can call for one.
        opens = run.start == 0 or (run.start == 1 and not self.words[0].isalnum())
        self.changes[run.last] = stand_in[0].upper() + stand_in[1:] if opens else stand_in
        self.placed[run.last] = run.form

    def agree(self, i: int, word: str) -> None:
        """Change a word around a mention, and keep its capital."""
        capital = self.written[i][0].isupper()
        self.changes[i] = word[0].upper() + word[1:] if capital else word


# Whether the run from the first position to the second takes in the next word too.
Joins = Callable[[Sentence, int, int], bool]
