"""The `external_textcat` component, which holds a model that was not made with spaCy."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from ..adapters.base import Adapter, ExternalAdapter
from ..adapters.loading import ADAPTERS
from ..errors import DebiasError
from ..models.tokens import batches_by_size
from ..storage import StoredInOneFile, seal, unseal


class ExternalTextcat(StoredInOneFile, Pipe):
    """Writes the model's own scores to `doc.cats`."""

    state_file = "classifier.msgpack"

    def __init__(self, name: str) -> None:
        self.name = name
        self._adapter: Adapter | None = None

    @property
    def adapter(self) -> Adapter:
        if self._adapter is None:
            raise DebiasError(f"{self.name!r} holds no model. Make it with spacy_debias.correct().")
        return self._adapter

    @adapter.setter
    def adapter(self, adapter: Adapter) -> None:
        self._adapter = adapter

    def as_classifier(self) -> Adapter:
        return self.adapter

    @property
    def labels(self) -> tuple[str, ...]:
        return self._adapter.labels if self._adapter else ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]), doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batches_by_size(stream, batch_size):
            try:
                scores = self.adapter([doc.text for doc in docs]).tolist()
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
                continue
            for doc, row in zip(docs, scores):
                doc.cats.update(zip(self.labels, row))
                yield doc

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        if not isinstance(self.adapter, ExternalAdapter):
            raise DebiasError(f"A {type(self.adapter).__name__} cannot be saved. Give a function.")
        return seal({"kind": self.adapter.kind, "model": self.adapter.to_dict()})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "ExternalTextcat":
        stored = unseal(data, "external_textcat")
        by_kind = {adapter.kind: adapter for adapter in ADAPTERS}
        self.adapter = by_kind[stored["kind"]].from_dict(stored["model"])
        return self


@Language.factory("external_textcat", assigns=["doc.cats"])
def make_external_textcat(nlp: Language, name: str) -> ExternalTextcat:
    """Holds a Hugging Face model, a scikit-learn model or a function. It has no settings."""
    return ExternalTextcat(name)
