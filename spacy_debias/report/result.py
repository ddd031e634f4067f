"""The result of an audit, a fit or an evaluation."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import cached_property

from ..checks.gate import Threshold, failures
from ..errors import DebiasError
from .as_json import Json, as_json
from .coverage import failure_sentence
from .facts import Facts
from .junit import as_junit
from .markdown import as_markdown
from .outcomes import Gate
from .page import render_report
from .templating import render
from .terminal import as_text
from .verdict import write_verdict
from .versions import regression_sentences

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
