import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions, requires
from importlib.util import resolve_name
from sys import stdlib_module_names

import pytest

from tests.helpers import ROOT

PACKAGE = ROOT / "spacy_debias"
LAYERS = """about errors extras plain_text privacy rates sampling progress task user_code data
storage models workers adapters mentions shortcuts attribution checks correction report pipeline
jobs cli __main__""".split()
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in [*PACKAGE.rglob("*.py"), *(ROOT / "benchmarks").glob("*.py")]
    if path != PACKAGE / "__init__.py"
}


def imports(module, source):
    """Absolute and relative ones, at any depth in the file, unless only annotations need them."""
    source = re.sub(r"if TYPE_CHECKING:\n(    .*\n)+", "", source)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            inner = [f"{base}.{alias.name}" for alias in node.names]
            yield from (next(filter(MODULES.get, (n, f"{n}.__init__")), base) for n in inner)


WITH_BENCHMARKS = {name: set(imports(name, p.read_text("utf8"))) for name, p in MODULES.items()}
GRAPH = {name: own for name, own in WITH_BENCHMARKS.items() if name.startswith("spacy_debias")}


def test_both_kinds_of_import_are_seen():
    source = (
        "import spacy_debias.jobs\ndef f():\n from ..cli import options\n from spacy_debias "
        "import task"
    )
    assert set(imports("spacy_debias.data.x", source)) == {
        "spacy_debias.jobs",
        "spacy_debias.cli.options",
        "spacy_debias.task",
    }


def test_imports_point_one_way():
    def level(name):
        return LAYERS.index(name.split(".")[1]) if "." in name else len(LAYERS)

    upward = [
        (name, target)
        for name, targets in GRAPH.items()
        for target in targets
        if target.split(".")[0] == "spacy_debias" and level(target) > level(name)
    ]
    assert upward == []


def test_there_is_no_import_circle():
    assert set(MODULES) <= set(TopologicalSorter(WITH_BENCHMARKS).static_order())


def test_only_the_command_line_names_its_flags():
    own = re.compile(
        r"--(output|overwrite|lang|scope|base|encoding|sheet|\w+-(column|label|process))"
    )
    assert [
        name
        for name in GRAPH
        if ".cli." not in name and own.search(MODULES[name].read_text("utf8"))
    ] == []


def test_every_imported_library_is_declared():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    needed = [line for line in requires("spacy-debias") if 'extra == "dev"' not in line]
    declared = {plain(line) for line in needed} | {"distributed", "spacy-debias"}
    used = {target.split(".")[0] for targets in GRAPH.values() for target in targets}
    owners = packages_distributions()
    assert [
        name for name in used - stdlib_module_names if not declared & set(map(plain, owners[name]))
    ] == []
    assert "typer>=0.16" in needed


def test_the_core_knows_no_pipeline_config_or_file():
    barred = re.compile(r"spacy\.language|thinc|srsly|pathlib|spacy_debias\.(storage|pipeline)")
    assert list(filter(barred.match, GRAPH["spacy_debias.correction.corrector"])) == []


@pytest.mark.slow
def test_a_spacy_process_does_not_import_what_only_learning_needs():
    code = "import spacy_debias.pipeline.debiased, sys; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "spacy_debias.pipeline.detector" in loaded
    assert not loaded & {"sklearn", "transformers", "scipy.stats"}
