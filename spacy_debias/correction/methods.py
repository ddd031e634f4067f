"""The methods of correction, and how each one's two branches learn."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from spacy.tokens import Doc
from thinc.api import Adam

from ..adapters.branch import Branch
from ..attribution.marker import TokenMarks
from ..models.branch import run_branch
from ..models.tokens import MakeDoc, Tokens
from . import fusion, views
from .corrector import Corrector
from .repairing import repair_docs
from .sources import source_terms
from .view_cache import ViewCache, Views

INVARIANT, PAPER, SUBSTITUTE = ALL_METHODS = ("invariant", "paper", "substitute")
# The third gives the user's own model neutral words, and has nothing to train.
TRAINED_METHODS = (INVARIANT, PAPER)
# Word dropout rises from nothing to its full rate between these lengths. A long text says most
# things twice, and a short one cannot spare a word.
DROPOUT_LENGTHS = (20, 60)
MENTION_STEPS = 200
# With no strength set, this share of y_s is fused in training. All of it would overshoot, and
# calibration can only shift scores further.
FUSED_SHARE = 0.5
# y_s is fitted on at most this many distinct lists of mentions, the most frequent ones.
MAX_MENTION_LISTS = 2000


@dataclass(frozen=True)
class Learner:
    """`text` is the branch y_x, and `stereotype` is y_s, to which `source_logits` add."""

    corrector: Corrector
    text: Branch
    stereotype: Branch
    remembered: ViewCache
    make_doc: MakeDoc
    source_logits: Mapping[str, np.ndarray]

    def prepare(self, docs: list[Doc], truths: np.ndarray) -> None:
        """Fit whatever is fitted before the branches train together."""

    def learn(self, docs: list[Doc], truths: np.ndarray) -> float:
        """Accumulate the gradients for a batch, and return its summed loss."""
        raise NotImplementedError

    def _mark(self, docs: list[Doc]) -> tuple[Tokens, TokenMarks]:
        docs = repair_docs(self.corrector.marker, docs, self.make_doc)
        return views.marked_in_pieces(self.corrector.marker, Tokens.of(docs), docs, with_roles=True)

    def _sources(self, docs: list[Doc]) -> np.ndarray:
        return source_terms(self.source_logits, docs, self.corrector.task)


@dataclass(frozen=True)
class PaperLearner(Learner):
    """Shen et al. (2023): both branches train under f = y_x + alpha tanh(y_s)."""

    def learn(self, docs: list[Doc], truths: np.ndarray) -> float:
        task, (tokens, view) = self.corrector.task, self.remembered(docs, self._read)
        y_x, backprop_x = run_branch(self.text.network, tokens, task, is_train=True)
        y_s, backprop_s = run_branch(self.stereotype.network, view, task, is_train=True)
        loss, d_x, d_s = fusion.paper_loss(
            task, y_x + self._sources(docs), task.centre(y_s), truths, self.corrector.alpha
        )
        backprop_x(d_x)
        backprop_s(task.centre(d_s))
        return loss

    def _read(self, docs: list[Doc]) -> Views:
        tokens, marks = views.without_hidden(*self._mark(docs))
        return tokens, views.without_normal_words(tokens, marks, self.stereotype.mask)


@dataclass(frozen=True)
class InvariantLearner(Learner):
    """y_x reads placeholders, and trains beside a fixed y_s that reads the placeholders alone.

    y_s explains away whatever the mentions say about the label, and prediction drops it.
    """

    strength: float | None
    word_dropout: float

    def prepare(self, docs: list[Doc], truths: np.ndarray) -> None:
        task, prior = self.corrector.task, np.array(self.corrector.prior)
        mentions, network = self._mentions(*self._mark(docs)), self.stereotype.network
        lists: dict[bytes, list[int]] = {}
        for i, orths in enumerate(mentions.split(mentions.orths)):
            lists.setdefault(orths.tobytes(), []).append(i)
        groups = sorted(lists.values(), key=len, reverse=True)[:MAX_MENTION_LISTS]
        distinct = mentions.take([group[0] for group in groups])
        # Each list also gets one imaginary text at the prior, so that rare lists stay near it.
        positives = np.array([np.nansum(truths[group], axis=0) for group in groups])
        positives = positives + task.probabilities(prior)
        totals = np.array([(~np.isnan(truths[group])).sum(axis=0) for group in groups]) + 1
        optimizer = Adam(0.03 if network.name == "spacy_debias.mention_counts" else 0.001)
        for _ in range(MENTION_STEPS):
            shift, backprop = run_branch(network, distinct, task, is_train=True)
            backprop((task.probabilities(prior + shift) * totals - positives) / len(truths))
            network.finish_update(optimizer)

    def learn(self, docs: list[Doc], truths: np.ndarray) -> float:
        corrector, (whole, masked, mentions) = self.corrector, self.remembered(docs, self._read)
        rates = np.interp(whole.lengths, DROPOUT_LENGTHS, [0, self.word_dropout])
        dropped = np.random.random(len(whole.array)) < rates[whole.owners]
        view = replace(whole, array=np.where(dropped[:, None], masked.array, whole.array))
        y_x, backprop = run_branch(self.text.network, view, corrector.task, is_train=True)
        share = FUSED_SHARE if self.strength is None else self.strength
        y_s = share * self.stereotype.logits(mentions) + self._sources(docs)
        prior = 0 if corrector.model_has_prior else np.array(corrector.prior)
        loss, gradient = fusion.cross_entropy(corrector.task, y_x + (prior + y_s), truths)
        backprop(gradient)
        return loss

    def _read(self, docs: list[Doc]) -> Views:
        """The reading, the same with all but its placeholders masked, and the mentions alone."""
        tokens, marks = self._mark(docs)
        view, placed, _ = self.corrector.replacement(tokens, marks, self.corrector.marker.names)
        return view, view.replace(~placed, self.text.mask), self._mentions(tokens, marks)

    def _mentions(self, tokens: Tokens, marks: TokenMarks) -> Tokens:
        """y_s always sees the category, or y_x would learn to guess it from the words around it."""
        names, read = self.corrector.marker.names, views.without_hidden(tokens, marks)
        return views.mentions_only(*views.with_placeholders(*read, names, True))
