"""Attributes that the two components had in earlier releases. The package uses none of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..classifiers.base import Adapter
from ..correction.fusion import Effects
from ..detection.learning import plan_survey
from ..detection.marker import AnyMarker
from ..detection.stats import WordStats
from ..detection.survey import Survey
from ..errors import check_choice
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


class _Cfg(dict):
    """The settings, with what was learned. Assigning to a setting changes the component."""

    def __init__(self, pipe: Any) -> None:
        super().__init__(vars(pipe.settings), labels=list(pipe.labels))
        self._pipe = pipe
        if (own := pipe.corrector) is not None:
            self.update(
                exclusive=own.task.exclusive,
                decides_at=own.task.threshold,
                prior=list(own.prior),
                positive_label=own.positive_label,
                blank_gets_prior=own.blank_gets_prior,
                copied=pipe.is_trainable and own.model_has_prior,
                levels_names=own.replacement.counts_every_mention,
                stand_ins=own.replacement.stand_ins,
            )

    def __setitem__(self, key: str, value: Any) -> None:
        check_choice("setting", key, vars(self._pipe.settings))
        self._pipe.settings = replace(self._pipe.settings, **{key: value})
        if key == "positive_label" and value is not None and self._pipe.corrector:
            self._pipe.positive_label = value
        super().__setitem__(key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class EarlierDebiasedNames:
    @property
    def cfg(self) -> dict[str, Any]:
        return _Cfg(self)

    @property
    def lexicon(self: Any) -> AnyMarker | None:
        return self.corrector and self.corrector.marker

    @lexicon.setter
    def lexicon(self: Any, marker: AnyMarker) -> None:
        self.follow_review(self.settings.detector, marker)

    @property
    def costly(self: Any) -> bool:
        return self.as_classifier().costly

    @property
    def mask(self: Any) -> str | None:
        return None if self.is_trainable else self.as_classifier().mask

    def effects(self: Any, docs: Sequence[Doc]) -> Effects:
        model, docs = self.as_classifier(), docs if isinstance(docs, Tokens) else list(docs)
        return model.corrector.effects(model.inner, Tokens.of(docs))
