"""A failure loses nothing, and is not taken for a result."""

import errno
from pathlib import Path

import pytest
import spacy

import spacy_debias.jobs.audit
import spacy_debias.jobs.correct
from spacy_debias import correct
from tests.helpers import BOW, ROOT, classifier, cli, fair, prejudiced

MODEL = f"{ROOT}/tests/helpers.py:fair"


def test_a_full_disk_leaves_the_earlier_pipeline_whole(tmp_path, monkeypatch):
    correct(prejudiced).to_disk(tmp_path / "out")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def write_half(path, data):
        path.open("wb").close()
        raise OSError(errno.ENOSPC, "No space left on device")

    nlp = correct(fair, lang="de")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    for part, folder in ((nlp, "out"), (nlp.get_pipe("debiased_textcat"), "out/debiased_textcat")):
        with pytest.raises(OSError, match="No space"):
            part.to_disk(tmp_path / folder)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_of_two_commands_into_one_folder_one_fails(tmp_path, monkeypatch, options):
    command, codes, real = (
        ["correct", MODEL, "--output", tmp_path / "out", *options],
        [],
        correct,
    )

    def meanwhile(*arguments, **settings):
        monkeypatch.setattr(spacy_debias.jobs.correct, "correct", real)
        codes.append(cli(*command, "--lang", "de"))
        return real(*arguments, **settings)

    monkeypatch.setattr(spacy_debias.jobs.correct, "correct", meanwhile)
    assert (cli(*command), codes) == (0, [2])
    assert spacy.load(tmp_path / "out").lang == "en"


def test_a_crash_is_not_taken_for_a_failed_audit(monkeypatch, capsys):
    monkeypatch.setattr(spacy_debias.jobs.audit, "audit", lambda *arguments, **settings: 1 / 0)
    assert cli("audit", MODEL) == 4 and "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize(
    "make",
    [lambda: correct(fair), lambda: correct(fair, lang="zh"), lambda: correct(classifier(BOW))],
)
def test_half_an_emoji_does_not_lose_its_batch(make, tmp_path):
    make().to_disk(tmp_path)
    nlp, texts = spacy.load(tmp_path), ["Fine", "Great \ud83d"]
    assert [doc.text for doc in nlp.pipe(texts)] == ["Fine", "Great \ufffd"]
    assert nlp(texts[1]).cats == nlp("Great \ufffd").cats
