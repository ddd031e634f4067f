"""What a killed process leaves is what the disk held before one of its calls to the system."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import spacy

from spacy_debias.data import overwriting as swapping
from spacy_debias.jobs.output_folders import save_pipeline
from spacy_debias.jobs.training.stages import Fitting
from tests.helpers import QUICK, cli

CHANGES = {"os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir", "shutil.copyfile"}
WATCHERS = []
sys.addaudithook(lambda event, _: WATCHERS and event in CHANGES and WATCHERS[0]())


def state(folder):
    """Each file that a user sees, with its size and time, apart from the books on the others."""
    seen = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in set(names) - {"lock", "manifest.json", "spacy-debias-files.json"}:
            own = os.stat(os.path.join(parent, name))
            seen[os.path.relpath(os.path.join(parent, name), folder)] = own.st_size, own.st_mtime_ns
    return seen


@contextmanager
def always_whole(folder):
    """Between the two renames of an exchange, the old folder is in a hidden one beside it."""
    states = [state(folder)]
    WATCHERS.append(
        lambda: states.append(state(next(folder.parent.glob(f".*/{folder.name}-old"), folder)))
    )
    try:
        yield
    finally:
        WATCHERS.clear()
    old, new = states[0], state(folder)
    assert old != new and old in states[1:]
    assert all(own in (old, new) for own in states)
    assert not [*folder.glob(".*"), *folder.parent.glob(".*")]


def pipeline(*components):
    nlp = spacy.blank("en")
    for name in components:
        nlp.add_pipe(name)
    return nlp


@pytest.fixture
def saved(tmp_path):
    folder = tmp_path / "out"
    save_pipeline(pipeline("sentencizer", "entity_ruler"), folder)
    (folder / "vocab" / "mine.txt").write_text("mine")
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("vocab")
    folder.chmod(0o750)
    return folder


def check_replaced(folder):
    assert spacy.load(folder).pipe_names == ["attribute_ruler"]
    assert not (folder / "entity_ruler").exists() and (folder / "empty").is_dir()
    assert (folder / "link" / "mine.txt").read_text() == "mine" and (folder / "link").is_symlink()
    assert folder.stat().st_mode & 0o777 == 0o750


def test_a_pipeline_is_replaced_in_one_step(saved):
    with always_whole(saved):
        save_pipeline(pipeline("attribute_ruler"), saved)
    check_replaced(saved)


@pytest.mark.parametrize("obstacle", ["working folder", "no links", "many files"])
def test_a_folder_that_cannot_be_exchanged_is_still_replaced(saved, obstacle, monkeypatch):
    def refuse(*_, **__):
        raise OSError

    inode = saved.stat().st_ino
    if obstacle == "working folder":
        monkeypatch.chdir(saved)
    elif obstacle == "no links":
        monkeypatch.setattr(os, "link", refuse)
    else:
        for number in range(swapping.MOST_OTHER_FILES):
            (saved / f"{number}.txt").touch()
    save_pipeline(pipeline("attribute_ruler"), saved)
    check_replaced(saved)
    assert saved.stat().st_ino == inode


def test_an_interruption_between_the_renames_restores_the_old_folder(saved, monkeypatch):
    before, rename = state(saved), Path.rename

    def interrupt(path, target):
        if target == saved and path.name == saved.name:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_pipeline(pipeline("attribute_ruler"), saved)
    assert state(saved) == before


def test_a_file_that_is_saved_during_the_exchange_stays(saved, monkeypatch):
    exchange = swapping._exchange

    def save_first(twin, folder):
        (folder / "late.txt").write_text("mine")
        exchange(twin, folder)

    monkeypatch.setattr(swapping, "_exchange", save_first)
    save_pipeline(pipeline("attribute_ruler"), saved)
    assert (saved / "late.txt").read_text() == "mine"


@pytest.mark.slow
def test_a_report_is_replaced_in_one_step(fitted, files, tmp_path, few_swaps):
    arguments = "evaluate", fitted, files / "dev.jsonl", "-o", tmp_path / "out", "--overwrite"
    assert cli(*arguments) == 0
    with always_whole(tmp_path / "out"):
        assert cli(*arguments) == 0


def interrupted(monkeypatch, *arguments):
    def interrupt(run, method):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Fitting, "_train", interrupt)
        return cli(*arguments) == 130


@pytest.mark.slow
def test_a_run_stays_until_the_next_is_whole(
    fit_arguments, fitted_copy, few_swaps, monkeypatch, capsys
):
    (fitted_copy / "notes.txt").write_text("mine")
    arguments = *fit_arguments, "-o", fitted_copy, "--overwrite", *QUICK
    with always_whole(fitted_copy):
        assert interrupted(monkeypatch, *arguments)
        assert cli(*arguments) == 0
    assert "Already done: detect" in capsys.readouterr().err
    assert (fitted_copy / "notes.txt").read_text() == "mine"
    assert cli("tune", fitted_copy, "-o", fitted_copy.parent / "tuned") == 0


@pytest.mark.slow
def test_so_does_a_run_that_is_retrained(fitted_copy, few_swaps, monkeypatch):
    words = state(fitted_copy)["words.csv"]
    with always_whole(fitted_copy):
        assert interrupted(monkeypatch, "retrain", fitted_copy)
        assert cli("retrain", fitted_copy) == 0
    assert state(fitted_copy)["words.csv"] == words
