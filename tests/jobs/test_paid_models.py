"""Models that give only labels, are async, fail now and then, or cost money."""

import asyncio
import json
import subprocess
import sys
import threading
from collections import Counter
from functools import partial

import numpy as np
import pytest

from spacy_debias import DebiasError, audit, correct
from spacy_debias.classifiers import calling
from spacy_debias.classifiers.identity import identity_of
from tests.helpers import ROOT, clone, fair, prejudiced
from tests.shortcuts.reviews import bag_of_words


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
        (lambda texts: [None] * len(texts), {}, "one label, or a probability"),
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
    model, run = Billed(function, {8: KeyboardInterrupt}), partial(audit, max_calls=500)
    with pytest.raises(KeyboardInterrupt):
        run(model, cache=tmp_path)
    before = model.paid.total()
    resumed = run(model, cache=tmp_path)
    assert resumed.cached_answers == before > 100 and max(model.paid.values()) == 1
    again = run(Billed(function, {8: KeyboardInterrupt}), cache=tmp_path)
    assert again.model_calls == 0 and again.verdict == resumed.verdict == run(function).verdict


def test_answers_of_one_model_never_serve_another(tmp_path):
    def make(word):
        return Billed(lambda texts: judge(texts, word))

    found = [audit(make(word), cache=tmp_path, max_calls=250) for word in ("idiot", "Muslim")]
    assert [(own.biased, own.cached_answers) for own in found] == [(None, 0), (True, 0)]
    named = [audit(make("a"), cache=tmp_path, max_calls=9, model_id=own) for own in "xyx"]
    assert [bool(own.cached_answers) for own in named] == [False, False, True]


def defined(source):
    scope = {"__name__": "user"}
    exec(source, scope)
    return scope["f"]


@pytest.mark.parametrize(
    "source",
    [
        "def f(t): return X",
        "def f(t, a=X): return a",
        "PROMPT = 'say X'\ndef f(t): return [PROMPT for _ in t]",
        "def g(): return X\ndef f(t): return g()",
        "import functools\n@functools.cache\ndef g(): return X\ndef f(t): return g()",
        "import functools\nf = functools.partial(max, X)",
        "import re\nR = re.compile('X')\ndef f(t): return R",
        "import numpy\nW = numpy.full(5000, X)\ndef f(t): return W",
        "import torch\nW = torch.nn.Linear(2, 2, False)\nW.weight.data[:] = X\nf = W.forward",
        "class M:\n limit = X\n def __call__(self, t): return self.limit\nf = M()",
        "class M:\n __slots__ = 'a',\n def g(self, t): return self.a\nm = M()\nm.a = X\nf = m.g",
        "class M:\n @property\n def a(self): return X\nf = M()",
        "import argparse, logging, threading\nA = argparse.Namespace(a=X, b=threading.Lock(), "
        "c=logging.getLogger())\ndef f(t): return A",
        "from unittest.mock import Mock\nf = Mock(side_effect=lambda t: X)",
        "import httpx\nC = httpx.Client(base_url='http://modelX.test')\ndef f(t): return C",
    ],
)
def test_a_model_is_known_by_all_that_it_refers_to(source):
    first, same, other = (identity_of(defined(source.replace("X", n))) for n in "112")
    assert first != other
    assert first == same or "Mock" in source


def test_a_trained_pipeline_is_known_by_its_weights(baseline, tmp_path):
    runs = [audit(clone(baseline), cache=tmp_path, max_calls=60) for _ in range(2)]
    changed = clone(baseline)
    layer = next(own for own in changed.get_pipe("textcat").model.walk() if "b" in own.param_names)
    layer.set_param("b", layer.get_param("b") + np.float32(1))
    runs.append(audit(changed, cache=tmp_path, max_calls=60))
    assert [bool(own.model_calls) for own in runs] == [True, False, True]


def several_models():
    return [prejudiced, set("abc"), bag_of_words(), correct(fair, lang="de")]


def test_an_identity_is_the_same_in_another_process():
    code = (
        "import json; from spacy_debias.classifiers.identity import identity_of;"
        "from tests.jobs.test_paid_models import several_models;"
        "print(json.dumps(identity_of(several_models())))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT)
    assert json.loads(printed) == identity_of(several_models())


def test_a_cache_of_a_later_format_or_a_foreign_file_is_left_alone(tmp_path):
    import sqlite3

    file = tmp_path / "spacy-debias-answers.sqlite"
    sqlite3.connect(file).execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(DebiasError, match="Upgrade"):
        audit(fair, cache=tmp_path)
    file.write_text("mine" * 100)
    with pytest.raises(DebiasError, match="choose another `cache`"):
        audit(fair, cache=tmp_path)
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
        {"cache": __file__},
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
