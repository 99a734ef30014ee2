import numpy as np
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from gridseer.gaps.methods.kriging import CHUNK_STEPS, Kriging
from tests.gaps.meters import without

MEMORY = 0.8
EXACT = Kriging(np.array([[1 + MEMORY**2, -MEMORY]]))


def autoregression(size):
    return lfilter([1], [1, -MEMORY], np.random.default_rng(0).normal(size=size))


def filled(kriging, series):
    return kriging.fill(series[None], np.arange(len(series)))[0]


def test_the_banded_solve_agrees_with_dense_kriging():
    series = without(autoregression(120), [5, 9, 10], slice(40, 70))
    gap, steps = np.isnan(series), np.arange(120)
    covariance = MEMORY ** np.abs(steps[:, None] - steps)
    expected = covariance[gap][:, ~gap] @ np.linalg.solve(covariance[~gap][:, ~gap], series[~gap])
    assert_allclose(filled(EXACT, series)[gap], expected, atol=1e-10)


def test_the_fit_recovers_a_known_covariance():
    series = autoregression(20_000)
    holes = without(series, slice(7, None, 10))
    assert np.std(filled(Kriging.fit(holes[None], per_day=48), holes) - filled(EXACT, holes)) < 0.02


def test_a_gap_across_two_chunks_is_filled_as_one():
    series = without(autoregression(CHUNK_STEPS + 500), slice(CHUNK_STEPS - 5, CHUNK_STEPS + 5))
    assert_allclose(filled(EXACT, series)[-600:], filled(EXACT, series[-600:]), atol=1e-10)


def test_rows_filled_together_are_filled_as_they_are_alone():
    series = without(autoregression(900), slice(3), slice(7, None, 10), slice(400, 450), slice(890, None))
    rows = np.array([series, series**2, series * 0])
    alone = [filled(Kriging.fit(row[None], per_day=48), row) for row in rows]
    assert_allclose(Kriging.fit(rows, per_day=48).fill(rows, np.arange(900)), alone, atol=1e-8)


def test_leaving_out_a_long_gap_hardly_changes_the_fills_beside_it():
    drift = np.cumsum(np.random.default_rng(1).normal(scale=0.1, size=4000))
    series = without(autoregression(4000) + drift - drift.mean(), slice(7, None, 10), slice(1500, 2500))
    kriging, beside = Kriging.fit(series[None], per_day=96), np.array([1487, 1497, 1500, 2499, 2507])
    assert_allclose(kriging.fill(series[None], beside)[0], filled(kriging, series)[beside], atol=0.02)
