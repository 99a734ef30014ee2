import numpy as np
import pytest
from numpy.testing import assert_allclose

from gridseer.gaps.methods import candidates
from gridseer.gaps.methods.candidates import SHAPE, WINDOWS, Points


def by_polyfit(load, trust, at, window, robust, order, is_long):
    others = np.setdiff1d(np.flatnonzero(~np.isnan(load)), [at])
    rank, window = np.searchsorted(others, at), min(window, len(others))
    ranks = np.arange(window) + np.clip(rank - window // 2, 0, len(others) - window)
    near, away = others[ranks], np.abs(ranks - rank + 0.5)
    weights = (1 - (away / (away.max() + 0.01)) ** 3) ** 3 * (trust[near] if robust else 1)
    fit = np.polyfit(near - at, load[near], order, w=np.sqrt(weights))[-1]
    return np.clip(fit, load[near].min(), load[near].max()) if is_long or rank in (0, len(others)) else fit


@pytest.mark.parametrize("size", [20, 90])
@pytest.mark.parametrize(
    ("leave_out", "is_long", "widths"), [(False, False, 5), (False, True, 5), (False, False, 3), (True, False, 5)]
)
def test_every_candidate_is_a_weighted_polynomial_through_its_own_window(monkeypatch, size, leave_out, is_long, widths):
    monkeypatch.setattr(candidates, "CHUNK_POINTS", 7)
    rng = np.random.default_rng(0)
    load, trust = rng.uniform(0.2, 1, (2, size))
    load[[0, -1, *np.flatnonzero(rng.random(size) < 0.25)]] = np.nan
    at = np.flatnonzero(np.isnan(load) != leave_out)
    expected = [
        [by_polyfit(load, trust, point, WINDOWS[width], robust, order, is_long) for point in at]
        for width, robust, order in np.ndindex(widths, *SHAPE[1:])
    ]
    assert_allclose(Points(load, trust).fits(at, is_long, widths, leave_out), expected, rtol=1e-7)
