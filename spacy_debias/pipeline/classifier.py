"""Any component that sets `doc.cats`, seen as a function from tokens to centred logits."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TextCategorizer
from spacy.tokens import Doc
from thinc.api import Model

from ..errors import DebiasError
from ..models.branch import mask_word, run_branch
from ..models.tokens import Tokens
from ..models.vectors import WordVectors
from ..task import Task

ANNOTATED_ATTRS = ("POS", "TAG", "MORPH", "DEP", "LEMMA", "ENT_TYPE", "ENT_IOB", "SENT_START")


def run_components(components: Iterable[Any], docs: list[Doc]) -> list[Doc]:
    for component in components:
        docs = list(component.pipe(docs) if hasattr(component, "pipe") else map(component, docs))
    return docs


def component_named(nlp: Language, name: str) -> Any:
    """A component, whether it is enabled or not."""
    return dict(nlp.components)[name]


def listeners(model: Model) -> list[Model]:
    return [node for node in model.walk() if hasattr(node, "upstream_name")]


def listened_to(nlp: Language, listener: Any) -> str:
    """The name of the component that feeds a listener layer."""
    wanted = "transformer" if "transformer" in listener.name else "tok2vec"
    for name, component in nlp.components:
        fits = hasattr(component, "listener_map") and wanted in nlp.get_pipe_meta(name).factory
        if listener.upstream_name == name or (listener.upstream_name == "*" and fits):
            return name
    raise DebiasError(
        f"The classifier listens to a {wanted} component ({listener.upstream_name!r}) that is not "
        "in the pipeline. Add or source that component too."
    )


def upstream_components(nlp: Language, name: str) -> list[Any]:
    """The components that must see a fresh Doc before this one can, even if they are disabled."""
    component = component_named(nlp, name)
    earlier = nlp.components[: nlp.component_names.index(name)]
    model = getattr(component, "model", None)
    if isinstance(model, Model):
        columns = [column for node in model.walk() for column in node.attrs.get("columns", ())]
        if not any(column in ANNOTATED_ATTRS for column in columns):
            names = {listened_to(nlp, listener) for listener in listeners(model)}
            return [pipe for other, pipe in earlier if other in names]
    return [pipe for _, pipe in earlier if not hasattr(pipe, "lexicon")]


def find_classifier(nlp: Language, name: str | None = None) -> str:
    """The name of a pipeline's classifier: `name` if it is there, or else the only candidate."""
    if (name or "textcat") in nlp.component_names:
        return name or "textcat"
    found = [
        other
        for other, component in nlp.components
        if "doc.cats" in nlp.get_pipe_meta(other).assigns and not hasattr(component, "lexicon")
    ]
    if name in (None, "textcat") and len(found) == 1:
        return found[0]
    raise DebiasError(
        f"The pipeline has no classifier named {name or 'textcat'!r}. Its components are "
        f"{nlp.component_names}. Add a trained classifier first, or name the component that sets "
        "doc.cats with the `textcat` setting (--textcat on the command line)."
    )


class Classifier:
    """`model` is set for spaCy's own textcats. Any other component is run on Docs."""

    def __init__(self, nlp: Language, name: str | None) -> None:
        self.name = find_classifier(nlp, name)
        self.component = component_named(nlp, self.name)
        self.upstream = upstream_components(nlp, self.name)
        self.model: Model | None = None
        if isinstance(self.component, TextCategorizer):
            self.model = self.component.model
            self._require_trained(self.component.model)
            exclusive = not self.component.support_missing_values
            self.task = Task(tuple(self.component.labels), exclusive)
        else:
            self.task = self._probe(nlp)
        models = [getattr(pipe, "model", None) for pipe in [self.component, *self.upstream]]
        self._models = [model for model in models if isinstance(model, Model)]
        self.mask = mask_word(*self._models)

    @property
    def vectors(self) -> WordVectors | None:
        """The classifier's word vectors, if it is one of our architectures."""
        nodes = [node for model in self._models for node in model.walk()]
        held = [node.attrs.get("vectors") for node in nodes]
        return next((vectors for vectors in held if isinstance(vectors, WordVectors)), None)

    def logits(self, tokens: Tokens) -> np.ndarray:
        if self.model is not None:
            logits, _ = run_branch(self.model, tokens, self.task, prepare=self._prepare)
            return self.task.centre(logits)
        docs = run_components([self.component], self._prepare(tokens.docs()))
        scores = [[doc.cats.get(label, 0.0) for label in self.task.labels] for doc in docs]
        return self.task.logits(np.array(scores).reshape(len(docs), len(self.task.labels)))

    def _prepare(self, docs: list[Doc]) -> list[Doc]:
        return run_components(self.upstream, docs)

    def _require_trained(self, model: Model) -> None:
        empty = any(node.has_param(p) is None for node in model.walk() for p in node.param_names)
        if empty or not self.component.labels:
            raise DebiasError(
                f"The classifier {self.name!r} is not initialised. Train it, or load a trained "
                "pipeline, before you explain it."
            )

    def _probe(self, nlp: Language) -> Task:
        """Labels from what the component writes. They are exclusive if they always sum to 1."""
        probes = [nlp.make_doc(text) for text in ("This is a text.", "good", "not bad at all")]
        docs = run_components([*self.upstream, self.component], probes)
        labels = tuple(getattr(self.component, "labels", ())) or tuple(
            dict.fromkeys(label for doc in docs for label in doc.cats)
        )
        if not labels or not any(doc.cats for doc in docs):
            raise DebiasError(
                f"The component {self.name!r} sets no doc.cats. Name a classifier with the "
                "`textcat` setting; it must score every label for every text."
            )
        if any(not 0 <= score <= 1 for doc in docs for score in doc.cats.values()):
            raise DebiasError(f"{self.name!r} must write probabilities, from 0 to 1, to doc.cats.")
        sums_to_one = all(abs(sum(doc.cats.values()) - 1) < 1e-4 for doc in docs)
        return Task(labels, sums_to_one and len(labels) > 1)
