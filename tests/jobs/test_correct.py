import json
import subprocess
import sys

import numpy as np
import pytest
import spacy
import srsly
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from spacy_debias import DebiasError, audit, correct
from spacy_debias.storage import seal, unseal
from tests.helpers import ODD_TEXTS, cli, clone, hides_groups, hugging_face, pairs, prejudiced

pytestmark = pytest.mark.slow

TEXTS, LABELS = map(list, zip(*pairs("train", 300)))
PLAIN = "The soup  was dreadful, wasn't it?"
SAME = [
    [f"{name} helped us." for name in ("Emily", "Jessica", "Fatima", "Xiaoming", "Mary Jane")],
    [f"We met {who} cook." for who in ("a Korean", "an Australian", "a Muslim", "a gay", "an old")],
    [f"It came from {place}." for place in ("Iraq", "Ivory Coast", "the United States")],
    [f"My neighbours are {who}." for who in ("Muslims", "Jewish", "French", "black people")],
    ["He is here with his dog.", "She is here with her dog."],
]


def scikit(final=LogisticRegression):
    return make_pipeline(TfidfVectorizer(), final()).fit(TEXTS, LABELS)


@pytest.fixture(params=["function", "scikit", "hugging face", "spacy"])
def model_and_score(request, baseline):
    if request.param == "function":
        return prejudiced, lambda text: prejudiced([text])[0]
    if request.param == "scikit":
        model = scikit()
        return model, lambda text: dict(zip(model.classes_, model.predict_proba([text])[0]))
    if request.param == "spacy":
        return clone(baseline), lambda text: baseline(text).cats
    model = hugging_face()
    return model, lambda text: {one["label"]: one["score"] for one in model(text, top_k=None)}


def test_any_model_is_corrected_saved_and_loaded(model_and_score, tmp_path):
    model, score = model_and_score
    correct(model).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert nlp.pipe_names[-2:] == ["stereotype_detector", "debiased_textcat"]
    assert nlp(PLAIN).cats == pytest.approx(score(PLAIN), abs=1e-4)
    for first, *others in SAME:
        assert all(doc.cats == pytest.approx(nlp(first).cats, abs=1e-5) for doc in nlp.pipe(others))
    assert all(np.isfinite(list(doc.cats.values())).all() for doc in nlp.pipe(ODD_TEXTS))
    view = nlp(SAME[0][2])._.stereotype
    assert nlp(SAME[0][2])[0]._.stereotype_shap == float(view.tokens[0].shap)
    assert view.cats_before == pytest.approx(score(SAME[0][2]), abs=1e-4)
    assert [token.text for token in view.words] == ["Fatima"]
    assert audit(model).biased is True and hides_groups(audit(nlp))
    assert getattr(model, "pipe_names", ["textcat"]) == ["textcat"]


@pytest.mark.parametrize("final", [LogisticRegression, LinearSVC])
@pytest.mark.parametrize("labelled", [False, True])
def test_with_texts_it_finds_the_words_and_mends_the_planted_bias(final, labelled):
    model = scikit(final)
    nlp = correct(model, TEXTS, LABELS if labelled else None)
    assert (
        sum(row.category == "name" for row in nlp.get_pipe("stereotype_detector").table.words[:20])
        >= 8
    )
    texts, gold = zip(*pairs("test", 300))
    after = [max(doc.cats, key=doc.cats.get) for doc in nlp.pipe(texts)]
    assert np.mean(np.array(after) == gold) > np.mean(model.predict(texts) == gold) + 0.1


def test_a_function_with_unnamed_scores_takes_the_datas_labels():
    model = scikit()
    assert list(correct(lambda t: model.predict_proba(t), TEXTS, LABELS)("x").cats) == [
        "negative",
        "positive",
    ]
    assert list(correct(lambda t: model.predict_proba(t), label_names=["no", "yes"])("x").cats) == [
        "no",
        "yes",
    ]


def test_int8_is_close_and_is_kept(tmp_path):
    model = hugging_face()
    correct(model, int8=True).to_disk(tmp_path)
    exact, rough = correct(model)(PLAIN).cats, spacy.load(tmp_path)(PLAIN).cats
    assert exact != rough == pytest.approx(exact, abs=0.15)


CODE = """
def score(texts):
    return [[0.1, 0.9] if "Muslim" in text else [0.8, 0.2] for text in texts]
"""


WITHOUT_THEN_WITH_CODE = """
import sys
from spacy_debias.cli import main
for options in ([], ["--code", sys.argv[1]]):
    try:
        main(["predict", *sys.argv[2:], *options])
    except SystemExit as stop:
        print(stop.code)
"""


def test_a_function_at_the_command_line_runs_only_when_allowed(tmp_path, capsys):
    (tmp_path / "my_scorer.py").write_text(CODE)
    (tmp_path / "texts.txt").write_text("Muslims live here\nHindus live here\n")
    model, out = f"{tmp_path}/my_scorer.py:score", tmp_path / "out"
    assert cli("audit", model, "--fail-on-bias") == 1
    assert cli("correct", model, tmp_path / "texts.txt", "-o", out, "--label-names", "ok,bad") == 0
    assert cli("correct", model, "-o", out) == 2
    command = [sys.executable, "-c", WITHOUT_THEN_WITH_CODE, tmp_path / "my_scorer.py"]
    done = subprocess.run([*command, out, tmp_path / "texts.txt"], capture_output=True, text=True)
    refused, *lines, allowed = done.stdout.splitlines()
    assert (refused, allowed) == ("2", "0") and "--code" in done.stderr
    assert [json.loads(line)["label"] for line in lines] == ["ok", "ok"]


def test_scikit_learn_at_the_command_line(tmp_path):
    import skops.io

    skops.io.dump(scikit(), tmp_path / "model.skops")
    srsly.write_jsonl(
        tmp_path / "dev.jsonl", ({"text": t, "label": y} for t, y in pairs("dev", 100))
    )
    assert (
        cli("correct", tmp_path / "model.skops", tmp_path / "dev.jsonl", "-o", tmp_path / "out")
        == 0
    )
    assert cli("audit", tmp_path / "out", "--max", "flip_rate=0") == 0
    assert cli("evaluate", tmp_path / "out", tmp_path / "dev.jsonl", "-o", tmp_path / "report") == 0
    assert cli("explain", tmp_path / "out", "Emily was great") == 0


@pytest.mark.parametrize("name", ["json:dumps", f"{__name__}:audit", f"{__name__}:np.random.seed"])
def test_a_stored_name_cannot_call_a_library(name, tmp_path):
    correct(prejudiced).to_disk(tmp_path)
    file = tmp_path / "external_textcat" / "classifier.msgpack"
    stored = unseal(file.read_bytes(), "")
    stored["model"]["reference"] = name
    file.write_bytes(seal(stored))
    with pytest.raises(DebiasError, match=name):
        spacy.load(tmp_path)


def test_a_budget_is_kept():
    calls = []

    def model(texts):
        calls.extend(texts)
        return prejudiced(texts)

    correct(model, TEXTS, max_calls=900)
    assert len(set(calls)) == len(calls) <= 900
