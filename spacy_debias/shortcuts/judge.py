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
from .case import MAX_LABELS, MIN_TEXTS, Case
from .depth import Remainder
from .encoder import LANGUAGE, load_word_encoder
from .evidence import evidence_words, sharpened
from .findings import Depth, Judgement, Ruling, Shortcut
from .glaring import GLARING_SHARE, Screen
from .leaning import try_shortcuts
from .meaning import (
    BACKED,
    WELL_BACKED,
    Meaning,
    Space,
    as_support,
    pushes_of,
    weights_of,
)
from .people import leave_mentions
from .sample import Sample, first_copies
from .skew import Labels
from .terms import find_terms

# With fewer texts of the second commonest answer, counts show nothing.
MIN_OF_A_LABEL = 10
# A model leans on a word that moves its log-odds by this share of their usual spread.
MIN_LEAN = 0.05
# People do not write the same five words in most texts of a label, so such a line needs this much
# more backing.
TEMPLATE_WORDS, TEMPLATE_SHARE, TEMPLATE_DOUBT = 5, 0.4, 1.0
# More suspects than this would not be read.
MAX_SUSPECTS = 30


def judge(case: Case, frequent: Container[str] | None = None) -> Judgement:
    """Given the `frequent` words, which a pipeline may save, it also finds the evidence."""
    firsts = first_copies(case.tokens, case.answers)
    kept = np.unique(firsts[(case.answers >= 0).any(axis=1)])
    labels = Labels(case.task, case.answers[kept])
    if len(kept) < MIN_TEXTS or np.sort(labels.totals)[:, -2].max() < MIN_OF_A_LABEL:
        return Judgement(Depth.FEW_TEXTS)
    hearing = _Hearing(case, firsts, kept, labels)
    if not hearing.terms.words:
        return Judgement(Depth.FEW_TEXTS)
    language = main_language(hearing.terms.sample.tokens.take(range(min(400, len(kept)))).texts())
    has_many_labels = max(case.task.shape) > MAX_LABELS
    if has_many_labels or {case.lang, language or case.lang} != {LANGUAGE}:
        depth = Depth.MANY_LABELS if has_many_labels else Depth.LANGUAGE
        unknown = np.full(len(hearing.terms), BACKED)
        return hearing.conclude(depth, hearing.screen.suspects(unknown), unknown)
    return hearing.weigh(frequent)


class _Hearing:
    """`firsts` is the first copy of each text, and `kept` are those of them that count."""

    def __init__(self, case: Case, firsts: np.ndarray, kept: np.ndarray, labels: Labels) -> None:
        self.firsts = firsts
        self.case, self.task, self.kept, self.labels = case, case.task, kept, labels
        self.terms = terms = find_terms(Sample.of(case.tokens.take(kept)), labels)
        self.skew = labels.skew(terms.holders)
        self.toward = self.skew.toward // (1 if self.task.exclusive else 2)
        self.screen = Screen(terms, labels, labels.skew(terms.apart), self.skew)

    def weigh(self, frequent: Container[str] | None) -> Judgement:
        case, terms = self.case, self.terms
        space = Space(load_word_encoder(), terms.meant, self.task.labels, self.task.exclusive)
        vectors = np.concatenate([space.vectors[: terms.words], space(terms.texts[terms.words :])])
        # Shortcuts take weight from the other words, so meaning is learned again without them.
        first = self._remainder(space, np.zeros(len(terms), bool))
        sure = _sure(self.screen.rule(self._backing(first.meaning, vectors), vectors, first=True))
        left = self._remainder(space, sure) if sure.any() else first
        backing = self._backing(left.meaning, vectors)
        rulings = self.screen.rule(backing, vectors)
        if not left.is_attitude.any():
            return self.conclude(Depth.NO_ATTITUDE, self.screen.suspects(backing), backing)
        for answer in np.unique(self.skew.toward[_sure(rulings)]).tolist():
            own = _sure(rulings) & (self.skew.toward == answer)
            label, absent = self.toward[own][0], not self.task.exclusive and answer % 2 == 0
            if not left.is_attitude[label]:
                rulings[own] = Ruling.UNJUDGED
            elif left.is_defined_by(label, terms.holders[:, own].getnnz(axis=1) > 0, absent):
                rulings[own] = Ruling.THE_TASK
        found = self.conclude(Depth.ENOUGH, rulings, backing)
        if frequent is None or Ruling.THE_TASK in rulings or not left.backed_words_suffice:
            return found
        meaning, saw = left.meaning, False
        if case.model is not None and case.logits is not None:
            meaning, saw = sharpened(left, terms.texts, case.model, case.tokens.vocab)
        evidence = evidence_words(meaning, terms.texts[: terms.words], frequent)
        return replace(found, evidence=evidence, model_saw_texts=saw)

    def _remainder(self, space: Space, out: np.ndarray) -> Remainder:
        case, terms, sample = self.case, self.terms, self.terms.sample
        free = np.ones(len(sample.ids), bool)
        for i in np.flatnonzero(out):
            free[terms.places[i]] = False
        ids = sample.ids[[own[0] for own in terms.places[: terms.words]]]
        holders = sample.holders(free)[:, ids]
        words = np.flatnonzero(holders.getnnz(axis=0))
        words = words if len(words) else np.arange(terms.words)
        holders = holders[:, words]
        scores = case.scores[self.kept]
        rates = np.nansum(scores, axis=0) / np.maximum((scores == scores).sum(axis=0), 1)
        targets, truths = np.where(np.isnan(scores), rates, scores), case.labelled[self.kept]
        weights = weights_of(holders, targets)
        meaning = space.fit(pushes_of(holders, targets, weights), words)
        return Remainder(holders, words, targets, truths, weights, meaning)

    def _backing(self, meaning: Meaning, vectors: np.ndarray) -> np.ndarray:
        terms = self.terms
        scores = np.concatenate(
            [meaning.scores[: terms.words], meaning.of(terms.texts[terms.words :])]
        )
        backing = meaning.backing(scores, self.skew.profile)
        for i in range(terms.words, len(terms)):
            parts, own, profile = terms.parts[i], meaning, self.skew.profile[[i]]
            if self.skew.share[i] >= GLARING_SHARE:
                # The words of a template would otherwise back each other.
                own = meaning.without(parts)
                backing[i] = own.backing(own.of([terms.texts[i]]), profile)[0]
            if self.skew.share[i] >= TEMPLATE_SHARE and len(parts) >= TEMPLATE_WORDS:
                backing[i] -= TEMPLATE_DOUBT
            # A notice that says "do not reply" is no complaint, so stop words have no say.
            content = own.scores[parts[~terms.is_grammar[parts]]]
            best = own.backing(content, profile.repeat(len(content), axis=0)).max(initial=0)
            backing[i] = max(backing[i], best if best >= WELL_BACKED else -np.inf)
        is_named = meaning.space.is_like_its_label(vectors, self.toward)
        return np.where(is_named, np.maximum(backing, WELL_BACKED), backing)

    def conclude(self, depth: Depth, rulings: np.ndarray, backing: np.ndarray) -> Judgement:
        order = np.argsort(-self.skew.share, kind="stable")
        suspects = [i for i in order if rulings[i].is_listed and not rulings[i].is_sure]
        rulings[suspects[MAX_SUSPECTS:]] = Ruling.SLIGHT
        of_tokens = self.case.categories[self.case.tokens.positions_of(self.kept)]
        of_places = of_tokens[self.terms.sample.positions]
        categories = leave_mentions(rulings, self.terms, self.labels, of_places)
        forms = list(self.terms.forms)
        for i, others in self.terms.companions(np.flatnonzero(_sure(rulings))).items():
            forms[i] += tuple(s for j in others for s in (self.terms.texts[j], *forms[j]))
            rulings[others] = Ruling.SLIGHT
        words = self._describe(rulings, as_support(backing), forms, categories)
        listed = _leaned_on(self.case, [word for word in words if word.ruling.is_listed])
        words = listed + [word for word in words if not word.ruling.is_listed]
        words.sort(key=lambda word: (not word.sure, not word.ruling.is_listed, -word.share))
        return Judgement(depth, tuple(words))

    def _describe(
        self,
        rulings: np.ndarray,
        supports: np.ndarray,
        forms: list[tuple[str, ...]],
        categories: dict[int, str],
    ) -> list[Shortcut]:
        terms, skew, tokens = self.terms, self.skew, self.terms.sample.tokens
        texts, starts = tokens.texts(), terms.holders.indptr
        counts = self._counts()
        words = []
        for i, text in enumerate(terms.texts):
            own = terms.holders.indices[starts[i] : starts[i + 1]]
            typical = own[self.labels.held[own, skew.toward[i]] > 0]
            own = typical if len(typical) else own
            words.append(
                Shortcut(
                    text,
                    self.task.answer_names[skew.toward[i]],
                    float(supports[i]),
                    float(skew.log_odds[i]),
                    float(skew.share[i]),
                    int(counts[i, -1]),
                    rulings[i],
                    example=texts[own[tokens.lengths[own].argmin()]],
                    counts=tuple(counts[i, :-1].tolist()),
                    forms=forms[i],
                    category=categories.get(i),
                )
            )
        return words

    def _counts(self) -> np.ndarray:
        """The texts that hold each term, by label and then in all. Repeated texts count here."""
        columns = np.column_stack([self.case.labelled, np.ones(len(self.firsts))])
        totals = np.zeros(columns.shape)
        np.add.at(totals, self.firsts, columns)
        return (self.terms.holders.T @ totals[self.kept]).astype("int64")


def _leaned_on(case: Case, listed: list[Shortcut]) -> list[Shortcut]:
    """With the model's own lean on each, if there is a model."""
    if case.model is None or not (tried := try_shortcuts(listed, case.model, case.tokens)):
        return listed
    least = MIN_LEAN * (1 if case.logits is None else 2 * case.logits.std(axis=0).mean())
    return [own if own.lean > least else replace(own, ruling=Ruling.IGNORED) for own in tried]


def _sure(rulings: Sequence[Ruling] | np.ndarray) -> np.ndarray:
    return np.array([ruling.is_sure for ruling in rulings], bool)
