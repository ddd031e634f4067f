"""SHAP values for a corrected model's score. The tokens that it corrects have none of their own."""

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter
from ..attribution.explainer import Explainer
from ..correction.corrector import CorrectedModel
from ..models.tokens import Tokens
from ..shortcuts.findings import CATEGORY
from .annotations import describe_values
from .extensions import annotate_after


class _WithFixedTokens(Adapter):
    """Scores versions of a text's `free` tokens, with the others put back as they are.

    Half a masked shortcut would no longer be removed, and so would seem to count.
    """

    def __init__(self, model: CorrectedModel, text: Tokens, free: np.ndarray) -> None:
        self.inner, self.text, self.free = model, text, free
        self.task, self.name, self.mask, self.has_mask = model.task, model.name, model.mask, True
        self.costly, self.batch_texts = model.costly, model.batch_texts

    def logits(self, tokens: Tokens) -> np.ndarray:
        whole = self.text.take(np.zeros(len(tokens), "int64"))
        whole.array[np.tile(self.free, len(tokens))] = tokens.array
        return self.inner.logits(whole)


def write_values_after(doc: Doc, model: CorrectedModel, budget: int | None) -> None:
    """What the neutral words add is a part of the base value."""
    deletes = model.corrector.calibration.controls.deletion == 1
    free = np.array(
        [
            token._.stereotype_role != "stereotype"
            or (token._.stereotype_category == CATEGORY and not deletes)
            for token in doc
        ],
        bool,
    )
    text = Tokens.of([doc])
    explainer = Explainer(_WithFixedTokens(model, text, free), "sampling", budget)
    (attribution,) = explainer(Tokens(text.vocab, text.array[free], np.array([free.sum()])))
    if not free.any():
        (value,) = model.logits(text)
        attribution = attribution._replace(base=value, value=value)
    columns, summary = describe_values(attribution, explainer)
    for field, column in columns.items():
        values = iter(column)
        columns[field] = [next(values) if is_free else 0.0 for is_free in free]
    annotate_after(doc, columns, summary)
