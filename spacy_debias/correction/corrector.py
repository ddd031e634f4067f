"""Text in, corrected score out.

1. The marker says which stretches of a text are corrected.
2. The replacement puts a neutral word, or a sign, in the place of each.
3. A model reads the result.
4. The calibration takes away some of the class prior, and what mentions still add.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from spacy.tokens import Doc

from ..classifiers.base import Adapter, probabilities
from ..classifiers.branch import Branch
from ..detection.marker import AnyMarker
from ..models.tokens import MakeDoc, Tokens
from ..models.vectors import WordVectors
from ..task import Task
from . import views
from .calibration import Calibration
from .fusion import Effects, paper_effects
from .replacement import Reading, Replacement


@dataclass(frozen=True)
class PaperModel:
    """The two branches of Shen et al. (2023). `alpha` is the weight of `stereotype`."""

    text: Adapter
    stereotype: Adapter
    alpha: float


@dataclass(frozen=True, eq=False)
class Corrector:
    """All that turns a model's scores into corrected ones. It holds no model.

    Attributes:
        prior: The logits of the labels' rates. With no labelled texts, they are 0.
        positive_label: The label that a threshold is for, and whose errors are balanced.
        model_has_prior: False for a model that was trained beside the prior, and so lacks it.
        blank_gets_prior: Whether a text of nothing but mentions is scored by the prior alone.
    """

    task: Task
    marker: AnyMarker
    replacement: Replacement
    prior: tuple[float, ...]
    calibration: Calibration = field(default_factory=Calibration)
    positive_label: str | None = None
    model_has_prior: bool = True
    blank_gets_prior: bool = False

    def read(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> Reading:
        """What a model reads. `docs` are the same texts as Docs, if they are at hand."""
        return self.replacement(tokens, self.marker.mark(tokens, docs), self.marker.names)

    def effects(
        self, model: Adapter | PaperModel, tokens: Tokens, docs: Sequence[Doc] | None = None
    ) -> Effects:
        """The terms from which the scores follow, however they are calibrated."""
        if isinstance(model, PaperModel):
            return self._paper_effects(model, tokens, docs)
        reading, prior = self.read(tokens, docs), np.array(self.prior)
        logits = model.logits(reading.tokens) + (0 if self.model_has_prior else prior)
        return Effects(
            factual=logits,
            counterfactual=np.broadcast_to(prior, logits.shape),
            mentions=views.count_per_text(reading.tokens, reading.counted),
            blank=views.is_blank(reading.tokens, reading.placed) if self.blank_gets_prior else None,
        )

    def _paper_effects(
        self, model: PaperModel, tokens: Tokens, docs: Sequence[Doc] | None
    ) -> Effects:
        """The paper replaces nothing. It takes away what is left when the whole text is masked."""
        masked, which = views.fully_masked(tokens, model.text.mask)
        marks = self.marker.mark(tokens, docs)
        stereotypes = views.without_normal_words(tokens, marks, model.stereotype.mask)
        return paper_effects(
            model.text.logits(tokens),
            model.text.logits(masked)[which],
            model.stereotype.logits(stereotypes),
            model.alpha,
        )

    def logits(
        self, model: Adapter | PaperModel, tokens: Tokens, docs: Sequence[Doc] | None = None
    ) -> np.ndarray:
        return self.calibration.logits(self.task, self.effects(model, tokens, docs))


@dataclass(repr=False)
class CorrectedModel(Adapter):
    """A model behind its corrector. It is a classifier like any other: texts in, scores out."""

    corrector: Corrector
    inner: Adapter | PaperModel
    make_doc: MakeDoc
    name: str = "corrected"

    def __post_init__(self) -> None:
        self._reader = self.inner.text if isinstance(self.inner, PaperModel) else self.inner
        self.task, self.mask, self.has_mask = self.corrector.task, self._reader.mask, True
        # A call to a model that is not ours may cost any time, or money.
        self.costly = self._reader.costly or not isinstance(self._reader, Branch)

    @property
    def vectors(self) -> WordVectors | None:
        return self._reader.vectors

    def logits(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> np.ndarray:
        return self.corrector.logits(self.inner, tokens, docs)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return probabilities(self, Tokens.of([self.make_doc(text) for text in texts]))

    def __repr__(self) -> str:
        return f"<{self._reader.name}, corrected>"
