import numpy as np
import pytest
from scipy.optimize import minimize

from gridseer.online_rate.forecast.fit import _least_absolute_blend


def test_no_convex_blend_has_a_smaller_absolute_error():
    random = np.random.default_rng(0)
    misses = random.standard_t(3, (200, 4)) + random.normal(size=(200, 1))
    blend = _least_absolute_blend(misses)
    theirs = minimize(
        lambda weights: np.abs(misses @ weights).sum(),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    )
    assert blend.min() >= 0
    assert blend.sum() == pytest.approx(1)
    assert np.abs(misses @ blend).sum() <= theirs.fun + 1e-6
