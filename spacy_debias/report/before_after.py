"""The table with which `correct` ends."""

from ..checks.before_after import BeforeAfter, Change
from ..plain_text import quotation
from .names import DISPLAYS

NAME_CHARACTERS = 40


class Summary(BeforeAfter):
    """What `correct` did to the model. `print` gives the table, and `to_dict` its figures."""

    def __str__(self) -> str:
        cells = [["", "Before", "After", "Change", "95% interval"], *map(_cells, self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells)]
        table = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
            for name, *figures in cells
        ]
        method = ", with the settings chosen by cross-validation" * self.cross_validated
        title = f"The model before and after correction, on {self.texts:,} labelled texts{method}:"
        return "\n".join([title, *table, *self._limit()])

    __repr__ = __str__

    def _limit(self) -> list[str]:
        if self.max_cost is None:
            return []
        within = f"within `max_cost` ({100 * self.max_cost:g} points of macro-F1)"
        if not self.left_in:
            return [f"The whole correction is {within}."]
        return [f"To stay {within}, this was left in: {'; '.join(self.left_in)}."]


def _cells(row: Change) -> list[str]:
    shown = DISPLAYS[row.metric]
    return [
        shown.title + (f", {quotation(row.of, NAME_CHARACTERS)}" if row.of else ""),
        shown.show(row.before),
        shown.show(row.after),
        shown.show(row.after - row.before, "+"),
        f"{shown.show(row.low, '+')} to {shown.show(row.high, '+')}",
    ]
