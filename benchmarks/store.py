"""Stored results. Each row records the commit, versions, processor and seed that produced it."""

import json
import platform
import re
import subprocess
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
CACHE = HERE / "cache"
LIBRARIES = ("spacy", "thinc", "torch", "transformers", "scikit-learn", "numpy")
Row = dict[str, Any]


@cache
def commit() -> str:
    """The latest one that changed the package. It ends in + if the package has changed since."""

    def git(*arguments: str) -> str:
        command = ["git", *arguments, "--", "spacy_debias"]
        return subprocess.run(
            command, cwd=HERE.parent, text=True, capture_output=True
        ).stdout.strip()

    return (git("log", "-1", "--format=%h") or "unknown") + "+" * bool(git("status", "--porcelain"))


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor()


class Store:
    """The rows of one benchmark, each under the name of its run. Processes can share it."""

    def __init__(self, name: str) -> None:
        self.path = HERE / "results" / f"{name}.jsonl"

    def rows(self) -> dict[str, Row]:
        """Of two for one run, the later."""
        lines = self.path.read_text("utf8").splitlines() if self.path.exists() else ()
        return {row["run"]: row for row in map(json.loads, lines)}

    def add(self, run: str, row: Row, seed: int = 0) -> None:
        versions = {name: version(name).partition("+")[0] for name in LIBRARIES}
        origin = {"commit": commit(), "versions": versions, "processor": processor(), "seed": seed}
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("a", encoding="utf8") as file:
            file.write(json.dumps({"run": run, **origin, **row}) + "\n")
        print(run, json.dumps(row)[:300], flush=True)

    def fill(self, runs: Iterable[tuple[str, Callable[[], Row]]], only: str, again: bool) -> None:
        """Make the runs that are not stored. `only` has beginnings of their names, as a,b."""
        for run, measure in runs:
            if run.startswith(tuple(only.split(","))) and (again or run not in self.rows()):
                self.add(run, measure())

    def drop_replaced(self) -> None:
        if self.path.exists():
            lines = [json.dumps(row) + "\n" for _, row in sorted(self.rows().items())]
            self.path.write_text("".join(lines), "utf8")

    def measured_at(self) -> str:
        """The line under a table of these rows."""
        commits = sorted({row["commit"] for row in self.rows().values()})
        return f"Measured at commit{'s' * (len(commits) > 1)} {', '.join(commits)}.\n"
