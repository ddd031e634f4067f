"""Finds runs of words that many texts repeat, and that follow a label. A run may have gaps."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import regex

from ..data.chunks import ChunkMap
from ..data.words import (
    LETTER,
    UNSPACED,
    frequent_values,
    ngram_hashes,
    numbered,
    numbered_in_chunks,
)
from .association import LabelCounts
from .form import ADDRESS, LINK
from .thresholds import Thresholds
from .word_index import incidence

# What varies from text to text counts as one word. The keys are how a finding shows it.
SLOTS = {
    "<link>": LINK,
    "<email>": ADDRESS,
    "<name>": r"@\w++",
    # It is atomic, or a row of numbers could be split in exponentially many ways.
    "<number>": rf"(?>[^\W\d{UNSPACED}]{{0,4}}-?\d(?:(?:-|[.,:/](?=\d))?[^\W{UNSPACED}]){{0,40}})",
}
GAP, GAP_PATTERN = "…", r"\s*+[^\n]{0,60}?\s*+"
WORD = re.compile(
    rf"{LINK}|[\w.+%-]{{0,64}}@\w[\w.-]*\w|[^\W{UNSPACED}]+{LETTER}*(?:['’.,:/-]\d\w*|['’-]\w+)*|\S"
)
SPACED_WORD, SLOT = re.compile(LETTER), {name: re.compile(p) for name, p in SLOTS.items()}
CLOSING, OPENING = set(".,:;!?)]”/"), set("([“#/")
SENTENCE_ENDS = set(".!?。！？")
SEGMENT_ENDS = SENTENCE_ENDS | set(":：|–—-])】")
# Runs grow from this many seeds, and by a word that follows within this many others.
MAX_SEEDS, MAX_GAP, MAX_WORDS = 60, 3, 400
# A run keeps this part of its seed's texts as it grows.
KEPT = 0.8


class Passage(NamedTuple):
    """`words` are in lower case, and may be SLOTS or a GAP. `share` is as in `Association`.

    `key_word` is the one that follows a label most closely on its own.
    """

    words: tuple[str, ...]
    share: float
    key_word: str = ""

    @property
    def frame(self) -> "Passage":
        """The same with a gap for its key word."""
        words = [GAP if word == self.key_word else word for word in self.words]
        # A gap at the start, or after another, would only slow the search.
        kept = [word for before, word in pairwise([GAP, *words]) if not before == word == GAP]
        return self._replace(words=tuple(kept or words))

    @property
    def size(self) -> float:
        """Its fixed words. A character of Chinese is half of one."""
        return sum(1 if SPACED_WORD.search(word) else 0.5 * word.isalpha() for word in self.words)

    @property
    def longest_word(self) -> str:
        """Every text with the passage has it, once that is in lower case."""
        return max((word for word in self.words if word not in (GAP, *SLOTS)), key=len, default="")

    @property
    def text(self) -> str:
        parts = [self.words[0]]
        for before, word in zip(self.words, self.words[1:]):
            is_unspaced = re.match(f"[{UNSPACED}，。：]", word) or re.match(f"[{UNSPACED}]", before)
            parts.append(" " * (not (word in CLOSING or before in OPENING or is_unspaced)) + word)
        return "".join(parts)

    def pattern(self, backwards: bool = False) -> str:
        """It is for a search that ignores case. Any white space may stand between the words.

        A gap ends at the nearest match of the words beyond it, in the direction of the search.
        Trying the farther ones too would take exponential time in a list.
        """
        runs = [
            r"\s*+".join(SLOTS.get(word) or regex.escape(word) for word in run)
            for is_gap, run in groupby(self.words, GAP.__eq__)
            if not is_gap
        ] or [""]
        # A passage may have been glued to the end of a word, as in "the endPhoto by".
        opens = r"(?:(?<!\w)|(?=(?-i:\p{Lu})))" * bool(SPACED_WORD.match(self.words[0]))
        runs[0] = opens + runs[0]
        runs[-1] += r"(?!\p{L})" * bool(SPACED_WORD.match(self.words[-1]))
        if backwards:
            return "".join(f"(?>{run}{GAP_PATTERN})" for run in runs[:-1]) + runs[-1]
        return runs[0] + "".join(f"(?>{GAP_PATTERN}{run})" for run in runs[1:])


def _words_in(text: str) -> list[str]:
    return WORD.findall(text.lower())


def _slot_of(word: str) -> str:
    if word.isalpha():
        return word
    return next((name for name, pattern in SLOT.items() if pattern.fullmatch(word)), word)


class PassageFinder:
    """`texts` are those that `labels` counts, or a part of each."""

    def __init__(
        self, texts: Sequence[str], labels: LabelCounts, thresholds: Thresholds, in_chunks: ChunkMap
    ) -> None:
        ids, lengths, words = numbered_in_chunks(_words_in, texts, in_chunks)
        renumbered, _, self.words = numbered([list(map(_slot_of, words))])
        self.ids, self.owners = (
            renumbered[ids],
            np.arange(len(lengths), dtype="int32").repeat(lengths),
        )
        self.labels, self.thresholds, self.n_texts = labels, thresholds, len(lengths)
        self.ends_sentence = np.array([word in SENTENCE_ENDS for word in self.words], bool)
        self.free = np.ones(len(self.ids), bool)

    def passages(self, seed_words: int) -> Iterator[Passage]:
        """The strongest first. None shares a word with an earlier one."""
        for starts, share in self._seeds(seed_words):
            starts = starts[self.free[starts] & self.free[starts + seed_words - 1]]
            if len(starts) < self.thresholds.template_texts:
                continue
            words = [self.words[i] for i in self.ids[starts[0] : starts[0] + seed_words]]
            spans = np.column_stack([starts, starts + seed_words - 1])
            enough = max(KEPT * len(starts), self.thresholds.template_texts)
            after, spans = self._grow(spans, 1, enough)
            before, spans = self._grow(spans, -1, enough)
            for first, last in spans.tolist():
                self.free[first : last + 1] = False
            words = [*reversed(before), *words, *after]
            # The end of the sentence before it is not a part of it.
            while words and words[0] in (*SENTENCE_ENDS, GAP):
                del words[0]
            if any(map(str.isalpha, words)):
                yield Passage(tuple(words), share, max(words, key=lambda w: self._shares.get(w, 0)))

    @cached_property
    def _shares(self) -> dict[str, float]:
        matrix = incidence(self.owners, self.ids, (self.n_texts, len(self.words)))
        return dict(zip(self.words, self.labels.one_against_rest(matrix).share.tolist()))

    def _seeds(self, size: int) -> Iterator[tuple[np.ndarray, float]]:
        """For the n-grams that follow a label most, where each starts, once in a text."""
        owners, limits = self.owners, self.thresholds
        starts, keys = ngram_hashes(self.ids, owners, size)
        columns = frequent_values(keys, limits.template_texts)
        starts, columns = starts[columns >= 0], columns[columns >= 0]
        if not (count := int(columns.max(initial=-1)) + 1):
            return
        found = self.labels.one_against_rest(
            incidence(owners[starts], columns, (self.n_texts, count))
        )
        shares = (
            found.share * (found.p < limits.leak_p) * (found.log_odds >= limits.suspect_log_odds)
        )
        tried = 0
        order = np.argsort(columns, kind="stable")
        bounds = columns[order].searchsorted(np.arange(count + 1))
        for column in np.argsort(-shares, kind="stable"):
            if shares[column] < limits.suspect_share or tried == MAX_SEEDS:
                return
            uses = starts[order[bounds[column] : bounds[column + 1]]]
            uses = uses[np.unique(owners[uses], return_index=True)[1]]
            if self.free[uses].mean() >= 1 - KEPT:
                tried += 1
                yield uses, float(shares[column])

    def _grow(self, spans: np.ndarray, step: int, enough: float) -> tuple[list[str], np.ndarray]:
        """Add words to one side of the (uses, 2) first and last places, while enough uses agree."""
        added, side = list[str](), int(step > 0)
        while len(added) < MAX_WORDS:
            edge = spans[:, side]
            places = edge[:, None] + step * np.arange(1, MAX_GAP + 2)
            clipped = places.clip(0, len(self.ids) - 1)
            inside = (clipped == places) & (self.owners[clipped] == self.owners[edge, None])
            near = np.where(inside & self.free[clipped], self.ids[clipped], -1)
            word, uses = _commonest(near[:, :1])
            if uses.sum() < enough:
                # A gap lies inside a sentence.
                if self.words[self.ids[edge[0]]] in (SEGMENT_ENDS if side else SENTENCE_ENDS):
                    break
                ends = self.ends_sentence[near] | (near < 0)
                word, uses = _commonest(np.where(ends.cumsum(axis=1) > 0, -1, near))
                if uses.sum() < enough:
                    break
                added.append(GAP)
            added.append(self.words[word])
            spans = spans[uses]
            spans[:, side] += step * (1 + (near[uses] == word).argmax(axis=1))
        return added, spans


def _commonest(rows: np.ndarray) -> tuple[int, np.ndarray]:
    """The commonest value other than -1, and which rows hold it."""
    values, counts = np.unique(rows[rows >= 0], return_counts=True)
    word = int(values[counts.argmax()]) if len(values) else -2
    return word, (rows == word).any(axis=1)
