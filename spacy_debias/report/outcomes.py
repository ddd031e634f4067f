"""An audit as a list of checks that each passed or did not, for CI."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ..checks.gate import Threshold, failures
from ..errors import DebiasError
from .coverage import failure_sentence
from .facts import Facts
from .findings import ERROR_RATES, SHORTCUTS
from .shortcuts import doubt_sentences, why_unchecked
from .verdict import harms_of
from .versions import regression_sentences

BIAS, LIMITS = "bias", "limits"
BY_CONSTRUCTION = "It passes by construction, since the correction hides these words."


class CheckState(Enum):
    PASSED = "passed"
    FAILED = "failed"
    UNCLEAR = "not checked"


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
    """What fails an audit. `tolerance` is the largest change for the worse that is let through."""

    thresholds: Sequence[Threshold] = ()
    on_bias: bool = False
    on_worse: bool = False
    tolerance: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance <= 1:
            raise DebiasError(f"`tolerance` is {self.tolerance}. Give a number from 0 to 1.")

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
    verdicts |= {ERROR_RATES: found.errors.biased(model)} if found.errors else {}
    verdicts |= {check: finding.biased for check, finding in found.simple(model).items()}
    hidden = {row.category for row in found.swaps.models[model].categories if row.by_construction}
    for check, biased in (verdicts or {"swaps": None}).items():
        message = said.get(check, BY_CONSTRUCTION * (check in hidden))
        yield CheckOutcome(BIAS, check, STATES[biased], message, gate.on_bias)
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
        worse = regression_sentences(found, gate.tolerance)
        state = STATES[bool(worse)]
        yield CheckOutcome(LIMITS, "no worse than before", state, " ".join(worse), gate.on_worse)
