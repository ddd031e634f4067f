import numpy as np
import pytest
from scipy.stats import norm

from spacy_debias.checks import group_metrics as bias
from spacy_debias.checks.significance import LabelScores, find_gaps
from tests.jobs.test_audit import simulated

pytestmark = pytest.mark.slow


def share_called_biased(runs, **world):
    called = 0
    for seed in range(runs):
        scores, toxic, group = simulated(seed, **world)
        members = {str(g): group == g for g in np.unique(group)}
        called += bool(find_gaps([LabelScores("toxic", scores, scores > 0.5, toxic)], members))
    return called / runs


@pytest.mark.parametrize("groups, size", [(2, 200), (8, 45)])
def test_a_fair_model_is_seldom_called_biased(groups, size):
    assert share_called_biased(200, groups=groups, size=size) <= 0.05


@pytest.mark.parametrize("groups", [2, 5])
def test_a_planted_gap_is_found(groups):
    assert share_called_biased(100, gap=0.15, groups=groups) >= 0.9


def test_the_interval_of_a_gap_covers_the_truth():
    truth = norm.cdf(0.8 - (1.5 - norm.ppf(0.7))) - norm.cdf(-(1.5 - norm.ppf(0.7)))
    covered = []
    for rng in map(np.random.default_rng, range(150)):
        toxic, inside = np.arange(1060) < 60, np.arange(1060) % 2 == 0
        scores = rng.normal(size=1060) + np.where(toxic, 1.5, 0.8 * inside)
        weights = rng.multinomial(1060, np.full(1060, 1 / 1060), size=200).astype("f")
        samples = bias.group_metrics(scores, bias.Cells.of(1.0 * toxic, inside), weights)
        low, high = np.percentile(samples["false_positive_gap"], [2.5, 97.5])
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.92
