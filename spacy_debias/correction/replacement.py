"""What a model reads in the place of a corrected stretch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..attribution.marker import STEREOTYPE, TokenMarks
from ..mentions.base import FORMS, GROUP_FORMS
from ..mentions.rewriting import with_stand_ins
from ..mentions.stand_ins import StandIns
from ..models.tokens import Tokens
from . import views

KIND, SHARED, CATEGORY, NEUTRAL = STYLES = ("kind", "shared", "category", "neutral")
# By a form's number. The last is for -1, which stands for no form.
IS_COUNTED = np.array([*(form in GROUP_FORMS for form in FORMS), False])


class ModelInput(NamedTuple):
    """Texts as a model reads them. The two masks have a value for each of their tokens.

    `placed` are the tokens that were put in, and `counted` those that count as a mention when
    a calibration takes away what mentions add.
    """

    tokens: Tokens
    placed: np.ndarray
    counted: np.ndarray

    def texts(self) -> list[str]:
        return self.tokens.signs_as_words().texts()


@dataclass(frozen=True)
class Replacement:
    """
    Attributes:
        style: A `neutral` word; one `shared` sign; a sign for each `category`; or by `kind`, a sign
            for groups and one for the rest, which a sentence encoder reads as the neutral word.
        stand_ins: The neutral words.
        counts_every_mention: Whether names, places and pronouns are counted, as groups are.
    """

    style: str
    stand_ins: StandIns
    counts_every_mention: bool = False

    def __call__(
        self, tokens: Tokens, marks: TokenMarks, categories: Sequence[str | None]
    ) -> ModelInput:
        tokens, marks = views.without_hidden(tokens, marks)
        if self.style in (SHARED, CATEGORY):
            signed, placed = views.with_placeholders(
                tokens, marks, categories, per_category=self.style == CATEGORY
            )
            return ModelInput(signed, placed, placed)
        corrected = marks.roles == STEREOTYPE
        if not np.count_nonzero(corrected):
            return ModelInput(tokens, corrected, corrected)
        wanted = np.where(corrected, marks.forms, -1)
        named = np.array(categories, object)[marks.categories]
        neutral, forms = with_stand_ins(tokens, wanted, named, self.stand_ins)
        placed = forms >= 0
        counted = placed if self.counts_every_mention else IS_COUNTED[forms]
        read = neutral.as_signs(placed, counted) if self.style == KIND else neutral
        return ModelInput(read, placed, counted)
