"""Sets a corrected model's strength, removal and threshold, with no training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from spacy.tokens import Doc

from ..correction.calibration import check_strength
from ..data.docs import as_examples
from ..data.splits import match_label
from ..errors import DebiasError
from ..pipeline.debiased import DebiasedTextcat
from ..pipeline.tuning import calibrate


@dataclass(frozen=True)
class Wishes:
    """The arguments of `tune`. With none, everything is chosen again."""

    strength: float | None
    threshold: float | Mapping[str, float] | None
    max_false_positive_rate: float | None
    min_recall: float | None
    positive_label: str | None
    removal: float | None = None

    def __post_init__(self) -> None:
        check_strength(self.strength)
        check_strength(self.removal, "removal")
        if self.has_goal and self.threshold is not None:
            raise DebiasError("A goal sets the threshold. Give `threshold` or a goal, not both.")

    @property
    def has_goal(self) -> bool:
        return self.max_false_positive_rate is not None or self.min_recall is not None


def tune_component(pipe: DebiasedTextcat, docs: Sequence[Doc], wishes: Wishes) -> None:
    """`docs` have gold `cats`. There may be none."""
    strength, threshold, levels = wishes.strength, wishes.threshold, pipe.calibration.levels
    if (positive := match_label(pipe.task, wishes.positive_label)) is not None:
        pipe.positive_label = positive
    removal = wishes.removal
    is_open = strength is None and threshold is None and removal is None
    searches = wishes.has_goal or is_open
    if docs and (searches or strength is not None or removal is not None):
        keeps_strength = strength is None and not is_open and levels
        calibrate(
            pipe,
            as_examples(docs),
            strength=pipe.strength if keeps_strength else strength,
            max_false_positive_rate=wishes.max_false_positive_rate,
            min_recall=wishes.min_recall,
            removal=pipe.removal if removal is None and not is_open else removal,
        )
    elif searches or (strength and not levels):
        raise DebiasError(
            "This takes labelled texts that the model was not trained on. Give a file of them."
        )
    elif strength is not None:
        pipe.strength = strength
    if removal is not None:
        pipe.removal = removal
    if threshold is not None:
        pipe.threshold = threshold
