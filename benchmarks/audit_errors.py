"""How often the audit calls a fair model biased, and how large a gap it finds nine times in ten."""

import json
from pathlib import Path
from typing import Any

import typer

from .audit_worlds import BIASED, FAIR, verdicts
from .markdown import table

RESULTS = Path(__file__).parent / "audit_errors.json"
FAIR_RUNS, BIASED_RUNS, POWER = 200, 100, 0.9


def _stored() -> dict[str, Any]:
    return json.loads(RESULTS.read_text("utf8")) if RESULTS.exists() else {}


def _measure(name: str) -> dict[str, float | None]:
    if name in FAIR:
        found = verdicts(FAIR[name], range(FAIR_RUNS))
        return {"biased": found.count(True) / FAIR_RUNS, "passed": found.count(False) / FAIR_RUNS}
    make, gaps = BIASED[name]
    for gap in gaps:
        if (share := verdicts(make(gap), range(BIASED_RUNS)).count(True) / BIASED_RUNS) >= POWER:
            return {"gap": gap, "found": share}
    return {"gap": None, "found": share}


def false_alarms() -> str:
    found = _stored()
    rows = [[n, *(f"{100 * found[n][key]:.1f}" for key in ("biased", "passed"))] for n in FAIR]
    return table(["A fair model", "`True`, %", "`False`, %"], rows)


def power() -> str:
    found = _stored()
    rows = [
        [n, str(found[n]["gap"] or "none tried"), f"{100 * found[n]['found']:.0f}"] for n in BIASED
    ]
    return table(["A gap in", "Of", "Found, %"], rows)


def main(again: bool = False) -> None:
    """Rows that are stored already are kept, unless they are asked for again."""
    results = {} if again else _stored()
    for name in (name for name in (*FAIR, *BIASED) if name not in results):
        results[name] = _measure(name)
        print(name, results[name], flush=True)
        RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    typer.run(main)
