"""Finds a spaCy pipeline's classifier, and the components that it depends on."""

from collections.abc import Iterable
from inspect import isfunction
from typing import Any, Protocol, runtime_checkable

from spacy.language import Language
from spacy.pipeline import TextCategorizer
from spacy.tokens import Doc
from thinc.api import Model

from ..errors import DebiasError
from .base import PROBES

KNOWN_PACKAGES = ("spacy", "spacy_debias", "spacy_transformers", "spacy_curated_transformers")
ANNOTATED_ATTRS = ("POS", "TAG", "MORPH", "DEP", "LEMMA", "ENT_TYPE", "ENT_IOB", "SENT_START")


@runtime_checkable
class Batched(Protocol):
    def pipe(self, docs: Iterable[Doc]) -> Iterable[Doc]: ...


@runtime_checkable
class Trainable(Protocol):
    model: Any


@runtime_checkable
class Listener(Protocol):
    """A layer that reads a shared encoder. spaCy's transformer libraries each have their own."""

    upstream_name: str


@runtime_checkable
class SharedEncoder(Protocol):
    listener_map: Any


@runtime_checkable
class ExplainsClassifier(Protocol):
    """A detector. It changes no score, so it need not run before a classifier."""

    def require_table(self) -> object: ...


@runtime_checkable
class CorrectsClassifier(Protocol):
    """A component that is made from a detector's words, and is told when they are reviewed."""

    def follow_review(self, detector: str, marker: Any) -> None: ...


def is_third_party(component: Any) -> bool:
    """Whether its code is neither spaCy's nor ours."""
    code = component if isfunction(component) else type(component)
    return code.__module__.partition(".")[0] not in KNOWN_PACKAGES


def model_of(component: Any) -> Model | None:
    model = component.model if isinstance(component, Trainable) else None
    return model if isinstance(model, Model) else None


def run_components(components: Iterable[Any], docs: list[Doc]) -> list[Doc]:
    for component in components:
        docs = list(
            component.pipe(docs) if isinstance(component, Batched) else map(component, docs)
        )
    return docs


def component_named(nlp: Language, name: str) -> Any:
    """A component, whether it is enabled or not."""
    return dict(nlp.components)[name]


def listeners(model: Model) -> list[Model]:
    return [node for node in model.walk() if isinstance(node, Listener)]


def listened_to(nlp: Language, listener: Any) -> str:
    """The name of the component that feeds a listener layer."""
    wanted = "transformer" if "transformer" in listener.name else "tok2vec"
    for name, component in nlp.components:
        fits = isinstance(component, SharedEncoder) and wanted in nlp.get_pipe_meta(name).factory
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
    if (model := model_of(component)) is not None:
        columns = [column for node in model.walk() for column in node.attrs.get("columns", ())]
        if not any(column in ANNOTATED_ATTRS for column in columns):
            names = {listened_to(nlp, listener) for listener in listeners(model)}
            return [pipe for other, pipe in earlier if other in names]
    return earlier_components(nlp, name)


def earlier_components(nlp: Language, name: str) -> list[Any]:
    """All that a Doc passes before this component, except a detector, which changes no score."""
    earlier = nlp.components[: nlp.component_names.index(name)]
    return [pipe for _, pipe in earlier if not isinstance(pipe, ExplainsClassifier)]


def find_classifier(nlp: Language, name: str | None = None) -> str:
    """The name of a pipeline's classifier: `name` if it is there, or else the only candidate."""
    if (name or "textcat") in nlp.component_names:
        return name or "textcat"
    ours = ExplainsClassifier, CorrectsClassifier
    plain = [other for other, component in nlp.components if not isinstance(component, ours)]
    found = [other for other in plain if "doc.cats" in nlp.get_pipe_meta(other).assigns]
    if name in (None, "textcat") and len(found := found or _writers(nlp, plain)) == 1:
        return found[0]
    raise DebiasError(
        f"The pipeline has no classifier named {name or 'textcat'!r}. Its components are "
        f"{nlp.component_names}. Add a trained classifier first, or name the component that sets "
        "doc.cats with `textcat`."
    )


def deciding_classifier(nlp: Language, name: str | None) -> str:
    """The component whose scores end up in `doc.cats`, unless `name` chooses another."""
    writers = _writers(nlp, nlp.pipe_names) if name is None else []
    if len(writers) == 1 or (
        writers and not isinstance(nlp.get_pipe(writers[-1]), TextCategorizer)
    ):
        return writers[-1]
    return find_classifier(nlp, name)


def writers_after(nlp: Language, name: str) -> list[str]:
    """The enabled components that change `doc.cats` once this one has set them."""
    later = set(nlp.component_names[nlp.component_names.index(name) + 1 :]) & set(nlp.pipe_names)
    return [writer for writer in _writers(nlp, nlp.pipe_names) if writer in later] if later else []


def _writers(nlp: Language, among: list[str]) -> list[str]:
    """The components that change `doc.cats`, found by trying, since few declare that they do."""
    names, docs = [], [nlp.make_doc(text) for text in PROBES]
    for name, component in nlp.pipeline:
        if name in among and not isinstance(component, ExplainsClassifier):
            before = [dict(doc.cats) for doc in docs]
            docs = run_components([component], docs)
            declared = "doc.cats" in nlp.get_pipe_meta(name).assigns
            names += [name] * (declared or before != [doc.cats for doc in docs])
    return names


def entity_components(nlp: Language) -> list[Any]:
    """The pipeline's entity recognizers, after whatever they listen to."""
    names = [n for n in nlp.component_names if nlp.get_pipe_meta(n).factory in ("ner", "beam_ner")]
    return [pipe for n in names for pipe in [*upstream_components(nlp, n), component_named(nlp, n)]]
