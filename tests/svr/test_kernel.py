import numpy as np
import pytest
from numpy.testing import assert_allclose

from gridseer.svr.kernel import KernelSum

rng = np.random.default_rng(0)


@pytest.fixture
def kernel_sum():
    return KernelSum(
        columns=np.array([2, 0]),
        centre=np.array([1.0, -1.0]),
        scale=np.array([0.5, 2.0]),
        vectors=rng.normal(size=(300, 2)),
        coefficients=rng.normal(size=300),
        slopes=np.array([0.3, -0.2]),
        gamma=0.7,
        intercept=4.0,
    )


def test_prediction_follows_the_formula_across_blocks(kernel_sum):
    inputs = rng.normal(size=(500, 3))
    points = (inputs[:, [2, 0]] - [1, -1]) * [0.5, 2]
    distances = ((points[:, None] - kernel_sum.vectors) ** 2).sum(axis=2)
    expected = 4 + points @ [0.3, -0.2] + np.exp(-0.7 * distances) @ kernel_sum.coefficients
    assert_allclose(KernelSum.from_dict(kernel_sum.to_dict()).predict(inputs), expected)
    assert_allclose(kernel_sum.evaluate(points)[1], 0.7 * distances.min(axis=1), atol=1e-12)


def test_contributions_add_up_to_the_change_from_the_origin(kernel_sum):
    points = rng.normal(size=(200, 2))
    change = kernel_sum.evaluate(points)[0] - kernel_sum.evaluate(np.zeros((1, 2)))[0]
    assert_allclose(kernel_sum.contributions(points).sum(axis=1), change, atol=1e-6)


def test_an_absurd_input_gives_a_finite_value(kernel_sum):
    assert np.isfinite(kernel_sum.predict(np.array([[1e300, 0, -1e300]]))).all()
