"""Runs every check, and puts their findings together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from .base import AuditInput, Finding, Findings, SimpleFindings, joint_verdict
from .error_rates import ErrorRates
from .error_test import compare_error_rates
from .metrics import METRICS, Measured
from .own_texts import OwnEffect, effects_of_gaps, effects_of_mentions
from .shortcut_test import ShortcutTest, try_without_shortcuts
from .swap_test import SwapTest, swap_groups
from .waivers import Waivers

# In the order in which they may spend a budget of calls. One that does not apply gives None.
CHECKS: list[Callable[[AuditInput], Findings | None]] = [
    compare_error_rates,
    try_without_shortcuts,
    swap_groups,
]

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Assessment:
    """`models` are names. Changes are from the first. `unchecked` are those of the `AuditInput`.

    `own_effects` are those of the model that is `shown`, by a category's name or a gap's metric.
    """

    models: tuple[str, ...]
    texts: int
    labels: tuple[str, ...]
    positive_labels: tuple[str, ...]
    findings: tuple[Findings, ...]
    compares_versions: bool = False
    unchecked: Sequence[str] = ()
    waivers: Waivers = field(default_factory=Waivers)
    own_effects: Mapping[str, OwnEffect] = field(default_factory=dict)

    @property
    def shown(self) -> str:
        """The model whose faults the report shows: an audited one, a baseline, or a new version."""
        return self.models[-1 if self.compares_versions else 0]

    def find(self, kind: type[Kind]) -> Kind | None:
        return next((result for result in self.findings if isinstance(result, kind)), None)

    @property
    def errors(self) -> ErrorRates | None:
        return self.find(ErrorRates)

    @property
    def shortcuts(self) -> ShortcutTest | None:
        return self.find(ShortcutTest)

    @property
    def swaps(self) -> SwapTest:
        return next(result for result in self.findings if isinstance(result, SwapTest))

    def simple(self, model: str) -> dict[str, Finding]:
        """The model's result in each check that gave `SimpleFindings`, by the check's name."""
        results = (result for result in self.findings if isinstance(result, SimpleFindings))
        return {result.check: result.models[model] for result in results}

    def biased(self, model: str) -> bool | None:
        verdicts = {result.biased(model) for result in self.findings if result.tested_anything}
        return joint_verdict(verdicts | {None for _ in self.unchecked})

    @property
    def partial_metrics(self) -> set[str]:
        """Those whose value leaves out a check or a group that was asked for."""
        return {*self.swaps.partial_metrics, *(self.errors.partial_metrics if self.errors else ())}

    def measured(self, model: str) -> Measured:
        return {k: v for result in self.findings for k, v in result.measured(model).items()}

    def changed(self, model: str) -> Measured:
        return {k: v for result in self.findings for k, v in result.changed(model).items()}

    def direction(self, model: str, metric: str) -> int:
        """1 if the metric clearly improved, -1 if it clearly got worse, and otherwise 0."""
        change = self.changed(model).get(metric)
        return METRICS[metric].better * change.clear_sign if change else 0


def assess(inputs: AuditInput) -> Assessment:
    labels = inputs.task.labels
    findings = [found for check in CHECKS if (found := check(inputs)) is not None]
    positive = tuple(labels[label] for label in inputs.tested_labels)
    about = tuple(inputs.models), len(inputs.docs), labels, positive
    assessment = Assessment(
        *about, tuple(findings), inputs.compares_versions, inputs.unchecked, inputs.waivers
    )
    effects = effects_of_mentions(inputs, assessment.swaps) | effects_of_gaps(
        inputs, assessment.errors
    )
    return replace(assessment, own_effects=effects)
