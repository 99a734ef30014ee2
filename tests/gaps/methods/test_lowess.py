import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.nonparametric.smoothers_lowess import lowess

from gridseer.gaps.methods.local_fits import bisquare, fixed_lowess, local_fits, tricube
from gridseer.gaps.methods.lowess import MAX_STEPS, TunedLowess
from tests.gaps.meters import estimated, fill, household, office, rmse, without


def thinned(load, share=0.1):
    return without(load, np.random.default_rng(1).random(len(load)) < share)


@pytest.mark.parametrize("span", [0.02, 0.1, 0.5])
def test_fixed_window_agrees_with_statsmodels(span):
    load = thinned(office(10), 0.2)
    gap, steps = np.isnan(load), np.arange(len(load), dtype=float)
    expected = lowess(load[~gap], steps[~gap], frac=span, it=0, xvals=steps[gap])
    assert_allclose(fixed_lowess(load, span)[gap], expected, rtol=1e-8)


def test_robust_weights_agree_with_statsmodels():
    load, steps = household(2), np.arange(96.0)
    residuals = load - lowess(load, steps, frac=1, it=0, return_sorted=False)
    offsets = (steps[:, None] - steps) / np.maximum(steps, steps[::-1])
    ours = local_fits(offsets, np.tile(load[:, None], 96), tricube(offsets) * bisquare(residuals)[:, None])[1]
    assert_allclose(ours, lowess(load, steps, frac=1, it=1, return_sorted=False), rtol=1e-3)


def test_each_order_agrees_with_a_weighted_polynomial_fit():
    rng = np.random.default_rng(0)
    offsets, values = rng.uniform(-1, 1, (2, 12))
    fits = local_fits(offsets[:, None], values[:, None], tricube(offsets)[:, None])[:, 0]
    assert_allclose(fits, [np.polyfit(offsets, values, order, w=np.sqrt(tricube(offsets)))[-1] for order in range(3)])


def test_the_search_starts_as_published_and_its_weighted_mean_is_the_fill():
    load = thinned(office(7))
    tuned, at = TunedLowess(load), np.flatnonzero(np.isnan(load))
    for search, value in zip(tuned.explain(at, unit=1), tuned.predict(load, at), strict=True):
        steps = search["steps"]
        assert (steps[0]["window"], steps[0]["order"]) == (20, 1)
        assert len(steps) <= MAX_STEPS
        assert sum(step["weight"] * step["prediction"] for step in steps) == pytest.approx(value)
        assert max(steps, key=lambda step: step["weight"])["error"] == min(step["error"] for step in steps)


def test_a_load_without_gaps_has_no_search_to_explain():
    assert TunedLowess(office(2)).explain(np.zeros(0, np.int64), unit=1) == []


@pytest.mark.parametrize("truth", [office(noise=0.002), household()], ids=["smooth", "spiky"])
def test_tuning_beats_a_straight_line(truth):
    sent = thinned(truth)
    assert rmse(fill(sent, method="lowess"), truth) < 0.95 * rmse(fill(sent, method="linear"), truth)


def test_spiky_loads_are_not_under_filled():
    truth = household(200)
    filled = fill(thinned(truth, 0.3), method="lowess")
    assert filled.values[estimated(filled)].sum() == pytest.approx(truth[estimated(filled)].sum(), rel=0.06)
