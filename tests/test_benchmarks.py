"""The benchmarks measure the right process, and record where each result came from."""

import sys

import pytest
import spacy

from benchmarks import store, tables
from benchmarks.compare import left_to_run
from benchmarks.processes import run_python


def test_a_row_records_where_it_came_from_and_the_later_one_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "HERE", tmp_path)
    results = store.Store("trial")
    for commit, run, accuracy in (("aaa", "one", 0.7), ("aaa", "two", 0.8), ("bbb", "one", 0.9)):
        monkeypatch.setattr(store, "commit", lambda commit=commit: commit)
        results.add(run, {"accuracy": accuracy}, seed=3)
    results.drop_replaced()
    row = results.rows()["one"]
    assert (row["commit"], row["seed"], row["accuracy"]) == ("bbb", 3, 0.9)
    assert row["versions"]["spacy"] == spacy.__version__ and "processor" in row
    assert results.measured_at() == "Measured at commits aaa, bbb.\n"
    assert len(results.path.read_text().splitlines()) == 2


def test_the_docs_show_the_stored_results():
    assert tables.main(check=True) is None


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks measure memory on Linux only")
def test_a_peak_leaves_out_the_memory_of_the_benchmark():
    held = b"x" * 200_000_000
    assert 0.1 < run_python("-c", "b'x' * 100_000_000").peak_gb < len(held) / 1e9


def test_a_resumed_trial_keeps_only_the_rows_of_its_present_baseline():
    stored = {"prior": {"baseline": "a"}, "jtt": {"baseline": "a"}}
    assert left_to_run(["prior"], stored, "a") == []
    assert left_to_run(["prior", "paper"], stored, "a") == ["paper"]
    assert left_to_run(["prior", "paper"], stored, "b") == ["prior", "paper", "jtt"]
    half_redone = stored | {"prior": {"baseline": "b"}}
    assert left_to_run(["prior"], half_redone, "b") == ["jtt"]
