import dataclasses

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias import Calibration, DebiasError
from spacy_debias.correction.fusion import Effects
from spacy_debias.correction.search import DevSet, StrengthBasis
from spacy_debias.task import Task

TASK = Task(("bad", "fine"))


def dev_set(n, shift_bad, shift_fine, seed=0):
    rng = np.random.default_rng(seed)
    bad, inside = rng.random(n) < 0.3, rng.random(n) < 0.4
    z = rng.normal(size=n) + 2 * bad - 1 + inside * np.where(bad, shift_bad, shift_fine)
    effects = Effects(np.outer(z, [0.5, -0.5]), np.array([-0.4, 0.4]), inside.astype(int))
    return DevSet(TASK, effects, np.eye(2)[1 - bad], [0])


def test_the_strength_balances_the_two_gaps():
    dev = dev_set(20_000, 0, 1.2)
    strength, _ = dev.choose_strength()
    assert 0 < strength < 1
    assert np.abs(dev.gaps(strength)).max() < min(np.abs(dev.gaps(other)).max() for other in (0, 1))


def test_nothing_is_shifted_with_no_gap_or_too_few_texts():
    assert dev_set(2000, 0, 0).choose_strength() == (0, StrengthBasis.NO_GAP)
    assert dev_set(30, 2, 2).choose_strength() == (0, StrengthBasis.TOO_FEW_TEXTS)


@given(st.floats(0.02, 0.98), st.booleans())
def test_a_goal_is_just_met(goal, is_recall):
    dev = dev_set(1000, 1, 1)
    calibration = dev.meet_goal(
        Calibration(0.5),
        dev.task.labels[dev.focus[0]],
        *((None, goal) if is_recall else (goal, None)),
    )
    flagged = calibration.logits(TASK, dev.effects).argmax(axis=1) == 0
    rate = flagged[dev.truths[:, 0] == is_recall].mean()
    assert 0 <= (rate - goal if is_recall else goal - rate) + 1e-9 < 0.01


def test_a_goal_that_the_data_cannot_measure_says_what_it_takes():
    dev = dev_set(100, 1, 1)
    with pytest.raises(DebiasError, match="1000 texts without"):
        dev.meet_goal(Calibration(), dev.task.labels[dev.focus[0]], 0.001, None)


def test_a_calibration_is_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Calibration().sigma = 1


@pytest.mark.parametrize("key, value", [("sigma", 1.9), ("strength", 0.33), ("threshold", 0.9)])
@pytest.mark.slow
def test_a_setting_is_overridden_on_loading_and_then_kept(fitted, tmp_path, key, value):
    text = "A Korean cook was great"
    plain = spacy.load(fitted / "debiased")
    before = plain(text).cats
    setattr(plain.get_pipe("debiased_textcat"), key, value)
    loaded = spacy.load(fitted / "debiased", config={f"components.debiased_textcat.{key}": value})
    loaded.to_disk(tmp_path)
    assert spacy.load(tmp_path)(text).cats == loaded(text).cats == plain(text).cats != before


@pytest.mark.parametrize("text", ["", "Canada", "Sikh", "Emily", "Muslims.", "Emily, Omar"])
def test_a_mention_alone_gets_the_class_prior(invariant, text):
    pipe = invariant.get_pipe("debiased_textcat")
    prior = pipe.task.probabilities(np.array(pipe.corrector.prior))
    assert list(invariant(text).cats.values()) == pytest.approx(prior)
