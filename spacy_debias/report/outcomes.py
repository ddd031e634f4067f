"""An audit as a list of checks that each passed or did not, for CI."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ..checks.gate import Threshold, failures
from ..checks.waivers import ERROR_RATES, SHORTCUTS
from ..correction.calibration import check_strength
from .coverage import failure_sentence
from .facts import Facts
from .shortcuts import doubt_sentences, why_unchecked
from .verdict import harms_of
from .versions import regression_sentences

BIAS, LIMITS = "bias", "limits"
BY_CONSTRUCTION = "It passes by construction: the model read the same text for each word tested."


class CheckState(Enum):
    PASSED = "passed"
    FAILED = "failed"
    UNCLEAR = "not checked"
    WAIVED = "waived"


STATES = {False: CheckState.PASSED, True: CheckState.FAILED, None: CheckState.UNCLEAR}


class CheckOutcome(NamedTuple):
    """One that is `gated` fails the audit unless it passed."""

    kind: str
    name: str
    state: CheckState
    message: str
    gated: bool


@dataclass(frozen=True)
class Gate:
    """What fails an audit. `tolerance` is the largest change for the worse that is let through.

    `accuracy_tolerance`, if it is set, takes its place for macro-F1 and AUC.
    """

    thresholds: Sequence[Threshold] = ()
    on_bias: bool = False
    on_worse: bool = False
    tolerance: float = 0.0
    accuracy_tolerance: float | None = None

    def __post_init__(self) -> None:
        check_strength(self.tolerance, "tolerance")
        check_strength(self.accuracy_tolerance, "accuracy_tolerance")

    @property
    def is_set(self) -> bool:
        return bool(self.thresholds or self.on_bias or self.on_worse)


def outcomes(facts: Facts, gate: Gate) -> Iterator[CheckOutcome]:
    found, model = facts.assessment, facts.judged
    said: dict[str, str] = {}
    for harm in harms_of(facts, public=True):
        said[harm.check] = f"{said.get(harm.check, '')} {harm.sentence}".strip()
    verdicts = dict.fromkeys([*found.swaps.untested, *found.swaps.wordless]) | {
        row.category: row.biased for row in found.swaps.models[model].categories
    }
    if found.errors and found.errors.tested_anything:
        verdicts[ERROR_RATES] = found.errors.biased(model)
    verdicts |= {check: finding.biased for check, finding in found.simple(model).items()}
    hidden = {row.category for row in found.swaps.models[model].categories if row.by_construction}
    for check, biased in (verdicts or {"swaps": None}).items():
        message = said.get(check, BY_CONSTRUCTION * (check in hidden))
        yield CheckOutcome(BIAS, check, STATES[biased], message, gate.on_bias)
    for name in found.waivers.subjects:
        yield CheckOutcome(BIAS, name, CheckState.WAIVED, "It is the task's subject.", False)
    for name in found.waivers.checks:
        yield CheckOutcome(BIAS, name, CheckState.WAIVED, "It was waived.", False)
    if found.unchecked:
        yield CheckOutcome(
            BIAS, "coverage", CheckState.UNCLEAR, " ".join(found.unchecked), gate.on_bias
        )
    if found.shortcuts:
        doubts = doubt_sentences(why_unchecked(found.shortcuts, model), [])
        message = said.get(SHORTCUTS, " ".join(doubts))
        yield CheckOutcome(SHORTCUTS, SHORTCUTS, STATES[facts.leans_on_shortcuts], message, False)
    for threshold in gate.thresholds:
        broken = [failure_sentence(one, found) for one in failures(found, model, [threshold])]
        side = "least" if threshold.is_minimum else "most"
        name = f"{threshold.metric} at {side} {threshold.limit:g}"
        yield CheckOutcome(LIMITS, name, STATES[bool(broken)], " ".join(broken), True)
    if found.compares_versions:
        worse = regression_sentences(found, gate.tolerance, gate.accuracy_tolerance)
        state = STATES[bool(worse)]
        yield CheckOutcome(LIMITS, "no worse than before", state, " ".join(worse), gate.on_worse)
