"""Attributes that the two components had in earlier releases. The package uses none of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..classifiers.base import Adapter
from ..correction.fusion import Effects
from ..detection.learning import plan_survey
from ..detection.marker import AnyMarker
from ..detection.stats import WordStats
from ..detection.survey import Survey
from ..models.tokens import Tokens
from ..models.vectors import WordVectors


class EarlierDetectorNames:
    explains_classifier = True
    _holder: Any

    @property
    def lexicon(self: Any) -> AnyMarker | None:
        return self.marker

    @lexicon.setter
    def lexicon(self: Any, marker: AnyMarker | None) -> None:
        self.marker = marker

    @property
    def races(self: Any) -> bool:
        return self.setup.races(self.explainer)

    def attach(self: Any, nlp: Language) -> None:
        self.nlp = nlp

    def meter(self: Any, classifier: Adapter) -> None:
        self._holder = [id(component) for _, component in self.nlp.components], classifier

    def plan_survey(self: Any, get_docs: Callable[[], Iterable[Doc]]) -> tuple[Survey, int | None]:
        return plan_survey(self.explainer, get_docs, self.setup)

    def new_survey(self: Any, rate: float = 1.0, race_calls: int | None = None) -> Survey:
        return self.setup.new_survey(self.explainer, rate, race_calls)

    def build_table(self: Any, stats: WordStats) -> None:
        self.set_stats(stats, allow_empty=True)

    def category_vectors(self: Any) -> WordVectors | None:
        return self.setup.category_vectors(self.classifier.vectors)


class EarlierDebiasedNames:
    @property
    def cfg(self: Any) -> Mapping[str, Any]:
        """The settings, with what was learned about the task. It cannot be written to."""
        cfg = vars(self.settings) | {"labels": list(self.labels)}
        if (own := self.corrector) is not None:
            cfg |= {"exclusive": own.task.exclusive, "prior": list(own.prior)}
            cfg |= {"positive_label": own.positive_label, "stand_ins": own.replacement.stand_ins}
        return MappingProxyType(cfg)

    @property
    def lexicon(self: Any) -> AnyMarker | None:
        return self.corrector and self.corrector.marker

    @property
    def costly(self: Any) -> bool:
        return self.as_classifier().costly

    @property
    def mask(self: Any) -> str | None:
        return None if self.is_trainable else self.as_classifier().mask

    def effects(self: Any, docs: Sequence[Doc]) -> Effects:
        model, docs = self.as_classifier(), docs if isinstance(docs, Tokens) else list(docs)
        return model.corrector.effects(model.inner, Tokens.of(docs))
