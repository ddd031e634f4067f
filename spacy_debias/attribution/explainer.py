"""Chooses a Shapley engine for a classifier, and feeds it."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import NumpyOps

from ..adapters.base import PROBES, TOLERANCE, Adapter
from ..errors import DebiasError, check_choice
from ..models import textcnn
from ..models.tokens import Tokens
from ..progress import logger
from . import shapley_sampling
from .result import Attribution
from .shapley_library import DEFAULT_BUDGET, explain_with_shap
from .shapley_linear import explain_ngrams

ENGINES = ("auto", "tables", "linear", "sampling", "shap")
# Masked copies go to the model in batches of about this many tokens, from any number of texts.
BATCH_TOKENS = 8192
# Plans are held for this many tokens of text at a time.
PLANNED_TOKENS = 2048
BAG_OF_WORDS_LAYERS = {"extract_ngrams", "sparse_linear", "softmax_activation", "logistic"}


def check_engine(engine: str, budget: int | None) -> None:
    check_choice("engine", engine, ENGINES)
    if budget is not None and budget < shapley_sampling.MIN_BUDGET:
        raise DebiasError(
            f"The budget is {budget}. Give at least {shapley_sampling.MIN_BUDGET} calls."
        )


def fastest_engine(classifier: Adapter) -> str:
    model = classifier.model
    if model is None or classifier.task.exclusive == model.attrs.get("multi_label"):
        return "sampling"
    if model.name == textcnn.NAME:
        return "tables"
    leaves = {node.name for node in model.walk() if not node.layers}
    return "linear" if "sparse_linear" in leaves and leaves <= BAG_OF_WORDS_LAYERS else "sampling"


class Explainer:
    """`budget` is model calls per text. `pairs` is permutation pairs, for the tables engine."""

    def __init__(
        self,
        classifier: Adapter,
        engine: str = "auto",
        budget: int | None = None,
        pairs: int = 3,
    ) -> None:
        check_engine(engine, budget)
        fastest = fastest_engine(classifier)
        if engine in ("tables", "linear") and engine != fastest:
            kind = "TextCNN" if engine == "tables" else "a bag of words"
            raise DebiasError(f'The {engine} engine needs {kind}. Set engine = "auto".')
        self.classifier = classifier
        self.engine = fastest if engine == "auto" else engine
        self.budget = budget
        self.pairs = pairs

    def __call__(self, tokens: Tokens) -> list[Attribution]:
        """An attribution per text. It depends on the text alone, not on its batch."""
        filled = np.flatnonzero(tokens.lengths)
        n_labels = len(self.classifier.task.labels)
        nothing, zeros = np.zeros((0, n_labels)), np.zeros(n_labels)
        results = [Attribution(nothing, nothing, zeros, zeros)] * len(tokens)
        if len(filled):
            for i, result in zip(filled, getattr(self, f"_{self.engine}")(tokens.take(filled))):
                results[i] = result
        return results

    def checked(self, vocab: Vocab) -> "Explainer":
        """This explainer, or a sampling one if its engine misses the classifier's own scores."""
        if not self.calls_model:
            tokens = Tokens.of([Doc(vocab, words=text.split()) for text in PROBES])
            found = np.array([attribution.value for attribution in self(tokens)])
            explained, real = map(
                self.classifier.task.probabilities, (found, self.classifier.logits(tokens))
            )
            if not np.allclose(explained, real, atol=TOLERANCE):
                logger.warning(
                    "The %s engine does not fit this model, so it is sampled.", self.engine
                )
                return Explainer(self.classifier, "sampling", self.budget)
        return self

    @property
    def calls_model(self) -> bool:
        return self.engine in ("sampling", "shap")

    def expected_seconds(self, sample: Tokens, lengths: np.ndarray) -> float:
        """The time for texts of these lengths, from timing a few masked copies of the sample."""
        budget = self.budget or (DEFAULT_BUDGET if self.engine == "shap" else None)
        sample = sample.take(np.repeat(np.arange(len(sample)), 4))
        sample = sample.take(np.flatnonzero(sample.bounds[:-1] < BATCH_TOKENS // 4))
        masked = np.random.default_rng(0).random(len(sample.array)) < 0.5
        self.classifier.logits(sample.take([0]))
        start = time.perf_counter()
        self.classifier.logits(sample.replace(masked, self.classifier.mask))
        per_token = (time.perf_counter() - start) / max(len(sample.array), 1)
        return per_token * sum(n * shapley_sampling.budget_for(n, budget) for n in lengths.tolist())

    def _centred(self, layer: Any) -> tuple[np.ndarray, np.ndarray]:
        weights, bias = (layer.ops.to_numpy(layer.get_param(name)).astype("d") for name in "Wb")
        centre = self.classifier.task.centre
        return np.ascontiguousarray(centre(weights.T).T), centre(bias)

    def _tables(self, tokens: Tokens) -> Iterator[Attribution]:
        from .shapley_textcnn import explain_convolution

        model: Any = self.classifier.model
        layer = model.get_ref("features")
        table, rows = textcnn.projections(layer, tokens)
        widths, bias = np.array(layer.attrs["widths"]), layer.ops.to_numpy(layer.get_param("b"))
        output = self._centred(model.get_ref("output_layer"))
        for of_text, seed in zip(tokens.split(rows), tokens.seeds()):
            yield explain_convolution(table, of_text, widths, bias, output, self.pairs, seed)

    def _linear(self, tokens: Tokens) -> Iterator[Attribution]:
        model: Any = self.classifier.model
        layers = {node.name: node for node in model.walk()}
        linear, centre = layers["sparse_linear"], self.classifier.task.centre
        bias = linear.ops.to_numpy(linear.get_param("b")).astype("d")

        def weigh(ngrams: np.ndarray) -> np.ndarray:
            count, size = ngrams.shape
            keys = ngrams.ravel()
            if size > 1:
                keys = np.ascontiguousarray(NumpyOps().ngrams(size, keys)[::size])
            outputs = linear.predict((keys, np.ones(count, "f"), np.ones(count, "int32")))
            return centre(linear.ops.to_numpy(outputs) - bias)

        mask = tokens.vocab.strings.add(self.classifier.mask)
        size = layers["extract_ngrams"].attrs["ngram_size"]
        for keys in tokens.split(tokens.orths):
            yield explain_ngrams(keys, mask, size, weigh, centre(bias))

    def _shap(self, tokens: Tokens) -> Iterator[Attribution]:
        for i, seed in enumerate(tokens.seeds()):

            def score(present: np.ndarray, i: int = i) -> np.ndarray:
                return self.outputs_for(tokens, [(i, present)])

            yield explain_with_shap(score, int(tokens.lengths[i]), self.budget, seed)

    def _sampling(self, tokens: Tokens) -> Iterator[Attribution]:
        seeds, rounds = tokens.seeds(), tokens.bounds[:-1] // PLANNED_TOKENS
        for texts in np.split(np.arange(len(tokens)), np.flatnonzero(np.diff(rounds)) + 1):
            plans = [
                shapley_sampling.make_plan(int(tokens.lengths[i]), self.budget, seeds[i])
                for i in texts
            ]
            outputs = self.outputs_for(
                tokens, [(i, plan.present()) for i, plan in zip(texts, plans)]
            )
            ends = np.cumsum([len(plan.coalitions) for plan in plans])
            yield from map(shapley_sampling.Plan.solve, plans, np.split(outputs, ends[:-1]))

    def outputs_for(self, tokens: Tokens, requests: list[tuple[int, np.ndarray]]) -> np.ndarray:
        """Centred logits for each row of each (text number, present tokens) request, in order."""
        waiting: list[Tokens] = []
        outputs, size = [], 0
        for text, present in requests:
            step = max(1, BATCH_TOKENS // present.shape[1])
            for rows in np.split(present, range(step, len(present), step)):
                if size + rows.size > BATCH_TOKENS and waiting:
                    outputs.append(self.classifier.logits(Tokens.join(waiting)))
                    waiting, size = [], 0
                waiting.append(tokens.coalitions(text, rows, self.classifier.mask))
                size += rows.size
        return np.concatenate([*outputs, self.classifier.logits(Tokens.join(waiting))])
