"""How often the audit calls a fair model biased, and how large a gap it finds nine times in ten."""

from functools import partial

import typer

from .audit_worlds import BIASED, FAIR, verdicts
from .store import Store

STORE = Store("audit_errors")
FAIR_RUNS, BIASED_RUNS, POWER = 200, 100, 0.9


def _measure(name: str) -> dict[str, float | None]:
    if name in FAIR:
        found = verdicts(FAIR[name], range(FAIR_RUNS))
        return {"biased": found.count(True) / FAIR_RUNS, "passed": found.count(False) / FAIR_RUNS}
    make, gaps = BIASED[name]
    for gap in gaps:
        if (share := verdicts(make(gap), range(BIASED_RUNS)).count(True) / BIASED_RUNS) >= POWER:
            return {"gap": gap, "found": share}
    return {"gap": None, "found": share}


def main(only: str = "", again: bool = False) -> None:
    STORE.fill(((name, partial(_measure, name)) for name in (*FAIR, *BIASED)), only, again)


if __name__ == "__main__":
    typer.run(main)
