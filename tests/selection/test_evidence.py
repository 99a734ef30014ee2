import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.preprocessing import scale

from gridseer.selection.evidence import Posterior, refine_weights

rng = np.random.default_rng(0)
INPUTS = scale(rng.normal(size=(150, 4)))
SIGNAL = np.sin(2.5 * INPUTS[:, 0]) + 0.7 * INPUTS[:, 1]
TARGET = scale(SIGNAL + rng.normal(0, 0.2, 150))
EVEN = np.full((2, 4), 0.25)


def test_the_gradient_agrees_with_finite_differences():
    posterior = Posterior(INPUTS, TARGET, EVEN, np.array([0, 1, 2, 2]))
    scores, posterior.row_noise = rng.normal(0, 0.5, posterior.size), rng.uniform(0.5, 3, 150)
    numerical = approx_fprime(scores, lambda at: posterior(at)[0], 1e-6)
    assert posterior(scores)[1] == pytest.approx(numerical, abs=1e-3)


def test_tells_a_curve_from_a_slope_and_both_from_noise():
    weights = refine_weights(INPUTS, TARGET, EVEN, np.arange(4)).weights
    assert weights.gaussian[0] > 20 * weights.gaussian[1:].max()
    assert weights.linear.argmax() == 1
    assert weights.noise**0.5 == pytest.approx(0.2 / SIGNAL.std(), rel=0.2)
