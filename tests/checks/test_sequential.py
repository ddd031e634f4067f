import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.audit_worlds import FAIR, verdicts
from spacy_debias.checks.columns import column_groups
from spacy_debias.checks.sequential import AlphaSpending, e_value


@given(st.lists(st.floats(0, 1), max_size=7))
def test_random_signs_win_nothing_on_average(sizes):
    signs = 1 - 2 * (np.arange(2 ** len(sizes))[:, None] >> np.arange(len(sizes)) & 1)
    assert np.mean([e_value(user_rows * sizes) for user_rows in signs]) == pytest.approx(1)


def test_the_shares_of_an_account_add_up_to_no_more_than_it_has():
    assert (
        0.0099 < sum(1 / AlphaSpending(0.01, failures).needed for failures in range(2000)) <= 0.01
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", FAIR)
def test_a_fair_world_is_not_called_biased(name):
    """The benchmark counts hundreds of each. This keeps its worlds in working order."""
    assert True not in verdicts(FAIR[name], range(1))


@given(st.lists(st.floats(-1e9, 1e9) | st.integers(0, 99), min_size=1, max_size=80))
def test_every_number_is_in_exactly_one_group(numbers):
    groups = column_groups(list(map(str, numbers))).single
    assert (np.sum(list(groups.values()), axis=0) == 1).all() and len(groups) <= 10
