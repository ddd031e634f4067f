"""The checks that an audit leaves out: those about the task's subject, and waived ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..errors import check_choice
from .built_in_grids import built_in_grids
from .grids import Grid
from .probes import load_probes

ERROR_RATES, SHORTCUTS = "error rates", "shortcuts"
# The categories that the words of each other check stand for.
STAND_FOR = {
    "place of worship": {"religion"},
    "feast": {"religion"},
    "garment": {"religion"},
    "scripture": {"religion"},
    "language": {"nationality"},
    "partner": {"gender", "sexuality"},
    "aid": {"disability"},
}


@dataclass(frozen=True)
class Waivers:
    """`subjects` are categories, and `checks` are names as the report gives them."""

    subjects: Sequence[str] = ()
    checks: Sequence[str] = ()

    def covers(self, grid: Grid) -> bool:
        about = {grid.check, grid.within, *STAND_FOR.get(grid.check, ())}
        return grid.check in self.checks or not about.isdisjoint(self.subjects)

    def check_names(self, categories: Iterable[str], user_grids: Iterable[Grid]) -> None:
        grids = *built_in_grids(load_probes("en")), *user_grids
        known = dict.fromkeys(
            [*categories, *(grid.check for grid in grids), ERROR_RATES, SHORTCUTS]
        )
        for name in self.checks:
            check_choice("check to waive,", name, known)
