"""All that a report says, as values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..attribution.table import WordTable
from ..checks.assess import Assessment
from ..checks.verdict import Verdict, judge_correction
from ..correction.calibration import Calibration
from ..correction.removal import RemovalSearch
from ..correction.search import SigmaSearch, StrengthSearch
from ..shortcuts.findings import Shortcut
from .excerpts import Changes, Example
from .review import Review

# The names of the two models that a report on a correction is about.
BASELINE, DEBIASED = "baseline", "debiased"


class AttributionSettings(NamedTuple):
    """How the words' values were found. These are the detector's settings."""

    engine: str
    budget: int | None
    max_explained: int | None


@dataclass(frozen=True)
class Tuning:
    """A corrected model's calibration, and the searches that chose it, where they are known."""

    calibration: Calibration
    strength_search: StrengthSearch | None = None
    sigma_search: SigmaSearch | None = None
    sigma_was_given: bool = False
    # The baseline's macro-F1, with its threshold tuned in the same way.
    baseline_macro_f1: float | None = None
    removal_search: RemovalSearch | None = None


@dataclass(frozen=True, repr=False)
class Facts:
    """
    Attributes:
        methods: The method of each corrected model among the assessment's.
        tuning: That of the model named "debiased". An audit has none.
        warnings: What the user was told about the data while it was read.
        cached_answers: How many answers came from a cache, beside the `model_calls` that were made.
        labels_only: Whether the model gives labels, and no scores.
        examples: For each word that the page lists, some texts that hold it.
        changes: The predictions that the correction "fixed", and those that are "broken".
        review: The shortcuts and suspects of the model that is shown, for a reader to decide on.
    """

    title: str
    assessment: Assessment
    table: WordTable
    effort: AttributionSettings
    versions: Mapping[str, str]
    settings: Mapping[str, object] = field(default_factory=dict)
    methods: Mapping[str, str] = field(default_factory=dict)
    tuning: Tuning | None = None
    warnings: Sequence[str] = ()
    model_calls: int | None = None
    cached_answers: int = 0
    labels_only: bool = False
    examples: Mapping[str, list[Example]] = field(default_factory=dict)
    changes: Mapping[str, Changes] | None = None
    review: Review | None = None

    @property
    def judged(self) -> str:
        """The name of the audited model, or of the corrected one."""
        return DEBIASED if self.tuning else self.assessment.shown

    @property
    def biased(self) -> bool | None:
        """Of the audited model, or of the corrected one. None means that the data cannot tell."""
        return self.assessment.biased(self.judged)

    @property
    def leans_on_shortcuts(self) -> bool | None:
        """Of the same model. None means that there were no texts, or that they cannot tell."""
        return test.leans(self.judged) if (test := self.assessment.shortcuts) else None

    @property
    def shortcuts(self) -> list[Shortcut]:
        """Shortcuts, and then suspects. Of words, an audit has only those that flip a decision."""
        found = test.shortcuts if (test := self.assessment.shortcuts) else []
        return [s for s in found if s.flip or self.tuning or not s.spellings]

    @cached_property
    def correction(self) -> Verdict | None:
        return judge_correction(self.assessment, DEBIASED, self.table) if self.tuning else None

    def name_of(self, model: str) -> str:
        return self.methods.get(model, model)
