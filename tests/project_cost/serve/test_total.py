import numpy as np
import pytest
from scipy import stats

from gridseer.intervals import SCORES, ErrorCurve
from gridseer.project_cost.serve.total import simulate_totals

NORMAL = ErrorCurve(SCORES)


@pytest.mark.parametrize("count", [100, 100_000])
def test_the_total_of_many_independent_projects_is_the_sum_of_their_means(count):
    totals = simulate_totals(np.ones(count), np.full(count, 0.8), np.zeros(count), NORMAL)
    assert np.median(totals) == pytest.approx(count * stats.lognorm(0.8).mean(), rel=0.02)


def test_an_error_that_all_projects_share_does_not_average_out():
    totals = simulate_totals(np.ones(50), np.full(50, 0.5), np.ones(50), NORMAL)
    assert np.quantile(totals, [0.1, 0.9]) == pytest.approx(50 * stats.lognorm(0.5).ppf([0.1, 0.9]), rel=0.03)


def test_the_order_of_the_rows_does_not_matter():
    costs, spreads, shared = np.array([1.0, 5.0, 3.0]), np.array([0.2, 0.1, 0.4]), np.full(3, 0.1)
    backwards = simulate_totals(costs[::-1], spreads[::-1], shared, NORMAL)
    assert list(simulate_totals(costs, spreads, shared, NORMAL)) == list(backwards)
