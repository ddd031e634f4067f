"""From texts to a judgement: which words are shortcuts, and which are evidence.

1. Words and fixed phrases are counted by label.
2. Meaning says which way each should push. One that pushes hard with no backing is a shortcut.
3. Those are taken out, and what is left shows whether the judge understands the task at all.
4. If there is a model, it is tried with and without each.
"""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from ..mentions.language import main_language
from .ablation import ablate_shortcuts
from .association import LabelCounts
from .dataset import MAX_LABELS, MIN_TEXTS, ShortcutData
from .encoder import LANGUAGE, load_word_encoder
from .findings import SearchResult, Shortcut, SkipReason, Status
from .people import leave_mentions
from .support import BACKED, WELL_BACKED, Meaning, Space, as_support, pushes_of, weights_of
from .supported_words import sharpened, supported_words
from .task_type import Remainder
from .terms import find_terms
from .word_index import WordIndex, first_copies
from .word_rules import GLARING_SHARE, Screen

# With fewer texts of the second commonest answer, counts show nothing.
MIN_OF_A_LABEL = 10
# A model leans on a word that moves its log-odds by this share of their usual spread.
MIN_LEAN = 0.05
# People do not write the same five words in most texts of a label, so such a line needs this much
# more backing.
TEMPLATE_WORDS, TEMPLATE_SHARE, TEMPLATE_DOUBT = 5, 0.4, 1.0
# More suspects than this would not be read.
MAX_SUSPECTS = 30


def judge(data: ShortcutData, frequent: Container[str] | None = None) -> SearchResult:
    """Given the `frequent` words, which a pipeline may save, it also finds the evidence."""
    firsts = first_copies(data.tokens, data.answers)
    kept = np.unique(firsts[(data.answers >= 0).any(axis=1)])
    labels = LabelCounts(data.task, data.answers[kept])
    if len(kept) < MIN_TEXTS or np.sort(labels.totals)[:, -2].max() < MIN_OF_A_LABEL:
        return SearchResult(SkipReason.FEW_TEXTS)
    hearing = _Hearing(data, firsts, kept, labels)
    if not hearing.terms.words:
        return SearchResult(SkipReason.FEW_TEXTS)
    language = main_language(hearing.terms.index.tokens.take(range(min(400, len(kept)))).texts())
    has_many_labels = max(data.task.shape) > MAX_LABELS
    if has_many_labels or {data.lang, language or data.lang} != {LANGUAGE}:
        depth = SkipReason.MANY_LABELS if has_many_labels else SkipReason.LANGUAGE
        unknown = np.full(len(hearing.terms), BACKED)
        return hearing.conclude(depth, hearing.screen.suspects(unknown), unknown)
    return hearing.weigh(frequent)


class _Hearing:
    """`firsts` is the first copy of each text, and `kept` are those of them that count."""

    def __init__(
        self, data: ShortcutData, firsts: np.ndarray, kept: np.ndarray, labels: LabelCounts
    ) -> None:
        self.firsts = firsts
        self.data, self.task, self.kept, self.labels = data, data.task, kept, labels
        self.terms = terms = find_terms(WordIndex.of(data.tokens.take(kept)), labels)
        self.association = labels.association(terms.doc_term_matrix)
        self.toward = self.association.toward // (1 if self.task.exclusive else 2)
        self.screen = Screen(terms, labels, labels.association(terms.apart), self.association)

    def weigh(self, frequent: Container[str] | None) -> SearchResult:
        data, terms = self.data, self.terms
        space = Space(load_word_encoder(), terms.meant, self.task.labels, self.task.exclusive)
        vectors = np.concatenate([space.vectors[: terms.words], space(terms.texts[terms.words :])])
        # Shortcuts take weight from the other words, so meaning is learned again without them.
        first = self._remainder(space, np.zeros(len(terms), bool))
        sure = _sure(self.screen.rule(self._backing(first.meaning, vectors), vectors, first=True))
        left = self._remainder(space, sure) if sure.any() else first
        backing = self._backing(left.meaning, vectors)
        statuses = self.screen.rule(backing, vectors)
        if not left.is_attitude.any():
            return self.conclude(SkipReason.TOPIC_LABELS, self.screen.suspects(backing), backing)
        for answer in np.unique(self.association.toward[_sure(statuses)]).tolist():
            own = _sure(statuses) & (self.association.toward == answer)
            label, absent = self.toward[own][0], not self.task.exclusive and answer % 2 == 0
            if not left.is_attitude[label]:
                statuses[own] = Status.UNJUDGED
            elif left.is_defined_by(
                label, terms.doc_term_matrix[:, own].getnnz(axis=1) > 0, absent
            ):
                statuses[own] = Status.DEFINES_LABEL
        found = self.conclude(SkipReason.ENOUGH, statuses, backing)
        if frequent is None or Status.DEFINES_LABEL in statuses or not left.backed_words_suffice:
            return found
        meaning, saw = left.meaning, False
        if data.model is not None and data.logits is not None:
            meaning, saw = sharpened(left, terms.texts, data.model, data.tokens.vocab)
        evidence = supported_words(meaning, terms.texts[: terms.words], frequent)
        return replace(found, evidence=evidence, model_saw_texts=saw)

    def _remainder(self, space: Space, out: np.ndarray) -> Remainder:
        data, terms, index = self.data, self.terms, self.terms.index
        free = np.ones(len(index.ids), bool)
        for i in np.flatnonzero(out):
            free[terms.places[i]] = False
        ids = index.ids[[own[0] for own in terms.places[: terms.words]]]
        doc_term_matrix = index.doc_term_matrix(free)[:, ids]
        words = np.flatnonzero(doc_term_matrix.getnnz(axis=0))
        words = words if len(words) else np.arange(terms.words)
        doc_term_matrix = doc_term_matrix[:, words]
        scores = data.scores[self.kept]
        rates = np.nansum(scores, axis=0) / np.maximum((scores == scores).sum(axis=0), 1)
        targets, truths = np.where(np.isnan(scores), rates, scores), data.labelled[self.kept]
        weights = weights_of(doc_term_matrix, targets)
        meaning = space.fit(pushes_of(doc_term_matrix, targets, weights), words)
        return Remainder(doc_term_matrix, words, targets, truths, weights, meaning)

    def _backing(self, meaning: Meaning, vectors: np.ndarray) -> np.ndarray:
        terms = self.terms
        scores = np.concatenate(
            [meaning.scores[: terms.words], meaning.of(terms.texts[terms.words :])]
        )
        backing = meaning.backing(scores, self.association.profile)
        for i in range(terms.words, len(terms)):
            parts, own, profile = terms.parts[i], meaning, self.association.profile[[i]]
            if self.association.share[i] >= GLARING_SHARE:
                # The words of a template would otherwise back each other.
                own = meaning.without(parts)
                backing[i] = own.backing(own.of([terms.texts[i]]), profile)[0]
            if self.association.share[i] >= TEMPLATE_SHARE and len(parts) >= TEMPLATE_WORDS:
                backing[i] -= TEMPLATE_DOUBT
            # A notice that says "do not reply" is no complaint, so stop words have no say.
            content = own.scores[parts[~terms.is_stop[parts]]]
            best = own.backing(content, profile.repeat(len(content), axis=0)).max(initial=0)
            backing[i] = max(backing[i], best if best >= WELL_BACKED else -np.inf)
        is_named = meaning.space.is_like_its_label(vectors, self.toward)
        return np.where(is_named, np.maximum(backing, WELL_BACKED), backing)

    def conclude(
        self, depth: SkipReason, statuses: np.ndarray, backing: np.ndarray
    ) -> SearchResult:
        order = np.argsort(-self.association.share, kind="stable")
        suspects = [i for i in order if statuses[i].is_listed and not statuses[i].is_sure]
        statuses[suspects[MAX_SUSPECTS:]] = Status.UNINFORMATIVE
        of_tokens = self.data.categories[self.data.tokens.positions_of(self.kept)]
        of_places = of_tokens[self.terms.index.positions]
        categories = leave_mentions(statuses, self.terms, self.labels, of_places)
        forms = list(self.terms.forms)
        for i, others in self.terms.companions(np.flatnonzero(_sure(statuses))).items():
            forms[i] += tuple(s for j in others for s in (self.terms.texts[j], *forms[j]))
            statuses[others] = Status.UNINFORMATIVE
        words = self._describe(statuses, as_support(backing), forms, categories)
        listed = _leaned_on(self.data, [word for word in words if word.status.is_listed])
        words = listed + [word for word in words if not word.status.is_listed]
        words.sort(key=lambda word: (not word.sure, not word.status.is_listed, -word.share))
        return SearchResult(depth, tuple(words))

    def _describe(
        self,
        statuses: np.ndarray,
        supports: np.ndarray,
        forms: list[tuple[str, ...]],
        categories: dict[int, str],
    ) -> list[Shortcut]:
        terms, association, tokens = self.terms, self.association, self.terms.index.tokens
        texts, starts = tokens.texts(), terms.doc_term_matrix.indptr
        counts = self._counts()
        words = []
        for i, text in enumerate(terms.texts):
            own = terms.doc_term_matrix.indices[starts[i] : starts[i + 1]]
            typical = own[self.labels.held[own, association.toward[i]] > 0]
            own = typical if len(typical) else own
            words.append(
                Shortcut(
                    text,
                    self.task.answer_names[association.toward[i]],
                    float(supports[i]),
                    float(association.log_odds[i]),
                    float(association.share[i]),
                    int(counts[i, -1]),
                    statuses[i],
                    example=texts[own[tokens.lengths[own].argmin()]],
                    counts=tuple(counts[i, :-1].tolist()),
                    forms=forms[i],
                    category=categories.get(i),
                )
            )
        return words

    def _counts(self) -> np.ndarray:
        """The texts that hold each term, by label and then in all. Repeated texts count here."""
        columns = np.column_stack([self.data.labelled, np.ones(len(self.firsts))])
        totals = np.zeros(columns.shape)
        np.add.at(totals, self.firsts, columns)
        return (self.terms.doc_term_matrix.T @ totals[self.kept]).astype("int64")


def _leaned_on(data: ShortcutData, listed: list[Shortcut]) -> list[Shortcut]:
    """With the model's own lean on each, if there is a model."""
    if data.model is None or not (tried := ablate_shortcuts(listed, data.model, data.tokens)):
        return listed
    least = MIN_LEAN * (1 if data.logits is None else 2 * data.logits.std(axis=0).mean())
    return [own if own.lean > least else replace(own, status=Status.UNUSED) for own in tried]


def _sure(statuses: Sequence[Status] | np.ndarray) -> np.ndarray:
    return np.array([status.is_sure for status in statuses], bool)
