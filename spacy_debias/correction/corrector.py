"""Text in, corrected score out.

1. Leaks are repaired, and the marker says which stretches of a text are corrected.
2. The replacement deletes the shortcuts, and puts a neutral word or a sign for each mention.
3. A model reads the result. If other words are weakened too, it also reads the supported words
   alone.
4. The calibration takes away some of what those words add, of the class prior, and of what mentions
   still add.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter, probabilities
from ..adapters.branch import Branch
from ..attribution.marker import AnyMarker, TokenMarks
from ..data.records import Record
from ..models.tokens import MakeDoc, Tokens, tokenize
from ..models.vectors import WordVectors
from ..task import Task
from . import views
from .calibration import Calibration
from .fusion import Effects, paper_effects, rescaled
from .repairing import repair_texts, repair_tokens
from .replacement import ModelInput, Replacement


@dataclass(frozen=True)
class PaperModel:
    """The two branches of Shen et al. (2023)."""

    text: Adapter
    stereotype: Adapter


@dataclass(frozen=True, eq=False)
class Corrector:
    """All that turns a model's scores into corrected ones. It holds no model.

    Attributes:
        prior: The logits of the labels' rates. With no labelled texts, they are 0.
        positive_label: The label that a threshold is for, and whose errors are balanced.
        model_has_prior: False for a model that was trained beside the prior, and so lacks it.
        blank_gets_prior: Whether a text of nothing but mentions is scored by the prior alone.
        offsets: What each shortcut adds to the logits of an average text. A model that learned a
            signature takes its absence for the other label, so this is given back.
        model_ignores_order: Whether the model is a bag of words, to which "not" negates nothing.
        rescaling: A factor, and then a term for each label. They recalibrate the logits of a model
            that learned the leaks, and now reads repaired texts.
        alpha: The weight of the stereotype branch, in the paper's method.
    """

    task: Task
    marker: AnyMarker
    replacement: Replacement
    prior: tuple[float, ...]
    calibration: Calibration = field(default_factory=Calibration)
    positive_label: str | None = None
    model_has_prior: bool = True
    blank_gets_prior: bool = False
    offsets: Mapping[str, Sequence[float]] = field(default_factory=dict)
    model_ignores_order: bool = False
    alpha: float = 0.1
    rescaling: Sequence[float] | None = None

    @property
    def removed(self) -> set[str]:
        """The names of the shortcuts and the leaks that it takes out."""
        return {*self.marker.shortcuts, *self.marker.repairs}

    @property
    def repairs_texts(self) -> bool:
        return bool(self.marker.repairs and self.calibration.controls.deletion)

    def read(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> ModelInput:
        """What a model reads of repaired texts. `docs` are the same texts, if they are at hand."""
        return self.replacement(*self.marked(tokens, docs), self.marker.names)

    def marks(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> TokenMarks:
        """The marks of these very tokens. `marked` cuts glued mentions loose first."""
        return self._applied(self.marker.mark(tokens, docs))

    def marked(self, tokens: Tokens, docs: Sequence[Doc] | None) -> tuple[Tokens, TokenMarks]:
        """All that a replacement needs, which is not whether a word is normal."""
        tokens, marks = views.marked_in_pieces(self.marker, tokens, docs)
        return tokens, self._applied(marks)

    def _applied(self, marks: TokenMarks) -> TokenMarks:
        return marks if self.calibration.controls.deletion else marks._replace(hidden=None)

    def effects(
        self,
        model: Adapter | PaperModel,
        tokens: Tokens,
        docs: Sequence[Doc] | None = None,
        make_doc: MakeDoc | None = None,
    ) -> Effects:
        """The terms from which the scores follow, however they are calibrated.

        `make_doc` splits the texts that are repaired. With none, they must be repaired already.
        """
        given, mask = (tokens, docs), (model.text if isinstance(model, PaperModel) else model).mask
        if self.repairs_texts and make_doc is not None:
            tokens, docs = repair_tokens(self.marker, tokens, docs, make_doc, mask)
        if isinstance(model, PaperModel):
            return self._paper_effects(model, tokens, docs)
        removal, prior, names = self.calibration.controls, np.array(self.prior), self.marker.names
        reading = self.read(tokens, docs)
        logits, shortcuts, weak = model.logits(reading.tokens), None, None
        factual, scale = logits, 1.0
        if removal.deletion and (removed := self.removed):
            shift = np.sum([v for k, v in self.offsets.items() if k in removed], 0)
            factual = logits + shift
            if self.rescaling and self.marker.repairs:
                factual, scale = rescaled(factual, self.rescaling), self.rescaling[0]
            if removal.deletion < 1:
                tokens, marks = self.marked(*given)
                shown = self.replacement(tokens, marks._replace(hidden=None), names)
                shortcuts = model.logits(shown.tokens) - factual
        if removal.weakening and self.marker.weakener is not None:
            weakened = self.marker.weakener(reading.tokens, self.model_ignores_order)
            texts, weak = np.unique(reading.tokens.owners[weakened]), np.full(logits.shape, np.nan)
            supported = reading.tokens.replace(weakened, model.mask).take(texts)
            weak[texts] = scale * (logits[texts] - model.logits(supported))
        return Effects(
            factual=factual + (0 if self.model_has_prior else prior),
            shortcuts=shortcuts,
            weak=weak,
            counterfactual=prior[None].repeat(len(logits), axis=0),
            mentions=views.count_per_text(reading.tokens, reading.counted),
            blank=views.is_blank(reading.tokens, reading.placed) if self.blank_gets_prior else None,
        )

    def _paper_effects(
        self, model: PaperModel, tokens: Tokens, docs: Sequence[Doc] | None
    ) -> Effects:
        """The paper replaces nothing. It takes away what is left when the whole text is masked.

        Shortcuts, which it has only if the user names them, are deleted first.
        """
        tokens, marks = views.marked_in_pieces(self.marker, tokens, docs, with_roles=True)
        tokens, marks = views.without_hidden(tokens, self._applied(marks))
        masked, which = views.fully_masked(tokens, model.text.mask)
        stereotypes = views.without_normal_words(tokens, marks, model.stereotype.mask)
        return paper_effects(
            model.text.logits(tokens),
            model.text.logits(masked)[which],
            model.stereotype.logits(stereotypes),
            self.alpha,
        )


@dataclass(repr=False)
class CorrectedModel(Adapter):
    """A model behind its corrector. It is a classifier like any other: texts in, scores out."""

    corrector: Corrector
    inner: Adapter | PaperModel
    make_doc: MakeDoc
    name: str = "corrected"

    def __post_init__(self) -> None:
        self.reader = self.inner.text if isinstance(self.inner, PaperModel) else self.inner
        self.task, self.mask, self.has_mask = self.corrector.task, self.reader.mask, True
        self.batch_texts = self.reader.batch_texts
        # A call to a model that is not ours may cost any time, or money.
        self.costly = self.reader.costly or not isinstance(self.reader, Branch)

    @property
    def vectors(self) -> WordVectors | None:
        return self.reader.vectors

    def as_input(self, record: Record) -> Record:
        return self.reader.as_input(record)

    def logits(self, tokens: Tokens, docs: Sequence[Doc] | None = None) -> np.ndarray:
        return self._logits(tokens, docs, self.make_doc)

    def _logits(
        self, tokens: Tokens, docs: Sequence[Doc] | None, make_doc: MakeDoc | None
    ) -> np.ndarray:
        effects = self.corrector.effects(self.inner, tokens, docs, make_doc)
        return self.corrector.calibration.logits(self.task, effects)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if not (
            len(texts)
            and self.corrector.repairs_texts
            and self.corrector.calibration.controls.deletion == 1
        ):
            return probabilities(self, tokenize(self.make_doc, texts))
        # Repairing first spares splitting each text twice.
        batches = self._repaired(texts).batches(self.batch_texts)
        return self.task.probabilities(
            np.concatenate([self._logits(b, None, None) for b in batches])
        )

    def _repaired(self, texts: Sequence[str]) -> Tokens:
        if self.corrector.repairs_texts:
            texts = repair_texts(self.corrector.marker, texts)
        return tokenize(self.make_doc, texts)

    def as_corrected(self, texts: Sequence[str]) -> list[str]:
        if isinstance(self.inner, PaperModel) or not texts:
            return list(texts)
        return self.corrector.read(self._repaired(texts)).tokens.texts()

    def weights(self) -> Any:
        inner, corrector = self.inner, self.corrector
        settings = vars(corrector) | {"marker": corrector.marker.to_dict()}
        if isinstance(inner, PaperModel):
            return settings, inner.text.weights(), inner.stereotype.weights()
        return settings, inner.weights()

    def __repr__(self) -> str:
        return f"<{self.reader.name}, corrected>"
