import numpy as np
import pytest
import shap
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias.attribution.shapley_library import explain_with_shap
from spacy_debias.attribution.shapley_sampling import make_plan
from spacy_debias.attribution.shapley_textcnn import explain_convolution
from tests.helpers import brute_force, relative_error

seeds = st.integers(0, 2**31)


def network(n, seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(n, 8)), rng.normal(size=(8, 2))
    return lambda present: np.tanh(present @ first / 2) @ second


def exact(worth, n):
    return brute_force(lambda s: worth(np.array([[i in s for i in range(n)]]))[0], n)


def sample(worth, n, budget, seed=0):
    plan = make_plan(n, budget, seed)
    return plan, plan.solve(worth(plan.present()))


@given(st.integers(1, 7), seeds)
@pytest.mark.slow
def test_enumeration_matches_the_definition_and_shap(n, seed):
    worth = network(n, seed)
    assert sample(worth, n, 2**n + 8)[1].values == pytest.approx(exact(worth, n))
    assert explain_with_shap(worth, n, 500, 0).values == pytest.approx(exact(worth, n))


@given(st.integers(1, 300), st.integers(8, 400), seeds)
def test_sampling_adds_up_within_its_budget(n, budget, seed):
    worth = network(n, seed)
    plan, found = sample(worth, n, budget, seed)
    assert len(plan.coalitions) <= budget
    assert found.value == pytest.approx(worth(np.ones((1, n)))[0])
    assert found.base + found.values.sum(axis=0) == pytest.approx(found.value)
    assert (found.group_size > 1) == (plan.coalitions.shape[1] < n)


def test_pairing_is_exact_for_two_way_interactions():
    pairs = np.random.default_rng(0).normal(size=(30, 30))
    _, found = sample(lambda z: np.einsum("ki,ij,kj->k", z, pairs, z)[:, None], 30, None)
    assert found.values[:, 0] == pytest.approx((pairs + pairs.T).sum(axis=0) / 2)
    assert found.errors == pytest.approx(0, abs=1e-6)


def test_sampling_reports_errors_of_the_right_size():
    worth = network(11, 1)
    truth, runs = exact(worth, 11), [sample(worth, 11, 120, seed)[1] for seed in range(30)]
    actual = np.sqrt(np.mean([(run.values - truth) ** 2 for run in runs]))
    reported = np.sqrt(np.mean([run.errors**2 for run in runs]))
    assert 0.5 < reported / actual < 2
    assert relative_error(runs[0].values, truth) < 0.15


def test_shap_engine_groups_long_texts_and_leaves_numpy_alone():
    np.random.seed(5)
    found = explain_with_shap(network(60, 0), 60, 50, 1)
    assert np.random.random() == np.random.RandomState(5).random()
    assert found.group_size == 3
    assert found.base + found.values.sum(axis=0) == pytest.approx(found.value)


def convolution(n, seed, widths=(1, 2, 5), filters=19):
    """Random tables, and the same network written plainly."""
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(n, sum(widths) * filters)).astype("f")
    bias = rng.normal(size=len(widths) * filters).astype("f")
    output = rng.normal(size=(3, len(bias))), rng.normal(size=3)

    def one(present):
        parts, pooled = (table * present[:, None]).reshape(n, -1, filters), []
        for k, width in enumerate(widths):
            own = np.pad(parts[:, sum(widths[:k]) :][:, :width], [(width - 1,) * 2, (0, 0), (0, 0)])
            pooled.append(sum(own[o : o + n + width - 1, o] for o in range(width)).max(axis=0))
        return output[0] @ np.maximum(np.concatenate(pooled) + bias, 0) + output[1]

    def explain(pairs, seed=0):
        return explain_convolution(table, np.arange(n), np.array(widths), bias, output, pairs, seed)

    return (lambda rows: np.array([one(row) for row in rows])), explain


@given(st.integers(1, 200), seeds)
def test_tables_add_up_to_the_plain_network(n, seed):
    worth, explain = convolution(n, seed)
    found = explain(1)
    assert found.base == pytest.approx(worth(np.zeros((1, n)))[0], abs=1e-4)
    assert found.base + found.values.sum(axis=0) == pytest.approx(
        worth(np.ones((1, n)))[0], abs=1e-3
    )


@pytest.mark.parametrize("n", [1, 2, 5, 8])
def test_tables_converge_to_brute_force_and_to_shap(n):
    worth, explain = convolution(n, n)
    truth = exact(worth, n)
    assert relative_error(explain(5000).values, truth) < 0.01
    oracle = shap.ExactExplainer(worth, shap.maskers.Independent(np.zeros((1, n))))
    assert oracle(np.ones((1, n))).values[0] == pytest.approx(truth, abs=1e-4)


def test_tables_report_errors_of_the_right_size():
    worth, explain = convolution(8, 0)
    truth, runs = exact(worth, 8), [explain(3, seed) for seed in range(40)]
    actual = np.sqrt(np.mean([(run.values - truth) ** 2 for run in runs]))
    assert np.sqrt(np.mean([run.errors**2 for run in runs])) == pytest.approx(actual, rel=0.15)
