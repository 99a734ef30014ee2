import numpy as np
import pytest

from gridseer.svr.fit import Setting, fit_svr
from gridseer.svr.monotone import Lattice, MonotoneSum

POINTS = np.random.default_rng(0).uniform(-1, 1, (200, 6))


def fitted(target, dimensions, signs):
    kernel_sum, _ = fit_svr(POINTS, target, Setting(5, 0.5, 0.01, 1.0, narrow_share=0.3))
    return kernel_sum, MonotoneSum(kernel_sum, Lattice.fit(kernel_sum, POINTS, np.array(dimensions), np.array(signs)))


def test_a_fit_to_noise_follows_every_direction_exactly_and_past_the_training_range():
    signs = [1.0, -1.0, 1.0, 1.0, -1.0]
    _, monotone = fitted(np.random.default_rng(1).normal(size=200), range(5), signs)
    for dimension, sign in enumerate(signs):
        swept = np.repeat(1.5 * POINTS[:30], 40, axis=0)
        swept[:, dimension] = np.tile(np.linspace(-3, 3, 40), 30)
        assert (sign * np.diff(monotone.evaluate(swept).reshape(30, 40))).min() > -1e-12


def test_a_fit_that_was_in_order_keeps_its_values_and_its_interactions():
    a, b, c = POINTS.T[:3]
    kernel_sum, monotone = fitted((2 + c) * a - np.exp(b + a / 4), [0, 1], [1.0, -1.0])
    assert monotone.evaluate(POINTS) == pytest.approx(kernel_sum.evaluate(POINTS)[0], abs=0.03)
