"""The benchmarks measure the right process, and show a result only while its code stands."""

import sys

import pytest

from benchmarks import store
from benchmarks.compare import left_to_run
from benchmarks.processes import run_python

SOURCES = {
    "package/model.py": "def score():\n    return 1\n",
    "package/words.txt": "nurse\n",
    "package/cli/main.py": "FLAG = 1\n",
    "package/report/verdict.py": "HEADLINE = 'Less bias.'\n",
    "package/evaluation/verdict.py": "NOTABLE = 0.03\n",
    "benchmarks/trial.py": "from .peers import PEER\n",
    "benchmarks/peers.py": "PEER = 1\n",
    "benchmarks/other.py": "OTHER = 1\n",
}


@pytest.mark.parametrize(
    "path, content, fresh",
    [
        ("package/model.py", "def score():\n    return 2\n", False),
        ("package/words.txt", "nurse\nnun\n", False),
        ("package/new.py", "NEW = 1\n", False),
        ("benchmarks/peers.py", "PEER = 2\n", False),
        ("package/model.py", 'def score():\n    """One."""\n    return 1  # always\n', True),
        ("package/cli/main.py", "FLAG = 2\n", True),
        ("benchmarks/other.py", "OTHER = 2\n", True),
        ("package/report/verdict.py", "HEADLINE = 'Fairer.'\n", True),
        ("package/evaluation/verdict.py", "NOTABLE = 0.5\n", False),
    ],
)
def test_a_row_is_stale_after_a_change_that_could_move_it(
    tmp_path, monkeypatch, path, content, fresh
):
    for name, source in SOURCES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    monkeypatch.setattr(store, "PACKAGE", tmp_path / "package")
    monkeypatch.setattr(store, "HERE", tmp_path / "benchmarks")
    monkeypatch.setattr(store, "fingerprint", store.fingerprint.__wrapped__)
    store.Store("trial").add("run", {"accuracy": 0.9})

    (tmp_path / path).write_text(content)
    later = store.Store("trial")
    assert list(later.rows()) == ["run"] * fresh
    later.drop_stale()
    assert ("accuracy" in later.path.read_text()) is fresh


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks measure memory on Linux only")
def test_a_peak_leaves_out_the_memory_of_the_benchmark():
    held = b"x" * 200_000_000
    assert 0.1 < run_python("-c", "b'x' * 100_000_000").peak_gb < len(held) / 1e9


def test_other_libraries_make_a_row_stale_unless_it_is_from_a_gpu(tmp_path):
    rows = store.Store("scale")
    rows.path = tmp_path / "rows.jsonl"
    rows.add("here", {"accuracy": 0.9})
    rows.add("there", {"accuracy": 0.8, "gpu": "H100"})
    rows.libraries = "newer ones"
    assert list(rows.rows()) == ["there"]
    rows.made_by = "other code"
    assert not rows.rows()


def test_a_resumed_trial_keeps_only_the_rows_of_its_present_baseline():
    stored = {"prior": {"baseline": "a"}, "jtt": {"baseline": "a"}}
    assert left_to_run(["prior"], stored, "a") == []
    assert left_to_run(["prior", "paper"], stored, "a") == ["paper"]
    assert left_to_run(["prior", "paper"], stored, "b") == ["prior", "paper", "jtt"]
    half_redone = stored | {"prior": {"baseline": "b"}}
    assert left_to_run(["prior"], half_redone, "b") == ["jtt"]
