"""What the detectors of leaks share. A leak shows in a text's structure, so it needs no encoder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import compress

import numpy as np
from scipy.sparse import csc_matrix, csr_matrix

from ..data.words import WORD_OR_SIGN
from .association import Association
from .bag_of_words import leave_one_out_bayes, word_counts
from .base import Candidates, ShortcutDetector
from .findings import SearchResult, Shortcut, Status
from .repairs import Repair, repaired


class Origin(Enum):
    """Who leaves such a thing in texts. That decides how closely a sure leak follows the label."""

    TOOL = auto()
    # Authors do too, but not in this much of a label's texts.
    TOOL_IF_COMMON = auto()
    TOOL_IF_NEARLY_ALL = auto()
    AUTHOR = auto()
    # It is beside the text, and only reported.
    DATA_SET = auto()


@dataclass(frozen=True)
class Leak:
    """A candidate.

    Attributes:
        holders: (texts,) booleans.
        family: Sure leaks with the same one are a single finding.
        detail: A sentence with its figures. By default, its rate in each label.
        varies, histogram: As in `Shortcut`.
        is_phrase: Whether it is a short, fixed passage, whose meaning is to be judged.
    """

    text: str
    holders: np.ndarray
    origin: Origin
    repairs: tuple[Repair, ...] = ()
    family: str = ""
    detail: str = ""
    varies: bool = False
    is_phrase: bool = False
    histogram: tuple[tuple[int, float, float], ...] = ()


class LeakDetector(ShortcutDetector):
    """Only `candidates` is needed."""

    reads_structure = True

    def candidates(self) -> Iterator[Leak]:
        """Each is judged as it is yielded. If it is sure, `self.texts` are repaired at once."""
        raise NotImplementedError

    def propose(self) -> Candidates:
        self.texts = list(self.data.texts)
        self.found: list[tuple[Leak, Status]] = []
        for leak in self.candidates():
            if (status := self.status_of(leak)).is_listed:
                self._add(leak, status)
            if status is Status.LEAK:
                self.texts = repaired(self.texts, leak.repairs, self.data.in_chunks)
        holders = np.array([leak.holders for leak, _ in self.found], "d")
        matrix = csc_matrix(holders.reshape(-1, len(self.texts)).T)
        return Candidates([leak.text for leak, _ in self.found], matrix)

    def measure(self, matrix: csc_matrix) -> Association:
        return self.data.label_counts.one_against_rest(matrix)

    def judge(self, shortcuts: list[Shortcut], association: Association) -> SearchResult:
        judged = (
            replace(
                shortcut,
                status=status,
                support=0.0 if status.is_sure else shortcut.support,
                repairs=leak.repairs,
                varies=leak.varies,
                histogram=leak.histogram,
                detail=leak.detail or self._rates(leak.holders, answer),
            )
            for shortcut, (leak, status), answer in zip(shortcuts, self.found, association.toward)
        )
        return SearchResult(tuple(judged))

    def has_found(self, leak: Leak, status: Status) -> bool:
        """Whether it found this too, or another of its family."""
        return any(
            (other.family or other.text, other_status) == (leak.family or leak.text, status)
            for other, other_status in self.found
        )

    def strength(self, holders: np.ndarray) -> Association:
        return self.measure(csc_matrix(1.0 * holders[:, None]))

    def holding(self, test: Callable[[str], object], among: np.ndarray | None = None) -> np.ndarray:
        """(texts,) booleans: whether each passes the test. Only those `among` may."""
        passes = np.ones(len(self.texts), bool) if among is None else among.copy()
        texts = list(compress(self.texts, passes.tolist()))
        passes[passes.copy()] = self.data.in_chunks.each(lambda text: bool(test(text)), texts)
        return passes

    def status_of(self, leak: Leak) -> Status:
        limits, found = self.data.thresholds, self.strength(leak.holders)
        share, log_odds, rate = found.share[0], found.log_odds[0], found.rate[0]
        if not (found.p[0] < limits.leak_p and share >= limits.suspect_share):
            return Status.UNINFORMATIVE
        if leak.origin is Origin.DATA_SET:
            return Status.DATA_FAULT if share >= limits.column_share else Status.POSSIBLE_LEAK
        if log_odds < (
            limits.suspect_log_odds if share >= limits.loose_share else limits.strong_log_odds
        ):
            return Status.UNINFORMATIVE
        is_sharp = share >= limits.strong_share and log_odds >= limits.strong_log_odds
        is_sure = {
            Origin.TOOL: is_sharp,
            Origin.TOOL_IF_COMMON: is_sharp and rate >= limits.common_rate,
            Origin.TOOL_IF_NEARLY_ALL: is_sharp and self._divides(leak.holders, found.toward[0]),
            Origin.AUTHOR: False,
        }
        if is_sure[leak.origin]:
            return Status.LEAK
        return Status.POSSIBLE_LEAK if leak.origin is Origin.TOOL else Status.CHOSEN

    def predicted_by(self, parts: Iterable[Sequence[str]]) -> tuple[np.ndarray, str, str]:
        """For a part of each text, as words: the texts in which it points to the best label.

        Also returns the word that says the most, and a sentence on how well the part does.
        """
        counts, words = word_counts(part or [""] for part in parts)
        matrix, labels = csr_matrix(counts.sign()), self.data.label_counts
        scores, centres = leave_one_out_bayes(matrix, labels.has_answer), []
        # Naive Bayes counts the words that a text has, and not those that it lacks.
        for side in (labels.has_answer, ~labels.has_answer):
            centres.append((scores * side).sum(axis=0) / np.maximum(side.sum(axis=0), 1))
        scores = scores - np.mean(centres, axis=0)
        answers = scores.reshape(len(scores), *labels.task.shape).argmax(axis=2)
        votes = labels.task.one_hot(answers).reshape(len(scores), -1)
        by_answer = self.measure(csc_matrix(votes, dtype="d"))
        best = int(np.argmax(by_answer.share * (by_answer.toward == np.arange(votes.shape[1]))))
        by_word = self.measure(matrix)
        word = int(np.argmax(by_word.share * list(map(str.isalnum, words))))
        # Of two labels, either is predicted as well as the other.
        best = int(by_word.toward[word]) if labels.task.is_binary else best
        right = (votes == labels.has_answer).all(axis=1).mean()
        commonest = labels.totals.max(axis=1).min() / len(votes)
        return (
            votes[:, best] & (by_answer.toward[best] == best),
            words[word],
            f"predicts the label of {right:.0%} of the texts, where guessing gets {commonest:.0%}",
        )

    def matched_words(self, repairs: Sequence[Repair]) -> Iterator[list[str]]:
        """For each text, the words of all that the repairs would change."""
        for text in self.texts:
            parts = (text[start:end] for repair in repairs for start, end in repair.spans(text))
            yield WORD_OR_SIGN.findall(" ".join(parts).lower())

    def _rates_of(self, holders: np.ndarray, answer: int) -> tuple[float, float]:
        """Its rate in the texts with this answer, and in the others."""
        inside = self.data.label_counts.has_answer[:, answer]
        return holders[inside].mean(), holders[~inside].mean()

    def _divides(self, holders: np.ndarray, answer: int) -> bool:
        inside, outside = self._rates_of(holders, answer)
        return inside - outside >= self.data.thresholds.dividing_gap

    def _rates(self, holders: np.ndarray, answer: int) -> str:
        inside, outside = self._rates_of(holders, answer)
        label = self.data.task.answer_names[answer]
        return f"It is in {inside:.0%} of the “{label}” texts, and {outside:.0%} of the others."

    def _add(self, leak: Leak, status: Status) -> None:
        """A family has the names of all its members, the strongest first."""
        for i, (other, other_status) in enumerate(self.found):
            if (
                leak.family
                and leak.family == other.family
                and status.is_sure == other_status.is_sure
            ):
                first, second = sorted(
                    (other, leak), key=lambda x: -self.strength(x.holders).share[0]
                )
                text, holders = f"{first.text}; {second.text}", first.holders
                if (
                    self.strength(either := holders | second.holders).share
                    > self.strength(holders).share
                ):
                    holders = either
                joined = replace(
                    first, text=text, holders=holders, repairs=other.repairs + leak.repairs
                )
                self.found[i] = joined, other_status
                return
        self.found.append((leak, status))
