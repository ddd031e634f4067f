"""Leaks that are boilerplate: datelines, credits, disclaimers, header fields and signatures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import regex

from ..data.words import WORD_OR_SIGN, count_words
from .association import Association
from .findings import TEMPLATE, WORD, SearchResult, Shortcut, Status
from .leaks import Leak, LeakDetector, Origin
from .mail import SIGNATURE, has_signatures, header_fields
from .passages import GAP, KEPT, Passage, PassageFinder
from .repairs import ANYWHERE, END, START, Repair

# A full stop after a single capital ends an initial or an abbreviation.
SENTENCE_END = r"(?:[.!?]+(?<!\b(?-i:\p{Lu})\.)[\"'”’)]?(?=\s|(?-i:\p{Lu}\p{Ll})|\Z)|[。！？])"
# A segment is a sentence, or what a line break, a dash or the like sets apart.
DASH = r"\s[-–—|]+\s"
# Brackets set words apart only at the very start or end of a text.
FIRST_BRACKET = r"[\]】](?<=\A\s*[\[【][^\[\]]{1,60}.)"
LAST_BRACKET = r"(?:\s[(\[]|[（【])[^()\[\]]{1,200}[)\]）】]\W*\Z"
SEGMENT_END = rf"(?:{SENTENCE_END}|\n|{DASH}|—|:(?![\d/])|：|{FIRST_BRACKET})"
SEGMENT_START = rf"(?:(?<={SENTENCE_END})|(?=\n|{DASH}|{LAST_BRACKET}))"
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


class TemplateDetector(LeakDetector):
    """A short passage that never varies may be evidence, as "Works like a charm" is.

    Such a *phrase* waits until `revise`, so that its meaning is judged first if it can be.
    """

    kind, reads_corpus = TEMPLATE, True
    # The latest `texts`, and the same in lower case.
    _lowered: tuple[Sequence[str], Sequence[str]] = (), ()

    def judge(self, shortcuts: list[Shortcut], association: Association) -> SearchResult:
        judged = super().judge(shortcuts, association).shortcuts
        judged = tuple(
            replace(found, status=Status.REPEATED)
            if status is Status.LEAK and leak.origin is Origin.TOOL_IF_COMMON
            else found
            for found, (leak, status) in zip(judged, self.found)
        )
        waits = [leak.is_phrase for leak, _ in self.found]
        self._phrases = list(compress(judged, waits))
        self.pending = [r for phrase in self._phrases if phrase.sure for r in phrase.repairs]
        return SearchResult(tuple(found for found, waiting in zip(judged, waits) if not waiting))

    def revise(self, result: SearchResult) -> SearchResult:
        shortcuts = list(result.shortcuts)
        for phrase in self._phrases:
            words = _words_of(phrase)
            inside = {
                i: found
                for i, found in enumerate(shortcuts)
                if found.kind == WORD
                and found.status.is_listed
                and found.label == phrase.label
                and _words_of(found) <= words
            }
            statuses = {found.status for found in inside.values()}
            if any(status.is_sure or status is Status.DEFINES_LABEL for status in statuses):
                changes = {
                    i: replace(s, kind=TEMPLATE)
                    for i, s in inside.items()
                    if s.sure and _words_of(s) == words and len(words) > 1
                }
            elif (
                phrase.status is not Status.REPEATED
                or result.skipped
                or Status.UNJUDGED in statuses
            ):
                changes = {i: replace(s, status=Status.UNINFORMATIVE) for i, s in inside.items()}
                shortcuts.append(phrase)
            else:
                changes = {}
            shortcuts = [changes.get(i, found) for i, found in enumerate(shortcuts)]
        return replace(result, shortcuts=tuple(shortcuts))

    def candidates(self) -> Iterator[Leak]:
        if fields := header_fields(self.texts, self.data.thresholds):
            yield self._variable_part(*fields)
        if has_signatures(self.texts):
            yield self._variable_part("signatures", SIGNATURE)
        yield from self._templates([ANYWHERE, START, END])
        # A template may stand above another.
        if any(status.is_sure and not leak.is_phrase for leak, status in self.found):
            yield from self._templates([START, END])

    def _variable_part(self, name: str, repairs: tuple[Repair, ...]) -> Leak:
        """Texts of any label may have such a part. It is what the part says that leaks."""
        holders, _, sentence = self.predicted_by(self.matched_words(repairs))
        detail = f"This part alone {sentence}."
        return Leak(name, holders, Origin.TOOL, repairs, detail=detail, varies=True)

    def _templates(self, places: list[str]) -> Iterator[Leak]:
        limits, found = self.data.thresholds, []
        labels, in_chunks = self.data.label_counts, self.data.in_chunks
        for place in places:
            parts, seed = self.texts, PASSAGE_SEED
            if place != ANYWHERE:
                segment = FIRST_SEGMENT if place == START else LAST_SEGMENT
                parts, seed = (
                    in_chunks.each(partial(edge_segment, segment=segment), parts),
                    EDGE_SEED,
                )
            for passage in PassageFinder(parts, labels, limits, in_chunks).passages(seed):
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
        limits, fixed = self.data.thresholds, regex.compile(f"(?i){passage.pattern()}")
        holders = self._texts_with(passage)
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
            origin = Origin.TOOL if is_whole else Origin.AUTHOR
        elif is_whole and (
            is_small and passage.size > EDGE_SEED or not _vary(matches, NAMES_AND_NUMBERS)
        ):
            origin = Origin.TOOL_IF_COMMON
        else:
            return None
        name = " ".join([GAP] * takes_before + [passage.text] + [GAP] * takes_after)
        leak = Leak(name, self.holding(repair.changes, holders), origin, (repair,))
        if passage.size < limits.passage_words and not _vary(matches):
            leak = replace(leak, is_phrase=True)
        is_too_rare = origin is Origin.TOOL_IF_COMMON and self.status_of(leak) is Status.CHOSEN
        if is_too_rare or (place == ANYWHERE and self._is_length(leak)):
            return None
        return None if passage.size > limits.slot_words and self._is_one_word(passage) else leak

    def _texts_with(self, passage: Passage) -> np.ndarray:
        if self._lowered[0] is not self.texts:
            self._lowered = self.texts, list(map(str.lower, self.texts))
        word = passage.longest_word
        has_word = np.array([word in text for text in self._lowered[1]], bool)
        return self.holding(regex.compile(f"(?i){passage.pattern()}").search, has_word)

    def _is_one_word(self, passage: Passage) -> bool:
        """Whether all labels have its other words, as they have "Please look at the … today"."""
        frame = self._texts_with(passage.frame)
        return bool(self.strength(frame).log_odds[0] < self.data.thresholds.strong_log_odds)

    def _is_length(self, leak: Leak) -> bool:
        """Whether it follows the label only because that label's texts are longer."""
        inside = self.data.label_counts.has_answer[:, self.strength(leak.holders).toward[0]]
        sizes = np.array(list(map(len, self.texts)))
        sizes[leak.holders] = [len(leak.repairs[0](t)) for t in compress(self.texts, leak.holders)]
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
            is_alike = labels[0] == labels[1] and other.is_phrase == leak.is_phrase
            if other.family and is_alike and (is_piece or openings[0] == openings[1]):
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
        elif STARTS_SEGMENT.match(match[0]) or (place == END and match[0][0].isupper()):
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
        return Repair(rf"(?is){edge}{passage.pattern()}{closing}(?=\W*+\w)", at=START)
    if place == END and (before or after):
        edge = rf".{{0,{reach}}}?" if after else r"\W*"
        fixed = passage.pattern(backwards=True)
        return Repair(rf"(?is)(?<=\w\W*){opening}{fixed}{edge}", at=END)
    closing = closing or r"[.!]*" * passage.words[-1].isalpha()
    return Repair(f"(?i){opening}{passage.pattern()}{closing}")


def _vary(passages: list[str], ignored: regex.Pattern | None = None) -> bool:
    """Whether no one spelling has most of them, if what is `ignored` is left out."""
    spellings = Counter(
        (ignored.sub("", text) if ignored else text).strip().lower() for text in passages
    )
    return max(spellings.values()) <= KEPT * len(passages)


def _words_of(shortcut: Shortcut) -> set[str]:
    return set(filter(str.isalpha, WORD_OR_SIGN.findall(shortcut.text.replace("<number>", ""))))
