"""CORSAIR (Qian et al., ACL 2021): f(x) - l1 f(mean input) - l2 f(x without its content words)."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from thinc.api import Model

from spacy_debias.checks.quality import macro_f1
from spacy_debias.models.tokens import Tokens
from spacy_debias.models.vectors import WordVectors

from .trial import Logits, Trial

LAMBDAS = sorted(np.arange(-20, 21) / 10, key=abs)
WINDOW, DAMPING, KEYWORD_SHARE = 4, 0.85, 1 / 3
MAX_POSITIONS = 512


def content_words(tokens: Tokens) -> np.ndarray:
    """True for the top third of each text's words by TextRank (Mihalcea and Tarau, 2004)."""
    found = []
    for orths in tokens.split(tokens.orths):
        lexemes = [tokens.vocab[orth] for orth in orths.tolist()]
        lower = np.array([lexeme.lower for lexeme in lexemes], "uint64")
        at = np.flatnonzero([lexeme.is_alpha and not lexeme.is_stop for lexeme in lexemes])
        words, nodes = np.unique(lower[at], return_inverse=True)
        graph = np.zeros((len(words), len(words)))
        for step in range(1, WINDOW):
            near = np.flatnonzero(at[step:] - at[:-step] < WINDOW)
            graph[nodes[near], nodes[near + step]] = graph[nodes[near + step], nodes[near]] = 1
        np.fill_diagonal(graph, 0)
        walk, ranks = graph / np.maximum(graph.sum(axis=0), 1), np.ones(len(words))
        for _ in range(30):
            ranks = 1 - DAMPING + DAMPING * walk @ ranks
        top = np.argsort(-ranks, kind="stable")[: int(np.ceil(KEYWORD_SHARE * len(words)))]
        found.append(np.isin(lower, words[top]))
    return np.concatenate([np.zeros(0, bool), *found])


class _MeanInput(WordVectors):
    """Vectors in which the word "7" is the mean training vector at position 7."""

    def __init__(self, data: bytes, means: np.ndarray) -> None:
        self.means = means
        super().__init__(data)

    def embed(self, words: Sequence[str]) -> np.ndarray:
        return self.means[[int(word) for word in words]]


def mean_input_logits(trial: Trial) -> np.ndarray:
    """A frozen encoder has no fixed inputs to average, so its pooled features are averaged."""
    train, vectors = trial.tokens("train"), trial.baseline.vectors
    model: Model = trial.baseline.model
    layer = model.get_ref("features")
    if vectors is None:
        encoder, *head = layer.layers
        hidden = encoder.predict(train).mean(axis=0, keepdims=True)
        for part in (*head, model.get_ref("output_layer")):
            hidden = part.predict(hidden)
        return trial.task.centre(hidden)
    table, rows = vectors.cache.rows(train)
    means = np.zeros((min(train.lengths.max(), MAX_POSITIONS), vectors.width), "f")
    for own in train.split(rows):
        means[: len(own)] += table[own[: len(means)]] / len(train)
    other = trial.blank().get_pipe("textcat").model.from_bytes(model.to_bytes())
    other.get_ref("features").attrs["vectors"] = _MeanInput(vectors.data, means)
    positions = trial.nlp.make_doc(" ".join(map(str, range(len(means)))))
    return trial.task.centre(other.get_ref("logits").predict([positions]))


def corsair(trial: Trial) -> Logits:
    base, label_bias = trial.baseline, mean_input_logits(trial)

    def terms(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        return base.logits(tokens), base.logits(tokens.replace(content_words(tokens), base.mask))

    def combine(logits: tuple[np.ndarray, np.ndarray], lambdas: tuple[float, float]) -> np.ndarray:
        return logits[0] - lambdas[0] * label_bias - lambdas[1] * logits[1]

    dev, truths = terms(trial.tokens("dev")), trial.truths("dev")
    best = max(
        product(LAMBDAS, LAMBDAS), key=lambda pair: macro_f1(trial.task, truths, combine(dev, pair))
    )
    return Logits(trial.task, lambda tokens: combine(terms(tokens), best))
