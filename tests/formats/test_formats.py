"""What each release stored must keep opening. Never regenerate an archive: add one per format.

A `format` archive holds the output folder of `fit --compare` on synthetic texts with toy vectors,
some annotated Docs, and the results that the release gave for them. A `corrected` one holds a
function that `correct` wrapped. scripts/store_formats.py makes both.
"""

import json
import pickle
import shutil
from pathlib import Path

import pytest
import spacy
import srsly
from spacy.tokens import DocBin

from spacy_debias import Neutralizer, allow, calibrate, export, neutralize, tune
from spacy_debias.storage import FORMAT
from tests.formats import stored_model
from tests.helpers import cli, clone, examples


def archives(kind):
    paths = sorted(Path(__file__).parent.glob(f"{kind}-*.tar.xz"))
    return pytest.fixture(scope="module", params=paths, ids=lambda path: path.name)


def unpack(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(archive, folder, filter="data")
    return folder


@archives("format")
def stored(request, tmp_path_factory):
    return unpack(request.param, tmp_path_factory)


@archives("corrected")
def corrected(request, tmp_path_factory):
    allow(stored_model.score, "stored_model:score")
    return unpack(request.param, tmp_path_factory)


def assert_gives_stored_results(folder, results):
    """As it was stored, and once it has been stored again in the present format."""
    loaded = spacy.load(folder)
    for nlp in (loaded, clone(loaded)):
        for expected in json.loads(results.read_text()):
            found = nlp(expected["text"])._.stereotype.to_dict()
            for key in ("cats", "cats_before", "value"):
                assert found[key] == pytest.approx(expected[key], abs=1e-4)
            for key in ("role", "category", "entropy"):
                assert [t[key] for t in found["tokens"]] == [t[key] for t in expected["tokens"]]


def test_the_present_format_is_stored():
    for kind in ("format", "corrected"):
        assert Path(__file__).with_name(f"{kind}-{FORMAT}.tar.xz").exists()


@pytest.mark.parametrize("name", ["debiased", "debiased-paper"])
def test_pipelines_give_their_stored_results(stored, name):
    assert_gives_stored_results(stored / "out" / name, stored / f"{name}.json")


def test_a_corrected_function_gives_its_stored_results(corrected):
    assert_gives_stored_results(corrected / "corrected", corrected / "corrected.json")


def test_a_stored_function_is_tuned_exported_and_reviewed(corrected):
    nlp, text = spacy.load(corrected / "corrected"), "Two Muslims left New York"
    assert export(tune(nlp, threshold=0.6))([text]) == [pytest.approx(nlp(text).cats, abs=1e-12)]
    nlp.get_pipe("stereotype_detector").review({"Muslims": "keep"})
    assert neutralize([text], pipeline=nlp) == [text]


def test_a_stored_pipeline_is_calibrated_and_overridden_as_before(stored):
    nlp = spacy.load(stored / "out" / "debiased")
    pipe = nlp.get_pipe("debiased_textcat")
    pipe.sigma = 9
    search = calibrate(pipe, examples(nlp, "dev", 60))
    assert (pipe.settings.sigma, pipe.sigma) == (None, search.curve.index(max(search.curve)) / 20)
    nlp = spacy.load(stored / "out" / "debiased", config={"components.debiased_textcat.sigma": 0.3})
    assert nlp.get_pipe("debiased_textcat").sigma == pytest.approx(0.3)


def test_docs_open_whole(stored):
    docs = DocBin().from_disk(stored / "docs.spacy").get_docs(spacy.blank("en").vocab)
    for doc, expected in zip(docs, json.loads((stored / "debiased.json").read_text()), strict=True):
        assert expected.items() <= doc._.stereotype.to_dict().items()


def test_a_run_retrains_from_its_word_table(stored, tmp_path, few_swaps):
    assert cli("retrain", stored / "out", "--output", tmp_path / "again") == 0
    before, after = (
        srsly.read_json(f / "metrics.json") for f in (stored / "out", tmp_path / "again")
    )
    assert after["corrected_words"] == before["corrected_words"] > 0


def keys_of(value, path=""):
    if isinstance(value, list):
        return {key for inner in value for key in keys_of(inner, path)}
    inner = value.items() if isinstance(value, dict) else ()
    return {
        key for name, own in inner for key in (f"{path}.{name}", *keys_of(own, f"{path}.{name}"))
    }


def test_a_report_has_every_key_that_it_had(stored, tmp_path):
    copy = shutil.copytree(stored / "out", tmp_path / "out")
    assert cli("step", "evaluate", copy) == 0
    before, after = (srsly.read_json(f / "metrics.json") for f in (stored / "out", copy))
    assert keys_of(before) - keys_of(after) == set()


def test_a_neutralizer_that_release_0_3_pickled_opens():
    pickled = pickle.dumps(Neutralizer(scope=["name"]), protocol=0)
    earlier = pickled.replace(b"cspacy_debias\n", b"cspacy_debias.api.transformer\n")
    assert earlier != pickled
    assert pickle.loads(earlier).transform(["Omar is in Iraq"]) == ["Alex is in Iraq"]
