"""The result of an audit, a fit or an evaluation."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import cached_property

from ..evaluation.gate import Threshold, failures
from .as_json import Json, as_json
from .facts import Facts
from .findings import failure_sentence
from .page import render_report
from .templating import render
from .terminal import as_text
from .verdict import write_verdict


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

    def failures(
        self,
        minimums: Mapping[str, float] | None = None,
        maximums: Mapping[str, float] | None = None,
    ) -> list[str]:
        """A sentence for each limit that is broken, or whose metric could not be measured."""
        return self.failures_of(
            Threshold.parse(f"{metric}={limit}", is_minimum)
            for given, is_minimum in ((minimums, True), (maximums, False))
            for metric, limit in (given or {}).items()
        )

    def failures_of(self, thresholds: Iterable[Threshold]) -> list[str]:
        broken = failures(self.assessment.measured(self.judged), thresholds)
        return list(map(failure_sentence, broken))

    def _repr_html_(self) -> str:
        return render("notebook.html", page=self.to_html())

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        return f"Report(biased={self.biased}, {self.verdict[0]!r})"
