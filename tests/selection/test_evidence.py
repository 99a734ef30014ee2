import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.preprocessing import scale

from gridseer.selection.evidence import _negative_log_posterior, refine_weights

rng = np.random.default_rng(0)
INPUTS = scale(rng.normal(size=(150, 4)))
SIGNAL = np.sin(2.5 * INPUTS[:, 0]) + 0.7 * INPUTS[:, 1]
TARGET = scale(SIGNAL + rng.normal(0, 0.2, 150))
EVEN = np.full((2, 4), 0.25)


def test_the_gradient_agrees_with_finite_differences():
    scores = rng.normal(0, 0.5, 12)
    numerical = approx_fprime(scores, lambda at: _negative_log_posterior(at, INPUTS, TARGET, EVEN)[0], 1e-6)
    assert _negative_log_posterior(scores, INPUTS, TARGET, EVEN)[1] == pytest.approx(numerical, abs=1e-3)


def test_tells_a_curve_from_a_slope_and_both_from_noise():
    weights = refine_weights(INPUTS, TARGET, EVEN)
    assert weights.gaussian[0] > 20 * weights.gaussian[1:].max()
    assert weights.linear.argmax() == 1
    assert weights.noise**0.5 == pytest.approx(0.2 / SIGNAL.std(), rel=0.2)
