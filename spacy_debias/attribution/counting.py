"""Streams labelled Docs through an explainer into word statistics."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..adapters.components import run_components
from ..mentions.base import MentionFinder, locate
from ..models.offsets import tokens_matching
from ..models.tokens import CACHED_WORDS, Tokens, WordCache, batches_by_size
from ..privacy import PRIVATE
from .adaptive_sampling import TEXT_TOKENS, AdaptiveSampler
from .explainer import Explainer
from .stats import TOKEN_COUNTS, WordStats

ENTITY_CATEGORIES = {
    "PERSON": "name",
    "PER": "name",
    "NORP": "nationality",
    "GPE": "place",
    "LOC": "place",
}


def _tokens(labelled: tuple[Doc, Any]) -> int:
    return len(labelled[0])


class WordCounter:
    """`rate` is the share of texts to explain. Each text's own words decide whether it is one.

    With `adaptive_calls`, no text is explained whole: that many model calls go to the top words.
    """

    def __init__(
        self,
        explainer: Explainer,
        entities: Sequence[Any],
        rate: float = 1.0,
        finder: MentionFinder | None = None,
        adaptive_calls: int | None = None,
    ) -> None:
        self.explainer = explainer
        self.entities = entities
        self.rate = rate
        self.finder = finder
        self.adaptive_calls = adaptive_calls
        self.stats = WordStats(explainer.classifier.task)
        self._words = WordCache(self._describe, CACHED_WORDS)
        self._held: list[tuple[Tokens, np.ndarray, np.ndarray]] = []

    def run(self, labelled: Iterable[tuple[Doc, dict[str, float]]]) -> None:
        """Add Docs, each with its gold `cats`."""
        slow = self.explainer.calls_model and self.adaptive_calls is None
        for batch in batches_by_size(labelled, 16 if slow else 128, length=_tokens):
            self._add(*zip(*batch))
        if self._held and self.adaptive_calls:
            self._sample_adaptively(self.adaptive_calls)
        self._held = []

    def _sample_adaptively(self, calls: int) -> None:
        """The sampler draws by position, so texts and words first get an order of their own."""
        batches, held_rows, held_answers = zip(*self._held)
        tokens, answers = Tokens.join(batches), np.concatenate(held_answers)
        order = np.lexsort((*answers.T, tokens.seeds()))
        words, self.stats = list(self.stats.index), self.stats.select(sorted(self.stats.index))
        self._words = WordCache(self._describe, CACHED_WORDS)
        # The last entry is for white space, whose row is -1.
        new_rows = np.append(self.stats.rows(words), -1)
        rows = new_rows[np.concatenate(held_rows)][tokens.positions_of(order)]
        AdaptiveSampler(self.explainer, self.stats, tokens.take(order), rows, answers[order]).run(
            calls
        )

    def _add(self, docs: Sequence[Doc], cats: Iterable[dict[str, float]]) -> None:
        task, tokens = self.stats.task, Tokens.of(docs)
        values = np.full((len(tokens.array), len(task.labels)), np.nan)
        hashes = np.array(tokens.seeds())
        chosen = np.flatnonzero(hashes < self.rate * 2**32)
        if self.adaptive_calls is None:
            slots = tokens.split(values)
            for i, attribution in zip(chosen, self.explainer(tokens.take(chosen))):
                slots[i][:] = attribution.values
        rows, capital, lower, ends_sentence = self._words(tokens).T
        # A sentence's first word is capitalised whatever it is.
        inside = ~np.roll(ends_sentence > 0, 1)
        inside[tokens.bounds[:-1][tokens.lengths > 0]] = False
        marks = np.zeros((len(rows), len(TOKEN_COUNTS)), "int64")
        marks[:, 0], marks[:, 1] = capital * inside, lower
        if self.entities:
            for offset, doc in zip(tokens.bounds, run_components(self.entities, tokens.docs())):
                for entity in doc.ents:
                    if mark := ENTITY_CATEGORIES.get(entity.label_):
                        marks[
                            offset + entity.start : offset + entity.end, TOKEN_COUNTS.index(mark)
                        ] = 1
        if self.finder is not None:
            self._count_mentions(self.finder, tokens)
        real, answers = rows >= 0, task.answers(task.truths(cats))
        self.stats.add(rows[real], tokens.owners[real], marks[real], values[real], answers)
        public = real & ~tokens_matching(PRIVATE, tokens)
        self.stats.add_texts(rows[public], hashes[tokens.owners[public]])
        if self.adaptive_calls and len(chosen):
            is_early = np.arange(len(rows)) - tokens.bounds[tokens.owners] < TEXT_TOKENS
            held_rows = rows[is_early & np.isin(tokens.owners, chosen)]
            self._held.append((tokens.keep(is_early).take(chosen), held_rows, answers[chosen]))

    def _count_mentions(self, finder: MentionFinder, tokens: Tokens) -> None:
        orths, strings = tokens.orths.tolist(), tokens.vocab.strings
        self.stats.mentioned.update(
            (strings[orth].lower(), kind.category)
            for start, end, kind in locate(finder, tokens).spans()
            for orth in orths[start:end]
        )

    def _describe(self, forms: list[str]) -> np.ndarray:
        """Each form's row in the statistics (-1 for a space), case, and if it ends sentences."""
        described = [
            (-1, form[0].isupper() and not form.isupper(), form.islower(), form[-1] in '.!?:"“\n')
            for form in forms
        ]
        table = np.array(described, "int64").reshape(-1, 4)
        real = [i for i, form in enumerate(forms) if not form.isspace()]
        table[real, 0] = self.stats.rows(forms[i].lower() for i in real)
        return table
