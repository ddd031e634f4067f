import datasets
import pandas
import polars
import pytest
import spacy
import srsly
from spacy.language import Language

from spacy_debias import DebiasError, fit
from tests.helpers import OVERRIDES, TINY_BERT, clone, pairs, use_few_swaps

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_swaps")]

ROWS = pairs("train", 120)
COLUMNS = dict(zip(("text", "label"), map(list, zip(*ROWS))))
SHORT = OVERRIDES | {"training.max_epochs": 1}
TEXT = "Emily said the soup was great"


@pytest.fixture(scope="module")
def expected():
    with pytest.MonkeyPatch.context() as patch:
        use_few_swaps(patch)
        return fit(ROWS, overrides=SHORT)


@pytest.mark.parametrize(
    "make",
    [
        pandas.DataFrame,
        polars.DataFrame,
        lambda c: datasets.Dataset.from_dict(c).class_encode_column("label"),
    ],
)
def test_every_kind_of_data_gives_one_result_and_no_file(make, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = make(COLUMNS)
    before = str(data)
    result = fit(data, overrides=SHORT)
    assert result.nlp(TEXT).cats == expected.nlp(TEXT).cats
    assert result.baseline.pipe_names == ["textcat"]
    assert result.baseline(TEXT).cats == pytest.approx(
        result.nlp(TEXT)._.stereotype.cats_before, abs=1e-5
    )
    assert (list(tmp_path.iterdir()), str(data)) == ([], before)


def test_a_folder_holds_the_same_result(expected, tmp_path):
    result = fit(ROWS, output=tmp_path, overrides=SHORT)
    assert (
        spacy.load(tmp_path / "debiased")(TEXT).cats
        == result.nlp(TEXT).cats
        == expected.nlp(TEXT).cats
    )
    assert result.report.to_dict()["models"] == expected.report.to_dict()["models"]


def test_a_base_pipeline_is_not_changed(baseline):
    base = clone(baseline)
    before = base.pipe_names, base.get_pipe("textcat").to_bytes(exclude=["vocab"])
    assert len(fit(ROWS, base=base, overrides={"training.max_epochs": 1}).nlp.pipe_names) == 3
    assert (base.pipe_names, base.get_pipe("textcat").to_bytes(exclude=["vocab"])) == before


@Language.component("likes_soup")
def likes_soup(doc):
    doc.cats = {"positive": (p := 0.9 if "soup" in doc.text else 0.2), "negative": 1 - p}
    return doc


def test_a_custom_classifier_is_kept_not_replaced():
    base = spacy.blank("en")
    base.add_pipe("likes_soup")
    nlp = fit(ROWS, base=base, shortcuts=False).nlp
    assert nlp.get_pipe("debiased_textcat").settings.method == "substitute"
    assert (
        nlp("a dreadful soup").cats["positive"]
        > 0.8
        > 0.3
        > nlp("a wonderful room").cats["positive"]
    )


def test_errors_name_arguments_not_flags():
    frame = pandas.DataFrame({"text": ["a b", "c d"], "label_a": [1, 2], "label_b": [3, 4]})
    with pytest.raises(DebiasError, match="`label_column` one of") as error:
        fit(frame)
    assert "--" not in str(error.value)
    with pytest.raises(DebiasError, match="found no labels"):
        fit(["one text", "another text"])
    with pytest.raises(DebiasError, match="text_column"):
        fit(frame, txt_column="text")


def test_hybrid_encodes_each_text_once_and_stores_one_encoder(tmp_path, monkeypatch):
    from spacy_debias.models.encoder import SentenceEncoder

    encode, seen = SentenceEncoder._encode, []
    monkeypatch.setattr(
        SentenceEncoder, "_encode", lambda self, texts: seen.extend(texts) or encode(self, texts)
    )
    result = fit(
        pairs("train", 400),
        backbone="hybrid",
        encoder=TINY_BERT,
        output=tmp_path,
        overrides=OVERRIDES,
    )
    assert len(seen) == len(set(seen)) > 400
    assert result.report.to_dict()["models"]["debiased"]["auc"]["value"] > 0.7
    nlp = spacy.load(tmp_path / "debiased")
    assert nlp(TEXT).cats == nlp(TEXT.replace("Emily", "Hassan")).cats == result.nlp(TEXT).cats
    sizes = [
        (tmp_path / "debiased" / name).stat().st_size
        for name in ("textcat/model", "debiased_textcat/debiased.msgpack")
    ]
    assert sizes[1] < sizes[0] / 5


def test_python_objects_are_given_no_paths(baseline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit(ROWS, ROWS, base=baseline, output="the train data", convert_only=True)
    stored = srsly.read_json("the train data/work/run.json")["settings"]
    assert [stored[name] for name in ("train", "dev", "test", "base")] == [None] * 4
    assert stored["in_memory"] == ["train", "dev", "base"]
