import numpy as np
import pytest
from numpy.testing import assert_allclose
from skopt.benchmarks import branin

from gridseer.tuning.bayes import estimated_best, estimated_errors, optimise

BOUNDS = np.array([[-5.0, 5.0], [-5.0, 5.0]])


def bowl(point):
    return 1 + (point[0] - 2) ** 2 + (point[1] + 1) ** 2


@pytest.mark.parametrize("seed", range(3))
def test_finds_the_bottom_of_a_bowl_in_twenty_evaluations(seed):
    search = optimise(bowl, BOUNDS, evaluations=20, seed=seed)
    assert len(search.points) == 20
    assert_allclose(search.best, [2, -1], atol=0.4)


def test_comes_near_the_known_minimum_of_branins_function():
    search = optimise(branin, np.array([[-5.0, 10.0], [0.0, 15.0]]), evaluations=40, seed=0)
    assert branin(search.best) < 0.398 + 0.15


def test_the_estimates_follow_the_observed_errors():
    search = optimise(bowl, BOUNDS, evaluations=20, seed=0)
    assert_allclose(estimated_best(search), np.minimum.accumulate(search.errors), rtol=0.15)
    near, far = estimated_errors(search, np.array([[2.0, -1.0], [-3.0, 3.0]]))
    assert near < 1.3 and far > 10


def test_never_picks_a_failed_point():
    search = optimise(lambda point: np.inf if point[0] > 1 else bowl(point), BOUNDS, evaluations=20, seed=0)
    assert np.isinf(search.errors).any()
    assert search.best[0] <= 1
