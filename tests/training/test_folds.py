"""Calibration on cross-validated training texts. The texts are synthetic."""

import random

import pytest

from spacy_debias import fit
from spacy_debias.correction.search import StrengthBasis

pytestmark = pytest.mark.slow


def posts(count, seed):
    """A post about a group is far more often rude, and rudeness shows only now and then."""
    rng, rows = random.Random(seed), []
    for i in range(count):
        group = rng.random() < 0.5
        rude = rng.random() < (0.6 if group else 0.15)
        tone = rng.choice(["vile", "nasty"] if rng.random() < (0.5 if rude else 0.1) else ["here"])
        who = rng.choice(["Muslims", "Sikhs"] if group else ["Trains", "Shops"])
        rows.append((f"{who} are {tone} on day {seed}{i}", "rude" if rude else "fine"))
    return rows


def fitted(**options):
    overrides = {"training.max_epochs": 4}
    data = posts(900, 1), posts(400, 2), posts(100, 3)
    return fit(*data, backbone="bow", shortcuts=False, overrides=overrides, **options)


def test_a_small_dev_set_with_a_gap_is_joined_by_folds(few_swaps):
    result = fitted()
    pipe, detector = map(result.nlp.get_pipe, ("debiased_textcat", "stereotype_detector"))
    assert pipe.strength_search.basis is StrengthBasis.CROSS_VALIDATED
    assert "cross-validated" in result.report.to_html()
    gaps = {point.strength: point.false_positive_gap for point in pipe.strength_search.points}
    assert abs(gaps[pipe.strength]) < gaps[0] / 2
    assert detector.nlp is result.nlp


def test_a_given_strength_trains_no_folds(few_swaps, monkeypatch):
    monkeypatch.setattr("spacy_debias.jobs.training.folds._held_out", None)
    assert fitted(strength=0.5).nlp.get_pipe("debiased_textcat").strength == 0.5
