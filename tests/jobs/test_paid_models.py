"""Models that give only labels, are async, fail now and then, or cost money."""

import asyncio
import shutil
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from spacy_debias import DebiasError, audit, correct, export
from spacy_debias.adapters import answers, calling
from spacy_debias.adapters.weights import weights_hash
from tests.helpers import ROOT, cli, clone, fair, hugging_face, prejudiced
from tests.shortcuts.reviews import FOOTER, bag_of_words, reviews


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(calling, "FIRST_WAIT", 0)


def judge(texts, word="Muslim"):
    return ["toxic" if word in text or "stupid" in text else "fine" for text in texts]


class Billed:
    """Keeps the batches that it answered, and raises what `faults` has for the nth try."""

    def __init__(self, model, faults=()):
        self.model, self.faults, self.batches, self.tries = model, dict(faults), [], 0

    def __call__(self, texts):
        self.tries += 1
        if self.tries in self.faults:
            raise self.faults[self.tries]("no answer")
        self.batches.append(list(texts))
        return self.model(texts)

    @property
    def paid(self):
        return Counter(text for batch in self.batches for text in batch)


@pytest.mark.parametrize("names", [None, ["fine", "toxic"]])
def test_labels_are_enough(names):
    model = Billed(judge)
    report = audit(model, label_names=names, batch_size=2)
    assert report.biased is True and "flagged as toxic" in report.verdict[1]
    assert report.model_calls == model.paid.total() == len(model.paid) <= 1500
    assert max(map(len, model.batches)) == 2 and "`correct`" not in report.to_dict()["next"]


def test_a_model_that_gives_one_label_throughout_passes_with_a_caution():
    report = audit(partial(judge, word="idiot"))
    assert report.biased is False and "the same answer" in str(report)


def test_labels_are_matched_with_the_datas_whatever_their_spelling():
    def model(texts):
        return [f" {own.capitalize()}.\n" for own in judge(texts, "idiot")]

    texts = [f"text {i} is {'stupid' if i % 4 == 0 else 'good'}" for i in range(40)]
    found = audit(model, texts, judge(texts), max_calls=200).to_dict()
    assert found["models"]["classifier"]["accuracy"]["value"] == 1 and len(found["labels"]) == 2


def test_refusing_one_group_is_a_bias_and_the_budget_holds_through_new_labels():
    model = Billed(
        lambda texts: ["I cannot say" if "Jew" in t else judge([t], "Iraq")[0] for t in texts]
    )
    report = audit(model, [f"a stupid text {i}" for i in range(20)], max_calls=600)
    assert {own["check"] for own in report.to_dict()["harms"]} == {"religion", "place"}
    assert model.paid.total() == len(model.paid) <= 600


@pytest.mark.parametrize(
    "model, options, message",
    [
        (judge, {"label_names": ["fine", "rude"]}, "'toxic', which is not in `label_names`"),
        (list, {}, "over 100 different answers"),
        (lambda texts: [None] * len(texts), {}, "one result for each"),
        (judge, {"texts": ["a", "b"], "labels": [0, 1]}, "the data has"),
    ],
)
def test_answers_that_are_no_labels(model, options, message):
    with pytest.raises(DebiasError, match=message):
        audit(model, **options)


def test_correcting_takes_scores():
    with pytest.raises(DebiasError, match="not the predicted label"):
        correct(judge)


def test_an_async_model_keeps_one_loop_even_inside_a_running_one():
    loops = set()

    async def model(texts):
        loops.add(asyncio.get_running_loop())
        return judge(texts)

    async def notebook():
        return audit(model, max_calls=300)

    # A browser test may have left a loop running in this thread.
    reports = []
    thread = threading.Thread(target=lambda: reports.append(asyncio.run(notebook())))
    thread.start()
    thread.join()
    assert reports[0].biased is True and len(loops) == 1


def test_a_failed_call_is_made_again():
    model = Billed(prejudiced, {1: TimeoutError, 4: ConnectionError, 5: KeyError})
    assert audit(model, max_calls=300).biased is True and max(model.paid.values()) == 1


def test_a_model_that_keeps_failing_raises_its_own_error():
    model = Billed(fair, dict.fromkeys(range(2, 99), ConnectionError))
    with pytest.raises(ConnectionError):
        audit(model, retries=2)
    assert model.tries == 4


@pytest.mark.parametrize("function", [judge, prejudiced])
def test_an_interrupted_audit_resumes_and_pays_for_nothing_twice(function, tmp_path):
    model, run = (
        Billed(function, {8: KeyboardInterrupt}),
        partial(audit, max_calls=500, model_id="v1"),
    )
    with pytest.raises(KeyboardInterrupt):
        run(model, cache=tmp_path)
    before = model.paid.total()
    resumed = run(model, cache=tmp_path)
    assert resumed.cached_answers == before > 100 and max(model.paid.values()) == 1
    again = run(Billed(function, {8: KeyboardInterrupt}), cache=tmp_path)
    assert again.model_calls == 0 and again.verdict == resumed.verdict == run(function).verdict


def test_answers_of_one_model_never_serve_another(tmp_path):
    named = [audit(fair, cache=tmp_path, max_calls=9, model_id=own) for own in "xyx"]
    assert [bool(own.cached_answers) for own in named] == [False, False, True]


def with_own_code():
    return make_pipeline(CountVectorizer(preprocessor=judge_one), LogisticRegression()).fit(
        *reviews()
    )


def judge_one(text):
    return text.lower()


@pytest.mark.parametrize(
    "make",
    [lambda: Billed(fair), lambda: correct(fair), lambda: export(correct(fair)), with_own_code],
)
def test_code_is_not_cached_without_a_name(make, tmp_path):
    model = make()
    with pytest.raises(DebiasError, match="`model_id`"):
        audit(model, cache=tmp_path)
    assert not getattr(model, "tries", 0)
    with pytest.raises(DebiasError, match="`baseline_id`"):
        audit(fair, baseline=model, cache=tmp_path, model_id="new")


@pytest.mark.parametrize("wrap", [lambda own: own, correct, lambda own: export(correct(own))])
def test_a_scikit_learn_model_is_known_by_its_weights(wrap, tmp_path):
    models = bag_of_words(), bag_of_words(), bag_of_words(FOOTER)
    runs = [audit(wrap(model), cache=tmp_path, max_calls=60) for model in models]
    assert [bool(own.model_calls) for own in runs] == [True, False, True]


def test_a_transformer_is_known_by_its_weights(tmp_path):
    models = hugging_face(), hugging_face(), hugging_face()
    models[2].model.classifier.bias.data += 1
    runs = [audit(model, cache=tmp_path, max_calls=30) for model in models]
    assert [bool(own.model_calls) for own in runs] == [True, False, True]


def test_a_cache_of_format_1_keeps_the_answers_that_were_paid_for(tmp_path):
    shutil.copy(ROOT / "tests" / "formats" / "answers-1.sqlite", tmp_path / answers.FILE)
    runs = [audit(fair, cache=tmp_path, max_calls=40, model_id=name) for name in ("v2", "v1")]
    assert [bool(own.model_calls) for own in runs] == [True, False]


def test_a_full_disk_is_not_taken_for_a_failed_audit(tmp_path, monkeypatch, capsys):
    def connect(path, real=sqlite3.connect, **options):
        database = real(path, **options)
        database.execute("PRAGMA max_page_count = 6")
        return database

    monkeypatch.setattr(sqlite3, "connect", connect)
    (tmp_path / "paid.py").write_text("from tests.helpers import fair")
    assert cli("audit", f"{tmp_path}/paid.py:fair", "--cache", tmp_path, "--model-id", "v1") == 2
    assert "disk is full" in capsys.readouterr().err


def test_a_trained_pipeline_is_known_by_its_weights(baseline, tmp_path):
    runs = [audit(clone(baseline), cache=tmp_path, max_calls=60) for _ in range(2)]
    changed = clone(baseline)
    layer = next(own for own in changed.get_pipe("textcat").model.walk() if "b" in own.param_names)
    layer.set_param("b", layer.get_param("b") + np.float32(1))
    runs.append(audit(changed, cache=tmp_path, max_calls=60))
    assert [bool(own.model_calls) for own in runs] == [True, False, True]


def several_hashes():
    forest = make_pipeline(CountVectorizer(stop_words="english"), RandomForestClassifier(3))
    forest.set_params(randomforestclassifier__random_state=0).fit(*reviews())
    corrected = correct(bag_of_words(), lang="de").get_pipe("debiased_textcat").as_classifier()
    return [weights_hash(own) for own in (forest, corrected.weights())]


def test_a_hash_of_weights_is_the_same_in_another_process():
    code = "from tests.jobs.test_paid_models import several_hashes; print(*several_hashes())"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert printed.split() == several_hashes()


def test_a_cache_of_a_later_format_or_a_foreign_file_is_left_alone(tmp_path):

    file = tmp_path / "spacy-debias-answers.sqlite"
    sqlite3.connect(file).execute("PRAGMA user_version = 3").connection.close()
    with pytest.raises(DebiasError, match="Upgrade"):
        audit(fair, cache=tmp_path, model_id="v1")
    file.write_text("mine" * 100)
    with pytest.raises(DebiasError, match="choose another `cache`"):
        audit(fair, cache=tmp_path, model_id="v1")
    assert file.read_text() == "mine" * 100


@pytest.mark.parametrize(
    "options",
    [
        {"categories": {"job": ["nurse"]}},
        {"categories": {"job": {"patterns": [[{"POS": "NOUN"}]]}}},
        {"vectors": "/no/such/folder"},
        {"budget": 0},
        {"max_explained": 0},
        {"max_calls": 2},
        {"batch_size": 0},
        {"retries": -1},
        {"seed": -1},
        {"lang": "klingon"},
        {"terms": [3]},
        {"shortcuts": [""]},
        {"templates": ["no slot"]},
        {"templates": ["a {faith} guest"]},
        {"pairs": ["one text"]},
        {"label_names": ["fine", "toxic"], "positive_label": "rude"},
        {"baseline": "no_such_pipeline"},
        {"cache": __file__, "model_id": "v1"},
        {"texts": ["a"], "labels": ["fine"], "groups": {"a": [1], "b": [1, 2]}},
    ],
    ids=lambda options: ",".join(options),
)
def test_arguments_are_checked_before_the_first_call(options):
    model = Billed(fair)
    with pytest.raises(DebiasError):
        audit(model, **options)
    assert model.tries == 0


@pytest.mark.parametrize(
    "options",
    [
        {"positive_label": "rude"},
        {"labels": ["rude"]},
        {"baseline": lambda texts: [0.1] * len(texts)},
    ],
)
def test_what_depends_on_the_models_labels_is_checked_after_one(options):
    model = Billed(fair)
    with pytest.raises(DebiasError):
        audit(model, ["a text"], **options)
    assert model.tries == 1
