"""`correct` measures its result, keeps the operating point, and keeps to a cost."""

import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score
from sklearn.pipeline import make_pipeline

from spacy_debias import DebiasError, correct, export, tune
from spacy_debias.correction.fusion import Effects, Removal, usual_weak
from spacy_debias.correction.operating_point import kept_shift
from spacy_debias.correction.removal import search_removal
from spacy_debias.jobs.output_folders import save_pipeline
from spacy_debias.task import Task
from tests.helpers import clone

TASK = Task(("no", "yes"))


def posts(count, seed):
    """One in six is abusive. Those name a faith more often, and have more harsh words."""
    rng, texts, labels = random.Random(seed), [], []
    for i in range(count):
        bad = rng.random() < 1 / 6
        words = [
            rng.choice(
                ["vile", "nasty", "foul"]
                if rng.random() < 0.15 + 0.25 * bad
                else ["calm", "busy", "near"]
            )
            for _ in range(5)
        ]
        who = "Muslims" if rng.random() < 0.1 + 0.4 * bad else "buses"
        texts.append(f"Post {i}: the {who} are {', '.join(words)}.")
        labels.append("abusive" if bad else "fine")
    return texts, labels


@pytest.fixture(scope="module")
def model():
    steps = TfidfVectorizer(min_df=3), LogisticRegression(class_weight={"abusive": 3, "fine": 1})
    return make_pipeline(*steps).fit(*posts(2000, 0))


@pytest.fixture(scope="module")
def corrected(model):
    return correct(model, *posts(800, 1), shortcuts=False)


def loss_on_test(model, nlp):
    texts, labels = posts(3000, 2)
    was, now = (f1_score(labels, m.predict(texts), average="macro") for m in (model, export(nlp)))
    return was - now


def test_recall_is_kept_until_the_user_moves_it(model, corrected):
    texts, labels = posts(3000, 2)

    def recall(classifier):
        return recall_score(labels, classifier.predict(texts), pos_label="abusive")

    assert recall(export(corrected)) == pytest.approx(recall(model), abs=0.06)
    milder = tune(corrected, *posts(800, 1), strength=0.2)
    assert recall(export(milder)) == pytest.approx(recall(model), abs=0.06)
    assert tune(corrected, *posts(800, 1)).get_pipe("debiased_textcat").calibration.shift is None


def test_the_table_covers_the_loss_and_is_saved(model, corrected, tmp_path):
    summary = corrected.get_pipe("debiased_textcat").summary
    assert summary.macro_f1.low < -loss_on_test(model, corrected) < summary.macro_f1.high
    assert {"auc", "precision", "recall", "false_positive_gap"} <= {r.metric for r in summary.rows}
    save_pipeline(corrected, tmp_path / "out")
    assert (tmp_path / "out" / "summary.txt").read_text("utf8").strip() == str(summary)
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["cross_validated"] is True
    pipe = clone(corrected).get_pipe("debiased_textcat")
    assert str(pipe.summary) == str(summary)
    pipe.strength = 0.1
    assert pipe.summary is None


def test_even_a_few_labels_give_a_table(model, caplog):
    correct(model, *posts(30, 1), shortcuts=False)
    assert "on 30 labelled texts:" in caplog.messages[-1] and "Macro-F1" in caplog.messages[-1]


def test_max_cost_limits_the_loss_and_names_what_stayed(model, corrected, caplog):
    assert loss_on_test(model, corrected) > 0.03
    nlp = correct(model, *posts(800, 1), shortcuts=False, max_cost=0.01)
    assert loss_on_test(model, nlp) <= 0.01
    assert "left in:" in caplog.messages[-1] and "words for religion" in caplog.messages[-1]
    assert nlp("Omar is calm.").cats == nlp("Greg is calm.").cats
    loose = correct(model, *posts(800, 1), shortcuts=False, max_cost=0.5)
    assert loose("Muslims are calm.").cats == corrected("Muslims are calm.").cats


@pytest.mark.parametrize("texts, cost", [((), 0.02), (posts(60, 1), 2), (posts(60, 1), -0.1)])
def test_a_cost_that_cannot_be_kept_is_refused(texts, cost, model):
    with pytest.raises(DebiasError, match="max_cost"):
        correct(model, *texts, max_cost=cost)


def terms(negatives, positives, seed):
    """Effects in which the weak words carry as much as the supported ones."""
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], [negatives, positives])
    supported, weak = (np.outer(2 * y - 1 + rng.normal(size=len(y)), [-1, 1]) for _ in range(2))
    return Effects(supported + weak, np.zeros((len(y), 2)), weak=weak), np.eye(2)[y]


@pytest.mark.parametrize("seed", range(5))
def test_lopsided_texts_give_a_cautious_removal_that_favours_no_label(seed):
    effects, truths = terms(188, 12, seed)
    assert search_removal(TASK, effects, truths).removal == 0.5
    new, _ = terms(2000, 2000, 9)
    logits = new.removed(Removal(1, 1), usual_weak(TASK, effects, truths)).factual
    assert logits.argmax(axis=1).mean() == pytest.approx(0.5, abs=0.1)


@given(st.floats(-2, 2), st.integers(0, 20))
def test_a_moved_threshold_is_moved_back(offset, seed):
    effects, truths = terms(60, 20, seed)
    moved = np.array([-offset, offset])
    shift = kept_shift(TASK, effects.factual, effects.factual + moved, truths)
    assert shift == pytest.approx(-moved, abs=1e-4)
