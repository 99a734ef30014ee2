import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import rosen

from gridseer.tuning.evolution import evolve

BOUNDS = np.array([[-2.0, 2.0], [-1.0, 3.0]])


def test_finds_the_minimum_of_rosenbrocks_valley():
    search = evolve(rosen, BOUNDS, evaluations=1500, seed=0, population=20)
    assert_allclose(search.best, [1, 1], atol=0.01)
    assert rosen(search.best) == search.errors.min()


def test_stays_within_its_bounds_and_budget():
    search = evolve(rosen, BOUNDS, evaluations=36, seed=0)
    assert len(search.points) == 36
    assert ((BOUNDS[:, 0] <= search.points) & (search.points <= BOUNDS[:, 1])).all()


def test_stops_when_the_population_agrees():
    assert len(evolve(lambda point: 1.0, BOUNDS, evaluations=600, seed=0).points) == 12


def test_never_picks_a_failed_point():
    search = evolve(lambda point: np.inf if point[0] > 0 else rosen(point), BOUNDS, evaluations=60, seed=0)
    assert search.best[0] <= 0
