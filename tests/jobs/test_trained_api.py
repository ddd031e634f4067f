import json

import pandas
import pytest
import spacy

from spacy_debias import DebiasError, correct, evaluate, predict, tune
from tests.helpers import clone, pairs, prejudiced

TEXTS, LABELS = map(list, zip(*pairs("dev", 150)))


def test_tune_returns_a_copy_that_meets_the_goal(invariant):
    before = invariant(TEXTS[0]).cats
    tuned = tune(invariant, TEXTS, LABELS, min_recall=0.98, positive_label="negative")
    negative = [text for text, label in zip(TEXTS, LABELS) if label == "negative"]
    flagged = [doc.cats["negative"] > 0.5 for doc in clone(tuned).pipe(negative)]
    assert 0.98 <= sum(flagged) / len(negative) < 1
    tuned.get_pipe("stereotype_detector").review({"soup": "correct"})
    assert tuned("the soup was good").cats == tuned("the Omar was good").cats
    assert invariant("the soup was good").cats != invariant("the Omar was good").cats
    assert invariant(TEXTS[0]).cats == before


def test_tune_needs_texts_only_for_a_search():
    nlp = correct(prejudiced)
    tuned = tune(nlp, threshold=0.9, positive_label="toxic")
    assert nlp("stupid").cats["toxic"] > 0.5 > tuned("stupid").cats["toxic"]
    with pytest.raises(DebiasError, match="takes labelled texts"):
        tune(nlp, min_recall=0.9)


def test_evaluate_gives_what_fit_measured(fitted, files):
    frame = pandas.read_json(files / "test.jsonl", lines=True)
    report = evaluate(spacy.load(fitted / "debiased"), frame)
    assert (
        report.to_dict()["models"]
        == json.loads((fitted / "metrics.json").read_text("utf8"))["models"]
    )


def test_predict_takes_any_iterable_and_leaves_the_pipeline_as_it_is(baseline):
    rows = list(predict(baseline, iter(TEXTS[:3]), explain=True))
    assert [row["cats"] for row in rows] == [doc.cats for doc in baseline.pipe(TEXTS[:3])]
    assert [row["stereotype"]["text"] for row in rows] == TEXTS[:3]
    assert baseline.pipe_names == ["textcat"] and list(predict(baseline, [])) == []


@pytest.mark.parametrize("function", [tune, evaluate])
def test_they_say_what_they_take(function, baseline):
    with pytest.raises(DebiasError, match="not a corrected pipeline"):
        function(baseline, TEXTS, LABELS)
    with pytest.raises(DebiasError, match="got a function"):
        function(prejudiced, TEXTS, LABELS)
    with pytest.raises(DebiasError, match="found no labels"):
        function(baseline, TEXTS)
