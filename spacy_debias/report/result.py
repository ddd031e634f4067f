"""The results of an audit, a fit, an evaluation and a search for shortcuts."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import TYPE_CHECKING

from ..checks.gate import Threshold, failures
from ..errors import DebiasError
from ..shortcuts.findings import Scores, Shortcut, ShortcutList
from .as_json import Json, as_json
from .coverage import failure_sentence
from .facts import Facts
from .junit import as_junit
from .markdown import as_markdown
from .outcomes import Gate
from .page import render_report, render_shortcuts
from .review import Review
from .templating import render
from .terminal import as_text
from .verdict import harms_of, write_verdict
from .versions import regression_sentences

if TYPE_CHECKING:
    from pandas import DataFrame

Limits = Mapping[str, float] | None


def _thresholds(minimums: Limits, maximums: Limits) -> list[Threshold]:
    return [
        Threshold.parse(f"{metric}={limit}", is_minimum)
        for given, is_minimum in ((minimums, True), (maximums, False))
        for metric, limit in (given or {}).items()
    ]


class Report(Facts):
    """`print` gives a summary, and a notebook shows the whole page."""

    @property
    def verdict(self) -> list[str]:
        """Sentences, the headline first."""
        return write_verdict(self)

    @cached_property
    def metrics(self) -> Json:
        return as_json(self)

    def to_dict(self) -> Json:
        """What metrics.json holds."""
        return deepcopy(self.metrics)

    def to_html(self) -> str:
        """One page that needs no other file. It quotes the texts."""
        return render_report(self)

    def to_frame(self) -> "DataFrame":
        """A row for each finding, the worst first. `decisions` are those changed in your texts."""
        from pandas import DataFrame

        columns = ["check", "severity", "decisions", "size", "gap", "sentence"]
        return DataFrame([harm._asdict() for harm in harms_of(self)], columns=columns)

    def to_markdown(self, minimums: Limits = None, maximums: Limits = None) -> str:
        """A short summary, for a pull request or a model card."""
        return as_markdown(self, Gate(_thresholds(minimums, maximums)))

    def to_junit(self, minimums: Limits = None, maximums: Limits = None) -> str:
        """JUnit XML, with a test for each check and limit."""
        return as_junit(self, Gate(_thresholds(minimums, maximums)))

    def failures(self, minimums: Limits = None, maximums: Limits = None) -> list[str]:
        """A sentence for each limit that is broken, or whose metric could not be measured."""
        return self.failures_of(_thresholds(minimums, maximums))

    def failures_of(self, thresholds: Iterable[Threshold]) -> list[str]:
        broken = failures(self.assessment, self.judged, thresholds)
        return [failure_sentence(failure, self.assessment) for failure in broken]

    def regressions(
        self, tolerance: float = 0.0, accuracy_tolerance: float | None = None
    ) -> list[str]:
        """A sentence for each way in which the model is worse than its `baseline`, or may be.

        A change of up to `tolerance`, from 0 to 1, is let through. `accuracy_tolerance` takes its
        place for macro-F1 and AUC.
        """
        if not self.assessment.compares_versions:
            raise DebiasError("There is nothing to compare with. Give `audit` a `baseline`.")
        gate = Gate(tolerance=tolerance, accuracy_tolerance=accuracy_tolerance)
        return regression_sentences(self.assessment, gate.tolerance, gate.accuracy_tolerance)

    def _repr_html_(self) -> str:
        return render("notebook.html", page=self.to_html())

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        return f"Report(biased={self.biased}, {self.verdict[0]!r})"


class ShortcutReport(ShortcutList):
    """What `find_shortcuts` returns: a list that a notebook draws. It may have a `review`."""

    def __init__(
        self,
        shortcuts: Iterable[Shortcut] = (),
        reason: str = "",
        checked: Iterable[str] = (),
        scores: Scores | None = None,
        title: str = "the data",
        labels: Sequence[str] = (),
        review: Review | None = None,
    ) -> None:
        super().__init__(shortcuts, reason, checked, scores)
        self.title, self.labels, self.review = title, labels, review

    def to_html(self) -> str:
        """One page that needs no other file. It quotes the texts."""
        return render_shortcuts(self, self.title, self.labels, self.review)

    def to_frame(self) -> "DataFrame":
        """A row for each finding. `stripped` and `pasted` are shares of the decisions."""
        from pandas import DataFrame

        columns = "text kind label sure count share support lean reason detail example".split()
        frame = DataFrame([[getattr(s, key) for key in columns] for s in self], columns=columns)
        for key in ("stripped", "pasted"):
            effects = (getattr(shortcut, key) for shortcut in self)
            frame[key] = [e.changed / e.tried if e else float("nan") for e in effects]
        return frame

    def _repr_html_(self) -> str:
        return render("notebook.html", page=self.to_html())
