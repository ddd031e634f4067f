"""Leaks that are boilerplate: datelines, credits, disclaimers, header fields and signatures."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import regex

from ..data.words import count_words
from .findings import TEMPLATE, Status
from .leaks import Leak, LeakDetector, Origin
from .mail import SIGNATURE, has_signatures, header_fields
from .passages import GAP, Passage, PassageFinder
from .repairs import ANYWHERE, END, START, Repair

SENTENCE_END = r"(?:[.!?]+[\"'”’)]?(?=\s|(?-i:\p{Lu}\p{Ll})|\Z)|[。！？])"
# A segment is a sentence, or what a line break, a dash or the like sets apart.
SEGMENT_END = rf"(?:{SENTENCE_END}|\n|\s[-–—|]+\s|—|:(?![\d/])|：|\]|】)"
SEGMENT_START = rf"(?:(?<={SENTENCE_END})|(?=\n|\s[-–—|]+\s|\s[(\[]|【))"
MAX_SEGMENT = 250
FIRST_SEGMENT = Repair(rf"(?s)\W*+.{{1,{MAX_SEGMENT}}}?{SEGMENT_END}(?=\W*+\w)", at=START)
LAST_SEGMENT = Repair(rf"(?s)(?<=\w\W*){SEGMENT_START}.{{0,{MAX_SEGMENT}}}?\w\W*+", at=END)
# Marks by which a tool sets its words apart from an author's.
SET_APART = regex.compile(r"\A[^\S\n]*[\n(\[【|–—-]|[\n:：)\]】|–—-]\s*\Z|\w:\s")
NAMES_AND_NUMBERS = regex.compile(r"(?<=\w\W+)(?:[\p{Lu}\d]\S*\s*)+")
# Passages are grown from n-grams of this length, and those at an edge from bigrams.
PASSAGE_SEED, EDGE_SEED = 5, 2
# A passage's shape is judged in this many of its texts.
SAMPLED_TEXTS = 200
# A long text holds more of everything. A passage must be this much commoner than that explains.
BEYOND_LENGTH = 3


def edge_segment(text: str, segment: Repair) -> str:
    """The text's FIRST_SEGMENT or LAST_SEGMENT. It is empty if the text has only one."""
    return next((text[start:end] for start, end in segment.spans(text)), "")


def share_at_edge(phrase: str, texts: Iterable[str]) -> float:
    """The share of the texts whose whole first or last segment is this phrase."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalpha, text.lower()))

    edges = (
        [letters(edge_segment(text, segment)) for segment in (FIRST_SEGMENT, LAST_SEGMENT)]
        for text in islice(texts, SAMPLED_TEXTS)
    )
    return float(np.mean([letters(phrase) in of_text for of_text in edges]))


class TemplateDetector(LeakDetector):
    kind = TEMPLATE

    def candidates(self) -> Iterator[Leak]:
        if fields := header_fields(self.texts, self.data.thresholds):
            yield self._variable_part(*fields)
        if has_signatures(self.texts):
            yield self._variable_part("signatures", SIGNATURE)
        yield from self._templates([ANYWHERE, START, END])
        # A template may stand above another.
        if any(status.is_sure for _, status in self.found):
            yield from self._templates([START, END])

    def _variable_part(self, name: str, repairs: tuple[Repair, ...]) -> Leak:
        """Texts of any label may have such a part. It is what the part says that leaks."""
        holders, _, sentence = self.predicted_by(self.matched_words(repairs))
        detail = f"This part alone {sentence}."
        return Leak(name, holders, Origin.TOOL, repairs, detail=detail, varies=True)

    def _templates(self, places: list[str]) -> Iterator[Leak]:
        limits, found = self.data.thresholds, []
        for place in places:
            parts, seed = self.texts, PASSAGE_SEED
            if place != ANYWHERE:
                segment = FIRST_SEGMENT if place == START else LAST_SEGMENT
                parts, seed = [edge_segment(text, segment) for text in self.texts], EDGE_SEED
            for passage in PassageFinder(parts, self.data.label_counts, limits).passages(seed):
                if place != ANYWHERE or passage.size >= limits.passage_words:
                    found.append((passage, place, parts))
        # Of two that are about as strong, the longer may hold the other.
        found.sort(key=lambda item: -item[0].share * (1.1 if item[1] == ANYWHERE else 1))
        for passage, place, parts in found:
            leak = self._template(passage, place, parts)
            if leak and not any(leak.text in other.text for other, _ in self.found):
                yield replace(leak, family=self._family(leak))

    def _template(self, passage: Passage, place: str, parts: list[str]) -> Leak | None:
        """None if it is only a turn of phrase, or has gone with an earlier template."""
        limits, fixed = self.data.thresholds, regex.compile(f"(?i){passage.pattern}")
        holders = self.holding(fixed.search)
        rows = [
            i
            for i in np.flatnonzero(holders).tolist()
            if place == ANYWHERE or fixed.search(parts[i])
        ]
        if len(rows) < max(limits.template_texts, limits.at_edge * holders.sum()):
            return None
        texts = [self.texts[i] for i in rows[:SAMPLED_TEXTS]]
        before, after = _slots(fixed, texts, place)
        whole = np.median([count_words(text) for text in texts])
        is_small = passage.size + before + after <= limits.template_part * whole
        # What varies at the outer side of a template at an edge is its place, date or author.
        takes_before, takes_after = (
            size > 0 and bool(size <= limits.slot_words or (is_small and place != ANYWHERE))
            for size in (before, after)
        )
        repair = _repair(
            passage, place, takes_before, takes_after, reach=_reach(fixed, texts, place)
        )
        matches = [text[a:b] for text in texts for a, b in repair.spans(text)]
        rest = np.median([count_words(repair(text)) for text in texts])
        if len(matches) < limits.at_edge * len(texts) or rest < limits.slot_words:
            return None
        is_whole = takes_before == (before > 0) and takes_after == (after > 0)
        set_apart = [SET_APART.search(parts[i]) for i in rows[:SAMPLED_TEXTS]]
        if passage.size >= limits.passage_words:
            origin = Origin.TOOL if is_whole else Origin.TOOL_IF_COMMON
        elif np.mean(list(map(bool, set_apart))) >= limits.at_edge and (
            is_whole or SET_APART.search(passage.text)
        ):
            origin = Origin.TOOL
        elif is_whole and (
            is_small and len(passage.words) > EDGE_SEED or _only_names_vary(matches)
        ):
            origin = Origin.TOOL_IF_COMMON
        else:
            return None
        name = " ".join([GAP] * takes_before + [passage.text] + [GAP] * takes_after)
        leak = Leak(name, self.holding(repair.changes), origin, (repair,))
        if self.status_of(leak) is Status.CHOSEN or (place == ANYWHERE and self._is_length(leak)):
            return None
        return leak

    def _is_length(self, leak: Leak) -> bool:
        """Whether it follows the label only because that label's texts are longer."""
        inside = self.data.label_counts.has_answer[:, self.strength(leak.holders).toward[0]]
        sizes = np.array(list(map(len, map(leak.repairs[0], self.texts))))
        rates = [leak.holders[side].sum() / max(sizes[side].sum(), 1) for side in (inside, ~inside)]
        return bool(rates[0] < BEYOND_LENGTH * rates[1])

    def _family(self, leak: Leak) -> str:
        """That of an earlier one of which it is a piece, in the same texts, or a variant."""
        for other, _ in self.found:
            both, either = (
                (other.holders & leak.holders).sum(),
                (other.holders | leak.holders).sum(),
            )
            is_piece = both >= self.data.thresholds.same_texts * either
            is_piece &= {other.repairs[0].at, leak.repairs[0].at} != {START, END}
            openings = [regex.findall(r"\w+", one.text)[:EDGE_SEED] for one in (other, leak)]
            labels = [self.strength(one.holders).toward[0] for one in (other, leak)]
            if other.family and labels[0] == labels[1] and (is_piece or openings[0] == openings[1]):
                return other.family
        return leak.text


BEFORE = regex.compile(rf"(?sr)(?:\A|{SEGMENT_START}|(?<=\n))(.{{0,{MAX_SEGMENT}}}?)")
AFTER = regex.compile(rf"(?s)(.{{0,{MAX_SEGMENT}}}?)(?:\Z|{SEGMENT_END})")
ENDS_SEGMENT = regex.compile(rf"(?r){SEGMENT_END}|\s[-–—|]")
STARTS_SEGMENT = regex.compile(r"[-–—|(\[【]")


def _slots(fixed: regex.Pattern, texts: list[str], place: str) -> tuple[float, float]:
    """The usual number of words between a passage and the start of its segment, and the end."""
    sizes = []
    for text in texts:
        match = list(fixed.finditer(text))[-1 if place == END else 0]
        before, after = BEFORE.match(text, 0, match.start()), AFTER.match(text, match.end())
        words = [count_words(side[1]) if side else MAX_SEGMENT for side in (before, after)]
        if place == START:
            words[0] = count_words(text[: match.start()])
        elif STARTS_SEGMENT.match(match[0]):
            words[0] = 0
        if place == END:
            words[1] = count_words(text[match.end() :].strip(".!? "))
        elif ENDS_SEGMENT.match(match[0]):
            words[1] = 0
        sizes.append(words)
    before, after = np.quantile(sizes, 0.75, axis=0, method="lower")
    return float(before), float(after)


def _reach(fixed: regex.Pattern, texts: list[str], place: str) -> int:
    """How many characters may lie between a passage and its edge."""
    distances = [
        min(
            len(text) - match.end() if place == END else match.start()
            for match in fixed.finditer(text)
        )
        for text in texts
    ]
    return min(4 * int(np.quantile(distances, 0.9)), 2 * MAX_SEGMENT)


def _repair(passage: Passage, place: str, before: bool, after: bool, reach: int) -> Repair:
    """It deletes the passage, and the rest of its segment `before` and `after` it if asked."""
    slot = rf"[^\n]{{0,{MAX_SEGMENT if place != ANYWHERE else 40}}}?"
    opening = rf"(?:\A|{SEGMENT_START}|(?<=\n))(?:(?!{SENTENCE_END})[^\n]){{0,40}}?" * before
    closing = rf"{slot}(?:{SEGMENT_END}|\Z)" * after
    if place == START and (before or after):
        edge = rf".{{0,{reach}}}?" if before else r"\W*?"
        return Repair(rf"(?is){edge}{passage.pattern}{closing}(?=\W*+\w)", at=START)
    if place == END and (before or after):
        edge = rf".{{0,{reach}}}?" if after else r"\W*"
        return Repair(rf"(?is)(?<=\w\W*){opening}{passage.pattern}{edge}", at=END)
    closing = closing or r"[.!]*" * passage.words[-1].isalpha()
    return Repair(f"(?i){opening}{passage.pattern}{closing}")


def _only_names_vary(passages: list[str]) -> bool:
    """Whether they differ, but only in names and numbers. Meaning must judge a fixed sentence."""
    shapes = Counter(NAMES_AND_NUMBERS.sub("", passage).strip() for passage in passages)
    spellings = Counter(map(str.strip, passages))
    return max(shapes.values()) > len(passages) / 2 >= max(spellings.values())
