import numpy as np
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from gridseer.gaps.methods.kriging import CHUNK_STEPS, Kriging
from tests.gaps.meters import without

MEMORY = 0.8
EXACT = Kriging(np.array([1 + MEMORY**2, -MEMORY]))


def autoregression(size):
    return lfilter([1], [1, -MEMORY], np.random.default_rng(0).normal(size=size))


def test_the_banded_solve_agrees_with_dense_kriging():
    series = without(autoregression(120), [5, 9, 10], slice(40, 70))
    gap, steps = np.isnan(series), np.arange(120)
    covariance = MEMORY ** np.abs(steps[:, None] - steps)
    expected = covariance[gap][:, ~gap] @ np.linalg.solve(covariance[~gap][:, ~gap], series[~gap])
    assert_allclose(EXACT.fill(series)[gap], expected, atol=1e-10)


def test_the_fit_recovers_a_known_covariance():
    series = autoregression(20_000)
    holes = without(series, slice(7, None, 10))
    assert np.std(Kriging.fit(holes, per_day=48).fill(holes) - EXACT.fill(holes)) < 0.02


def test_a_gap_across_two_chunks_is_filled_as_one():
    series = without(autoregression(CHUNK_STEPS + 500), slice(CHUNK_STEPS - 5, CHUNK_STEPS + 5))
    assert_allclose(EXACT.fill(series)[-600:], EXACT.fill(series[-600:]), atol=1e-10)
