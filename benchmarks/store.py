"""Stored results. Each row names what produced it, and one that anything could move is stale."""

import ast
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
PACKAGE, CACHE = HERE.parent / "spacy_debias", HERE / "cache"
# These parts of the package only take arguments, write files or open old ones.
IDLE = ("about.py", "NOTICE", "cli", "compat", "runs", "writing", "templates", "__pycache__")
# This words a report's verdict. The benchmarks read its figures, and never its sentences.
WORDING = "report/verdict.py"
# These choose what is run, and show it.
IDLE_BENCHMARKS = ("plan", "store", "markdown")
LIBRARIES = ("spacy", "thinc", "torch", "transformers", "scikit-learn", "numpy")
Row = dict[str, Any]


def _meaning(path: Path) -> bytes:
    """A file's content. Comments, docstrings and layout are no part of a module's."""
    if path.suffix != ".py":
        return path.read_bytes()
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :] or [ast.Pass()]
    return str(_nodes(tree)).encode()


def _nodes(tree: Any) -> Any:
    """`ast.dump` and `ast.unparse` differ between Python's releases, mostly in empty parts."""
    if isinstance(tree, list):
        return [_nodes(node) for node in tree]
    if isinstance(tree, ast.JoinedStr):
        return [_nodes(node) for node in tree.values if getattr(node, "value", None) != ""]
    if not isinstance(tree, ast.AST):
        return tree
    fields = {name: _nodes(own) for name, own in ast.iter_fields(tree) if own not in (None, [])}
    return type(tree).__name__, fields


def _with_imports(module: str) -> Iterator[Path]:
    yield (path := HERE / f"{module}.py")
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            for name in [node.module] if node.module else [own.name for own in node.names]:
                yield from () if name in IDLE_BENCHMARKS else _with_imports(name)


@cache
def fingerprint(module: str, *data: str) -> str:
    """Of the package, this benchmark with those it imports, and its `data` files."""
    files = {p for p in PACKAGE.rglob("*") if not set(p.relative_to(PACKAGE).parts) & set(IDLE)}
    files.discard(PACKAGE / WORDING)
    digest = hashlib.sha256()
    for path in sorted({*files, *_with_imports(module), *(HERE / name for name in data)}):
        if path.is_file():
            digest.update(path.name.encode() + _meaning(path))
    return digest.hexdigest()[:12]


class Store:
    """The rows of one benchmark, each under the name of its run. Processes can share it.

    A row that names a `gpu` came from another machine, so only its code has to be today's.
    """

    def __init__(self, name: str, *data: str, module: str = "") -> None:
        self.path = HERE / "results" / f"{name}.jsonl"
        self.made_by = fingerprint(module or name, *data)
        self.libraries = " ".join(version(name).partition("+")[0] for name in LIBRARIES)

    def rows(self) -> dict[str, Row]:
        """The fresh ones. Of two for one run, the later."""
        rows = map(
            json.loads, self.path.read_text("utf8").splitlines() if self.path.exists() else ()
        )
        return {row["run"]: row for row in rows if self._is_fresh(row)}

    def _is_fresh(self, row: Row) -> bool:
        same_code = row["made_by"] == self.made_by
        return same_code and ("gpu" in row or row["libraries"] == self.libraries)

    def add(self, run: str, row: Row) -> None:
        line = json.dumps({"run": run, "made_by": self.made_by, "libraries": self.libraries, **row})
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("a", encoding="utf8") as file:
            file.write(line + "\n")
        print(line[:300], flush=True)

    def fill(self, runs: Iterable[tuple[str, Callable[[], Row]]], only: str, again: bool) -> None:
        """Make the runs that are not stored. `only` has beginnings of their names, as a,b."""
        for run, measure in runs:
            if run.startswith(tuple(only.split(","))) and (again or run not in self.rows()):
                self.add(run, measure())

    def drop_stale(self) -> None:
        if self.path.exists():
            lines = [json.dumps(row) + "\n" for _, row in sorted(self.rows().items())]
            self.path.write_text("".join(lines), "utf8")
