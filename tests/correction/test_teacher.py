"""A teacher's opinions are held out, blind to groups, and no part of the saved model."""

import numpy as np
import pytest
import spacy

from spacy_debias import DebiasError, fit
from spacy_debias.correction.teacher import Opinions, held_out_opinions
from spacy_debias.models.tokens import Tokens
from spacy_debias.task import Task
from tests.helpers import OVERRIDES, TINY_BERT, clone, examples, pairs

THREE = Task(("a", "b", "c"))


def test_an_opinion_follows_the_features_and_not_the_texts_own_label():
    answers = np.arange(300) % 3
    features = np.hstack([np.eye(3)[answers], np.eye(300)])
    truths = np.eye(3, dtype="f")[answers]
    opinions = held_out_opinions(THREE, features, truths)
    assert (opinions.argmax(axis=1) == answers).all()
    np.testing.assert_allclose(opinions.sum(axis=1), 1, atol=1e-5)
    truths[0] = [0, 0, 1]
    np.testing.assert_array_equal(held_out_opinions(THREE, features, truths)[0], opinions[0])


def test_a_label_that_no_other_fold_has_gets_no_opinion():
    truths = np.eye(3, dtype="f")[[2, *np.arange(99) % 2]]
    opinions = held_out_opinions(THREE, truths, truths)
    assert np.isnan(opinions).any(axis=1).tolist() == [True] + [False] * 99


def test_each_of_several_labels_is_judged_where_it_is_known():
    task, rows = Task(("often", "never"), exclusive=False), np.arange(100)
    truths = np.stack([rows % 2, rows * 0], axis=1).astype("f")
    features = truths.copy()
    truths[7, 0] = np.nan
    opinions = held_out_opinions(task, features, truths)
    assert np.isnan(opinions[7, 0]) and np.isnan(opinions[:, 1]).all()
    assert ((opinions[:, 0] > 0.5) == (truths[:, 0] == 1)).all()


def test_targets_lie_halfway_and_keep_what_is_missing():
    nlp = spacy.blank("en")
    readings = Tokens.of([nlp("known"), nlp("known"), nlp("new")])
    opinions = Opinions({readings.orths[:1].tobytes(): np.array([0.6, np.nan], "f")})
    truths = np.array([[1, 0], [np.nan, 1], [1, 0]], "f")
    np.testing.assert_allclose(opinions.targets(readings, truths), [[0.8, 0], [np.nan, 1], [1, 0]])


def test_the_teacher_reads_no_name(invariant, monkeypatch):
    nlp, read = clone(invariant), []

    def encoder(texts):
        read.extend(texts)
        return np.random.default_rng(0).normal(size=(len(texts), 4))

    monkeypatch.setattr("spacy_debias.pipeline.debiased.load_teacher", lambda *_: encoder)
    data = examples(nlp, n=40)
    for example, name in zip(data, ("Emily", "Jamal")):
        example.predicted = nlp.make_doc(f"{name} said that the soup was great.")
    nlp.get_pipe("debiased_textcat").initialize(lambda: data, nlp=nlp, teacher=True)
    assert read[0] == read[1] and read[0].endswith("the soup was great.")


def test_of_too_many_sorted_texts_the_teacher_gets_each_label(invariant, monkeypatch):
    nlp, given = clone(invariant), []
    monkeypatch.setattr("spacy_debias.correction.methods.MAX_TEXTS", 10)
    monkeypatch.setattr(Opinions, "of", lambda *arguments: given.append(arguments[-1]))
    data = sorted(examples(nlp, n=100), key=lambda example: example.y.cats["positive"])
    nlp.get_pipe("debiased_textcat").initialize(lambda: data, nlp=nlp, teacher=TINY_BERT)
    assert len(given[0]) == 10 and given[0].sum(axis=0).min() >= 3


@pytest.mark.slow
def test_a_teacher_changes_the_corrected_model_alone_and_is_not_saved(few_swaps):
    data = pairs("train", 300), pairs("dev", 100), pairs("test", 100)
    plain, taught = (
        fit(*data, overrides=OVERRIDES, shortcuts=False, teacher=own) for own in (False, TINY_BERT)
    )
    text = "The soup was great."
    assert taught.baseline(text).cats == plain.baseline(text).cats
    assert 0.5 < taught.nlp(text).cats["positive"] != plain.nlp(text).cats["positive"]
    assert len(taught.nlp.to_bytes()) == pytest.approx(len(plain.nlp.to_bytes()), rel=0.01)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"teacher": True, "method": "paper"}, "Only the invariant method"),
        ({"teacher": 3}, "a sentence encoder's name"),
        ({"teacher": "./no/such/folder"}, "no/such/folder"),
    ],
)
def test_a_bad_teacher_is_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(DebiasError, match=message):
        fit(pairs("train", 100), output=tmp_path / "out", overrides=OVERRIDES, **arguments)
    assert not (tmp_path / "out" / "baseline").exists()


def test_a_config_names_the_teacher_as_spacy_passes_any_setting(invariant, monkeypatch):
    nlp, asked = clone(invariant), []
    monkeypatch.setattr(Opinions, "of", lambda encoder, *_: asked.append(encoder.width))
    nlp.config["initialize"]["components"]["debiased_textcat"] = {"teacher": TINY_BERT}
    with nlp.select_pipes(enable="debiased_textcat"):
        nlp.initialize(lambda: examples(nlp, n=40))
    assert asked == [128]
