import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gridseer.intervals import ErrorCurve


@pytest.mark.parametrize("errors", [stats.norm(), stats.t(3), stats.skewnorm(5, loc=-0.674)], ids=lambda d: d.dist.name)
@pytest.mark.parametrize("count", [20, 200])
@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_bounds_hold_the_share_of_new_errors_that_they_promise(errors, count, level):
    samples = errors.rvs((150, count), random_state=0)
    bounds = np.array([ErrorCurve.fit(sample).bounds(level) for sample in samples])
    assert np.diff(errors.cdf(bounds)).mean() == pytest.approx(level, abs=0.03)


def test_many_skewed_errors_give_skewed_bounds():
    errors = np.random.default_rng(0).exponential(size=3000) - np.log(2)
    assert ErrorCurve.fit(errors).bounds(0.8) == pytest.approx(stats.expon.ppf([0.1, 0.9]) - np.log(2), abs=0.1)


@given(st.lists(st.floats(-100, 100), min_size=2, max_size=50), st.floats(0.01, 0.999))
def test_bounds_surround_the_estimate_and_match_the_percentiles(errors, level):
    curve = ErrorCurve.fit(np.array(errors))
    lower, upper = bounds = curve.bounds(level)
    assert lower < 0 < upper
    assert curve.share_below(bounds) == pytest.approx([(1 - level) / 2, (1 + level) / 2], abs=1e-4)
