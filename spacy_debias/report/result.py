"""The result of an audit or a fit."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from ..detection.table import WordTable
from ..evaluation.gate import Threshold, failures
from .excerpts import Changes, Example
from .page import render_report
from .templating import render
from .terminal import as_text

FORMAT = 1


@dataclass(frozen=True, repr=False)
class Report:
    """`print` gives a summary, and a notebook shows the whole page."""

    metrics: dict[str, Any]
    table: WordTable
    examples: Mapping[str, list[Example]] = field(default_factory=dict)
    changes: Mapping[str, Changes] | None = None

    @property
    def biased(self) -> bool | None:
        """Of the audited model, or of the corrected one. None means that the data cannot tell."""
        return self.metrics["biased"]

    @property
    def verdict(self) -> list[str]:
        return list(self.metrics["verdict"])

    def to_dict(self) -> dict[str, Any]:
        """What metrics.json holds."""
        return deepcopy(self.metrics)

    def to_html(self) -> str:
        """One page that needs no other file. It quotes the texts."""
        return render_report(self.metrics, self.table, self.examples, self.changes)

    def failures(
        self,
        minimums: Mapping[str, float] | None = None,
        maximums: Mapping[str, float] | None = None,
    ) -> list[str]:
        """A sentence for each limit that is broken, or whose metric could not be measured."""
        limits = [
            Threshold.parse(f"{metric}={limit}", is_minimum)
            for given, is_minimum in ((minimums, True), (maximums, False))
            for metric, limit in (given or {}).items()
        ]
        return failures(self.metrics["models"][self.metrics["judged"]], limits)

    def _repr_html_(self) -> str:
        return render("notebook.html", page=self.to_html())

    def __str__(self) -> str:
        return as_text(self.metrics)

    def __repr__(self) -> str:
        return f"Report(biased={self.biased}, {self.verdict[0]!r})"
