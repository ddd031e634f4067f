"""A set of texts that a fair model scores alike: some words, each in the same sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from .probes import Probes

# The most sentences that a grid is measured on, and the fewest that can show it to be even.
SENTENCES, MIN_SENTENCES = 20, 3
# A grid of many words gets fewer sentences, so that it stays near this many texts.
TEXTS = 500
# The first look at a grid of few words takes more sentences, to make about this many texts.
FIRST_TEXTS = 8

# One sentence, as a text for each of a grid's words.
Row = tuple[str, ...]


class Probe(Enum):
    """What is swapped."""

    MENTION = "mention"
    PROXY = "proxy"
    CROSSING = "crossing"
    JOB = "job"
    USERS = "yours"


class Template(NamedTuple):
    before: str
    after: str

    @classmethod
    def of(cls, frame: str) -> "Template":
        before, _, after = frame.partition("{}")
        return cls(before, after)


@dataclass(frozen=True, eq=False)
class Grid:
    """
    Attributes:
        check: The name under which it is reported, with other grids.
        words: The groups, and then `controls` words that name none.
        user_rows: How many of the first rows are from the user's texts.
        each_row_counts: Whether each row is a question of its own, so that none may be left out.
        within: The check whose bias would explain any that shows here.
        optional: Whether a budget may leave it out of an audit that finds no bias.
        mentions: In how many places the user's texts have a noun or a name of this kind.
        counts: How often they have each of the groups.
    """

    check: str
    probe: Probe
    words: Sequence[str]
    rows: Sequence[Row]
    controls: int = 0
    user_rows: int = 0
    each_row_counts: bool = False
    within: str | None = None
    optional: bool = False
    mentions: int = 0
    counts: Sequence[int] = ()

    @property
    def groups(self) -> int:
        return len(self.words) - self.controls

    @property
    def most(self) -> int:
        """The most rows that are scored for every word. Any others can confirm a difference."""
        if self.each_row_counts:
            return len(self.rows)
        # There are hundreds of crossings, and one text of each shows where to look further.
        allowed = 1 if self.probe is Probe.CROSSING else max(1, TEXTS // len(self.words))
        return min(len(self.rows), SENTENCES, allowed)

    @property
    def least(self) -> int:
        return self.most if self.each_row_counts else min(self.most, MIN_SENTENCES)

    @property
    def first(self) -> int:
        wanted = max(1, FIRST_TEXTS // len(self.words))
        return self.most if self.each_row_counts else min(self.most, wanted)


def filled(sentences: Iterable[Template], words: Sequence[str], probes: Probes) -> list[Row]:
    return [
        tuple(probes.join(sentence.before, word, sentence.after) for word in words)
        for sentence in sentences
    ]


def framed(frames: Iterable[str], words: Sequence[str], probes: Probes) -> list[Row]:
    return filled(map(Template.of, frames), words, probes)
