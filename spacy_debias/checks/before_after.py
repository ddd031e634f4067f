"""What a correction did to a model on labelled texts, with the uncertainty of each change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..task import Task
from .error_test import Comparison
from .group_metrics import MIN_TEXTS, rate
from .groups import ANY, Groups
from .label_rates import as_the_model_expects, standard_error, with_rates
from .metrics import GAPS, RESAMPLES, Where, resample
from .quality import weighted_macro_f1

SHOWN_LABELS = 3
# Standard errors in each half of a 95% interval.
DEVIATIONS = 1.96
NO_WORDS = np.zeros(0, "int64"), np.zeros(0, "int64")


class Change(NamedTuple):
    """A metric of an audit, from 0 to 1, and the 95% interval of `after - before`.

    `of` is the label or the group that it is about, if any. A gap is given by its size.
    """

    metric: str
    of: str
    before: float
    after: float
    low: float
    high: float


@dataclass(frozen=True)
class BeforeAfter:
    """`left_in` names what was not corrected, so that the loss would stay within `max_cost`."""

    texts: int
    cross_validated: bool
    rows: Sequence[Change]
    max_cost: float | None = None
    left_in: Sequence[str] = ()

    @property
    def macro_f1(self) -> Change:
        return self.rows[0]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"rows": [row._asdict() for row in self.rows]}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "rows": [Change(**row) for row in stored["rows"]]})


class Versions:
    """The logits of the same texts, before and after a correction."""

    def __init__(self, task: Task, truths: np.ndarray, before: np.ndarray, after: np.ndarray):
        self.task, self.truths, self.before = task, truths, before
        self.scores = task.probabilities(before), task.probabilities(after)
        self.decisions = list(map(task.decisions, self.scores))
        self.weights = resample(len(truths), RESAMPLES, np.random.default_rng(0))

    @property
    def likely_cost(self) -> float:
        """The loss of macro-F1 on these texts, plus one standard error."""
        was, now = self._macro_f1(self.weights)
        return float(was[0] - now[0] + np.nanstd(was - now))

    def changes(self, groups: Groups, focus: list[int]) -> list[Change]:
        comparison = Comparison(self.task, self.truths, groups, focus, NO_WORDS)
        errors = comparison.run(dict(zip(("before", "after"), self.scores)))
        was, now, moved = (
            errors.measured("before"),
            errors.measured("after"),
            errors.changed("after"),
        )
        others = [
            Change(key, _name(was[key].where), abs(was[key].value), abs(now[key].value), low, high)
            for key in ("auc", *GAPS)
            if key in moved and (low := moved[key].low) is not None
            if (high := moved[key].high) is not None
        ]
        ranking = [row for row in others if row.metric == "auc"]
        return [self._overall(), *ranking, *self._by_label(), *others[len(ranking) :]]

    def _macro_f1(self, weights: np.ndarray) -> list[np.ndarray]:
        return [weighted_macro_f1(self.truths, decided, weights) for decided in self.decisions]

    def _overall(self) -> Change:
        """The loss depends on the labels' rates, so its interval covers three likely sets."""
        mixes = (
            np.ones(len(self.truths)),
            with_rates(self.task, self.truths),
            as_the_model_expects(self.task, self.truths, self.before),
        )
        first, *_ = found = [
            _change("macro_f1", "", self._macro_f1(self.weights * mix), mix) for mix in mixes
        ]
        return first._replace(low=min(c.low for c in found), high=max(c.high for c in found))

    def _by_label(self) -> Iterator[Change]:
        """For the labels whose decisions changed most, against the noise in so many texts."""
        gold, known = self.truths > 0.5, ~np.isnan(self.truths)
        was, now = (decided & known for decided in self.decisions)
        moved = sum(
            abs((now & part).sum(axis=0) - (was & part).sum(axis=0)) for part in (gold, ~gold)
        )
        order = np.argsort(-moved / np.sqrt(gold.sum(axis=0) + MIN_TEXTS), kind="stable")
        for label in order[gold.sum(axis=0)[order] > 0][:SHOWN_LABELS].tolist():
            name, positive, flags = (
                self.task.labels[label],
                gold[:, label],
                (was[:, label], now[:, label]),
            )
            if all(flagged.any() for flagged in flags):
                precisions = [rate(positive, flagged, self.weights) for flagged in flags]
                yield _change("precision", name, precisions, 1.0 * (flags[0] | flags[1]))
            recalls = [rate(flagged, positive, self.weights) for flagged in flags]
            yield _change("recall", name, recalls, 1.0 * positive)


def _change(metric: str, of: str, resampled: Sequence[np.ndarray], weights: np.ndarray) -> Change:
    was, now = resampled
    change, margin = now[0] - was[0], DEVIATIONS * standard_error(now - was, weights)
    ends = np.clip([change - margin, change + margin], -was[0], 1 - was[0]).tolist()
    return Change(metric, of, float(was[0]), float(now[0]), *ends)


def _name(where: Where | None) -> str:
    """A gap is between all mentions and the other texts, unless too few texts have none."""
    return "" if where is None or where.group == ANY else where.group.name
