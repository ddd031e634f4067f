"""What each release stored must keep opening. Never regenerate an archive: add one per format.

An archive holds the output folder of `fit --compare` on synthetic texts with toy vectors, some
annotated Docs, and the results that the release gave for them.
"""

import json
import shutil
from pathlib import Path

import pytest
import spacy
import srsly
from spacy.tokens import DocBin

from tests.helpers import cli


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize("name", ["debiased", "debiased-paper"])
def test_pipelines_give_their_stored_results(stored, name):
    nlp = spacy.load(stored / "out" / name)
    for expected in json.loads((stored / f"{name}.json").read_text()):
        found = nlp(expected["text"])._.stereotype.to_dict()
        for key in ("cats", "cats_before", "value"):
            assert found[key] == pytest.approx(expected[key], abs=1e-4)
        for key in ("role", "category", "entropy"):
            assert [t[key] for t in found["tokens"]] == [t[key] for t in expected["tokens"]]


def test_docs_open_whole(stored):
    docs = DocBin().from_disk(stored / "docs.spacy").get_docs(spacy.blank("en").vocab)
    for doc, expected in zip(docs, json.loads((stored / "debiased.json").read_text()), strict=True):
        assert expected.items() <= doc._.stereotype.to_dict().items()


def test_a_run_retrains_from_its_word_table(stored):
    assert cli("retrain", stored / "out", "--output", stored / "again") == 0
    before, after = (srsly.read_json(stored / name / "metrics.json") for name in ("out", "again"))
    assert after["corrected_words"] == before["corrected_words"] > 0
