"""Any component of a spaCy pipeline that sets `doc.cats`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TextCategorizer
from spacy.tokens import Doc
from thinc.api import Model

from ..errors import DebiasError
from ..models.branch import is_costly, mask_word, run_branch, vectors_of
from ..models.tokens import Tokens
from ..models.vectors import WordVectors
from ..progress import logger
from ..task import Task
from .base import (
    PROBES,
    TOLERANCE,
    Adapter,
    HoldsClassifier,
    check_probabilities,
    check_sums,
    probabilities,
    task_of,
)
from .components import (
    component_named,
    earlier_components,
    find_classifier,
    is_third_party,
    model_of,
    run_components,
    upstream_components,
)
from .weights import UnknownWeights


def classifier_of(nlp: Language, name: str | None) -> Adapter:
    """A pipeline's classifier, as it is now."""
    return holder_of(nlp, name).as_classifier()


def holder_of(nlp: Language, name: str | None) -> HoldsClassifier:
    """A component that can hand over its model is asked to, and any other is run on Docs."""
    name = find_classifier(nlp, name)
    component = component_named(nlp, name)
    return component if isinstance(component, HoldsClassifier) else SpacyClassifier(nlp, name)


class SpacyClassifier(Adapter):
    """Runs a textcat's model directly, after only the components that it listens to.

    If that gives other scores than the whole pipeline does, the whole pipeline is run.
    """

    has_mask = True

    def __init__(self, nlp: Language, name: str | None) -> None:
        self.name = find_classifier(nlp, name)
        self.component = component_named(nlp, self.name)
        self._make_doc = nlp.make_doc
        self.upstream = self._running_before(nlp)
        if isinstance(self.component, TextCategorizer):
            self._require_trained(self.component.model)
            exclusive = not self.component.support_missing_values
            threshold = 0.5 if exclusive else self.component.cfg["threshold"]
            self.task = Task(tuple(self.component.labels), exclusive, threshold)
            self._try_shortcut(nlp)
        else:
            self.task = self._probe()
        self._models = list(filter(None, map(model_of, [self.component, *self.upstream])))
        self.mask = mask_word(*self._models)
        self.costly = any(map(is_costly, self._models))

    def _running_before(self, nlp: Language) -> list[Any]:
        """The enabled components before this one, and disabled ones that it cannot do without."""
        wanted = [pipe for _, pipe in nlp.pipeline] + upstream_components(nlp, self.name)
        # spaCy disables frozen components while it initialises, and they still feed this one.
        wanted += [pipe for _, pipe in nlp.components] * (self.name in nlp.disabled)
        earlier = earlier_components(nlp, self.name)
        return [pipe for pipe in earlier if any(pipe is other for other in wanted)]

    def _try_shortcut(self, nlp: Language) -> None:
        tokens = Tokens.of([self._make_doc(text) for text in PROBES])
        whole, real = self.upstream, self.task.probabilities(self.logits(tokens))
        self.model, self.upstream = self.component.model, upstream_components(nlp, self.name)
        try:
            agree = np.allclose(self.task.probabilities(self.logits(tokens)), real, atol=TOLERANCE)
        except (ValueError, AssertionError, AttributeError, TypeError):
            # Such as a model that needs the sentences which a skipped component marks.
            agree = False
        if not agree:
            logger.info("%s needs the components before it, so they are run too.", self.name)
            self.model, self.upstream = None, whole

    @property
    def vectors(self) -> WordVectors | None:
        return vectors_of(*self._models)

    @property
    def looks_untrained(self) -> bool:
        """Every architecture starts its last bias at zero, and the first update moves it."""
        model = model_of(self.component)
        if not isinstance(self.component, TextCategorizer) or model is None:
            return False
        biases = [
            n.get_param("b") for n in model.walk() if "b" in n.param_names and n.has_param("b")
        ]
        last = [bias for bias in biases if bias.shape == (len(self.labels),)]
        return bool(last) and not any(bias.any() for bias in last)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return probabilities(self, Tokens.of(map(self._make_doc, texts)))

    def logits(self, tokens: Tokens) -> np.ndarray:
        if self.model is not None:
            logits, _ = run_branch(self.model, tokens, self.task, prepare=self._prepare)
            return self.task.centre(logits)
        logits, filled = np.zeros((len(tokens), len(self.labels))), np.flatnonzero(tokens.lengths)
        if len(filled):
            docs = run_components([self.component], self._prepare(tokens.take(filled).docs()))
            scores = np.array([[doc.cats.get(label, 0.0) for label in self.labels] for doc in docs])
            scores = check_probabilities(scores, repr(self.name))
            check_sums(
                self.task, scores, [doc.text * bool(doc.cats) for doc in docs], repr(self.name)
            )
            logits[filled] = self.task.logits(scores)
        return logits

    def weights(self) -> Any:
        pipes = [*self.upstream, self.component]
        if custom := [pipe for pipe in pipes if is_third_party(pipe)]:
            name = getattr(custom[0], "__name__", type(custom[0]).__name__)
            raise UnknownWeights(f"it runs the code of {name}")
        stored = [pipe.to_bytes(exclude=["vocab"]) for pipe in pipes if hasattr(pipe, "to_bytes")]
        return stored, self._make_doc("").vocab.vectors.to_bytes(exclude=["strings"])

    def _prepare(self, docs: list[Doc]) -> list[Doc]:
        return run_components(self.upstream, docs)

    def _require_trained(self, model: Model) -> None:
        empty = any(node.has_param(p) is None for node in model.walk() for p in node.param_names)
        if empty or not self.component.labels:
            raise DebiasError(
                f"The classifier {self.name!r} is not initialised. Train it, or load a trained "
                "pipeline, before you explain it."
            )

    def _probe(self) -> Task:
        """Labels from what the component writes."""
        docs = run_components([*self.upstream, self.component], list(map(self._make_doc, PROBES)))
        labels = tuple(getattr(self.component, "labels", ())) or tuple(
            dict.fromkeys(label for doc in docs for label in doc.cats)
        )
        if not labels or not any(doc.cats for doc in docs):
            raise DebiasError(
                f"The component {self.name!r} sets no doc.cats. Name a classifier with "
                "`textcat`; it must score every label for every text."
            )
        scores = np.array([[doc.cats.get(label, 0.0) for label in labels] for doc in docs])
        task = task_of(labels, check_probabilities(scores, repr(self.name)), self.component)
        threshold = getattr(self.component, "cfg", {}).get("threshold")
        return replace(task, threshold=threshold) if threshold and not task.exclusive else task
