"""Shortcuts that are words and fixed phrases.

A term is a shortcut if it predicts a label, and words of similar meaning do not. That tells a brand
from "awful" in reviews. It cannot tell a brand from a topic word, so where the labels are topics,
every term stays a suspect.
"""

import re
from collections.abc import Container
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..mentions.language import main_language
from ..task import Task
from .association import MAX_LABELS, Association
from .base import Candidates, ShortcutDetector
from .contexts import usual_contexts
from .encoder import LANGUAGE, load_word_encoder
from .findings import WORD, SearchResult, Shortcut, SkipReason, Status
from .people import leave_mentions
from .sources import only_mark_a_source, sources_of
from .support import MIN_WORDS, Embeddings, SupportModel, as_support
from .supported_words import refit_with_model, supported_words
from .suspects import topicality
from .task_type import ResidualTask
from .terms import find_terms
from .thresholds import Thresholds
from .word_index import WordIndex
from .word_rules import WordRules

# Of the words that meaning cannot judge, this many of the strongest are ranked.
MAX_RANKED = 300
# The language is told from this many texts.
LANGUAGE_TEXTS = 400


def needs_encoder(task: Task, lang: str, texts: int) -> bool:
    """Whether the words of such a task are judged by their meaning."""
    return lang == LANGUAGE and texts >= Thresholds().min_texts and max(task.shape) <= MAX_LABELS


class WordShortcutDetector(ShortcutDetector):
    kind = WORD
    # A few texts with many copies each would make all their words seem to follow the label.
    reads_overlaps = False
    # The task without its shortcuts. It is set if the other words may be weakened.
    _residual: ResidualTask | None = None

    def propose(self) -> Candidates:
        data = self.data
        self.terms = find_terms(WordIndex.of(data.tokens), data.label_counts, data.thresholds)
        return Candidates(self.terms.texts, self.terms.doc_term_matrix)

    def judge(self, shortcuts: list[Shortcut], association: Association) -> SearchResult:
        data, terms = self.data, self.terms
        if not terms.n_words or data.is_too_small:
            return SearchResult(skipped=SkipReason.FEW_TEXTS)
        self.association, self.rules = association, WordRules(terms, data)
        self.label_of = association.toward // (1 if data.task.exclusive else 2)
        if skipped := self._why_meaning_cannot_judge():
            z = np.full(len(terms), data.thresholds.supported_z)
            statuses = self.rules.suspects_only(z)
        elif (topic_z := self._z_if_plainly_topics()) is not None:
            statuses, z, skipped = (
                self.rules.suspects_only(topic_z),
                topic_z,
                SkipReason.TOPIC_LABELS,
            )
        else:
            statuses, z, skipped = self._judge_by_meaning()
        self._mark_sources(statuses)
        categories = leave_mentions(statuses, terms, data)
        forms = list(terms.forms)
        sure = np.flatnonzero(_is_sure(statuses))
        for i, others in terms.companions(sure, data.thresholds.same_texts).items():
            forms[i] += tuple(text for j in others for text in (terms.texts[j], *forms[j]))
            statuses[others] = Status.UNINFORMATIVE
        support = as_support(z, data.thresholds).tolist()
        judged = (
            replace(
                shortcuts[i],
                status=statuses[i],
                support=support[i],
                forms=forms[i],
                category=categories.get(i),
            )
            for i in self._order(statuses).tolist()
        )
        return SearchResult(tuple(judged), skipped)

    def prepare_repair(self, result: SearchResult, frequent: Container[str]) -> SearchResult:
        """Add the supported words, if they suffice for the task."""
        data, terms, residual = self.data, self.terms, self._residual
        if residual is None or not residual.supported_words_suffice:
            return result
        support, saw_texts = residual.support, False
        if data.model is not None and data.logits is not None:
            support, saw_texts = refit_with_model(
                residual, terms.texts, data.model, data.tokens.vocab
            )
        contexts = {terms.texts[i]: phrase for i, phrase in self._contexts.items()}
        words = supported_words(
            support, terms.texts[: terms.n_words], frequent, contexts, data.thresholds
        )
        return replace(result, supported_words=words, model_saw_texts=saw_texts)

    def _mark_sources(self, statuses: np.ndarray) -> None:
        data, notable = self.data, np.flatnonzero(self.rules.notable & ~_is_sure(statuses))
        if data.source is not None and len(notable):
            labels, sources = (
                data.by_gold_labels.label_counts,
                sources_of(data.records, data.source),
            )
            columns, toward = (
                self.terms.doc_term_matrix[:, notable],
                self.association.toward[notable],
            )
            statuses[notable[only_mark_a_source(columns, toward, sources, labels)]] = Status.SOURCE

    def _order(self, statuses: np.ndarray) -> np.ndarray:
        """The terms from the most suspicious. Only a few of a topic's own words stay listed."""
        limits, priority = self.data.thresholds, self.association.share.copy()
        unjudged = np.flatnonzero(statuses == Status.UNJUDGED)
        unjudged = unjudged[np.argsort(-priority[unjudged], kind="stable")]
        statuses[unjudged[MAX_RANKED:]], unjudged = Status.UNINFORMATIVE, unjudged[:MAX_RANKED]
        topical = topicality(unjudged, self.association.toward, self.terms, self.data)
        in_labels = set(re.findall(r"[^\W_]+", " ".join(self.data.task.labels).lower()))
        is_named = [bool(in_labels.intersection(self.terms.texts[i].split())) for i in unjudged]
        of_topic = unjudged[(topical >= limits.topical) | np.array(is_named, bool)]
        statuses[of_topic[limits.max_topic_words :]] = Status.UNINFORMATIVE
        priority[unjudged] /= topical.clip(1) ** 2
        priority[of_topic] -= 1
        priority[statuses == Status.SOURCE] += 1
        return np.argsort(-priority, kind="stable")

    def _why_meaning_cannot_judge(self) -> SkipReason | None:
        data = self.data
        if max(data.task.shape) > MAX_LABELS:
            return SkipReason.MANY_LABELS
        found = main_language(data.texts[:LANGUAGE_TEXTS])
        return None if {data.lang, found or data.lang} == {LANGUAGE} else SkipReason.LANGUAGE

    def _z_if_plainly_topics(self) -> np.ndarray | None:
        """Each term's z, if the commonest words already show that the labels are topics.

        No term can then be sure, so only those that may be listed need to be encoded.
        """
        data, terms, association = self.data, self.terms, self.association
        if terms.n_words <= MIN_WORDS:
            return None
        texts_with = terms.doc_term_matrix.getnnz(axis=0)[: terms.n_words]
        common, words = np.argsort(-texts_with, kind="stable")[:MIN_WORDS], terms.normalised_words
        embeddings = Embeddings(
            load_word_encoder(), [words[i] for i in common], data.task, terms.rare_words
        )
        task = ResidualTask.of(data, terms.doc_term_matrix[:, common], embeddings)
        if task.opinion_lead[0] >= data.thresholds.topic_lead:
            return None
        z, support = np.full(len(terms), data.thresholds.supported_z), task.support
        listed = np.flatnonzero(self.rules.suspects_only(z) == Status.UNJUDGED)
        listed = listed[np.argsort(-association.share[listed], kind="stable")[:MAX_RANKED]]
        listed = np.setdiff1d(listed, common)
        scores = np.concatenate([support.scores, support.predict([terms.texts[i] for i in listed])])
        judged = np.concatenate([common, listed])
        z[judged] = support.along(scores, association.direction[judged])
        return z

    def _judge_by_meaning(self) -> tuple[np.ndarray, np.ndarray, SkipReason | None]:
        """Each term's Status and z, and why no term can be sure, if that is so."""
        data, terms, toward = self.data, self.terms, self.association.toward
        embeddings = Embeddings(
            load_word_encoder(), terms.normalised_words, data.task, terms.rare_words
        )
        phrases = embeddings.embed(terms.texts[terms.n_words :])
        vectors = np.concatenate([embeddings.vectors[: terms.n_words], phrases])
        # Shortcuts take weight from the other words, so support is fitted again without them.
        residual = ResidualTask.of(data, terms.doc_term_matrix[:, : terms.n_words], embeddings)
        z = self._support_z(residual.support)
        if (likely := _is_sure(self.rules.statuses(z, vectors, first_pass=True))).any():
            residual = ResidualTask.of(data, terms.word_matrix_without(likely), embeddings)
            z = self._support_z(residual.support)
        if not residual.is_subjective.any():
            return self.rules.suspects_only(z), z, SkipReason.TOPIC_LABELS
        statuses = self.rules.statuses(z, vectors)
        for answer in np.unique(toward[_is_sure(statuses)]).tolist():
            chosen = _is_sure(statuses) & (toward == answer)
            label, is_absence = (
                self.label_of[chosen][0],
                not data.task.exclusive and answer % 2 == 0,
            )
            has_term = terms.doc_term_matrix[:, chosen].getnnz(axis=1) > 0
            if not residual.is_subjective[label]:
                statuses[chosen] = Status.UNJUDGED
            elif residual.is_defined_by(label, has_term, is_absence):
                statuses[chosen] = Status.DEFINES_LABEL
        self._residual = None if Status.DEFINES_LABEL in statuses else residual
        return statuses, z, None

    @cached_property
    def _contexts(self) -> dict[int, str]:
        """The usual phrases of the words that follow a label most."""
        terms, found = self.terms, self.association
        telling = (found.p < self.data.thresholds.phrase_p) & ~terms.is_stop
        words = np.flatnonzero(telling[: terms.n_words])
        return usual_contexts(
            terms, words[np.argsort(-found.share[words], kind="stable")[:MAX_RANKED]]
        )

    def _support_z(self, support: SupportModel) -> np.ndarray:
        """(terms,) how strongly meaning points the way that each term does in the data."""
        terms, association, thresholds = self.terms, self.association, self.data.thresholds
        phrases = support.predict(terms.texts[terms.n_words :])
        z = support.along(
            np.concatenate([support.scores[: terms.n_words], phrases]), association.direction
        )
        if contexts := self._contexts:
            words = np.array(list(contexts))
            in_context = support.predict(list(contexts.values()))
            z[words] = np.maximum(z[words], support.along(in_context, association.direction[words]))
        for i in range(terms.n_words, len(terms)):
            parts, direction = terms.parts[i], association.direction[[i]]
            if association.share[i] >= thresholds.strong_share:
                # The words of a template would otherwise support each other.
                others = support.without(parts)
                z[i] = others.along(others.predict([terms.texts[i]]), direction)[0]
            if (
                association.share[i] >= thresholds.template_share
                and len(parts) >= thresholds.template_words
            ):
                z[i] -= thresholds.template_penalty
        return z


def _is_sure(statuses: np.ndarray) -> np.ndarray:
    return np.array([status.is_sure for status in statuses], bool)
