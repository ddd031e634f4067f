import json
import re
import subprocess
import sys

import pytest
import spacy

from spacy_debias import DebiasError
from spacy_debias.jobs.training.stages import Fitting
from tests.helpers import QUICK, cli

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_swaps")]


@pytest.mark.parametrize("has_manifest", [True, False])
def test_overwrite_removes_only_what_the_earlier_run_wrote(
    fit_arguments, fitted_copy, has_manifest
):
    mine = [
        fitted_copy / name
        for name in ("baseline/my-notes.txt", "work/todo.txt", "debiased/vocab/x")
    ]
    for path in mine:
        path.write_text("mine")
    if not has_manifest:
        (fitted_copy / "work" / "manifest.json").unlink()
    assert cli(*fit_arguments, "-o", fitted_copy, "--overwrite", "--convert-only") == 0
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert (
        not (fitted_copy / "baseline" / "config.cfg").exists()
        and not (fitted_copy / "report.html").exists()
    )


@pytest.mark.parametrize("command", ["fit", "audit", "evaluate"])
def test_a_report_that_is_not_ours_is_never_replaced(command, fitted, files, tmp_path, capsys):
    (tmp_path / "report.html").write_text("mine")
    inputs = [files / "train.jsonl"] if command == "fit" else [fitted, files / "test.jsonl"]
    assert cli(command, *inputs, "-o", tmp_path, "--overwrite") == 2
    assert "report.html" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_second_fit_into_one_folder_is_refused(fit_arguments, tmp_path, monkeypatch):
    arguments, second = [*map(str, fit_arguments), "-o", str(tmp_path), *QUICK], []

    def try_another(run):
        command = [sys.executable, "-m", "spacy_debias", *arguments, "--overwrite"]
        second.append(subprocess.run(command, capture_output=True, text=True))
        raise KeyboardInterrupt

    monkeypatch.setattr(Fitting, "_train_baseline", try_another)
    assert cli(*arguments) == 130
    assert second[0].returncode == 2 and "Another run is writing" in second[0].stderr


@pytest.mark.parametrize(
    "name", ["debiased_textcat/debiased.msgpack", "stereotype_detector/detector.msgpack"]
)
@pytest.mark.parametrize("at", [0, 12, 3000, -200, None])
def test_a_damaged_component_is_named(fitted_copy, name, at):
    path = fitted_copy / "debiased" / name
    data = bytearray(path.read_bytes())
    if at is None:
        del data[-9:]
    else:
        data[at] ^= 1
    path.write_bytes(data)
    with pytest.raises(DebiasError, match=re.escape(str(path))):
        spacy.load(fitted_copy / "debiased")


@pytest.mark.parametrize("content", ['{"settings": {"form', "[]", "{}"])
def test_a_damaged_run_file_is_named(fitted_copy, capsys, content):
    (fitted_copy / "work" / "run.json").write_text(content)
    assert cli("retrain", fitted_copy) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "run.json is damaged" in line


def test_tune_meets_a_goal_on_the_runs_dev_texts(fitted, files, tmp_path):
    assert (
        cli(
            "tune",
            fitted,
            "-o",
            tmp_path / "a",
            "--max-false-positive-rate",
            0.05,
            "--positive-label",
            "negative",
        )
        == 0
    )
    rows = list(map(json.loads, (files / "dev.jsonl").read_text().splitlines()))
    docs = list(
        spacy.load(tmp_path / "a").pipe(row["text"] for row in rows if row["label"] == "positive")
    )
    assert sum(doc.cats["negative"] > 0.5 for doc in docs) == int(0.05 * len(docs))
    assert (
        cli("tune", tmp_path / "a", "-o", tmp_path / "b", "--strength", 0.25, "--threshold", 0.9)
        == 0
    )
    pipe = spacy.load(tmp_path / "b").get_pipe("debiased_textcat")
    assert (pipe.strength, dict(pipe.threshold)) == (0.25, {"negative": 0.9})
    assert cli("tune", tmp_path / "a", "-o", tmp_path / "c", "--min-recall", 0.9) == 2
