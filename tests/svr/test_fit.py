import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from gridseer.svr.fit import LANDMARKS, MOST_EXACT_ROWS, Setting, fit_svr, solve_dual


def wavy(rows, seed=0):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rows, 3))
    truth = np.sin(2 * points[:, 0]) + 0.5 * points[:, 1]
    return points, truth + rng.normal(0, 0.1, rows), truth


def test_prediction_agrees_with_scikit_learns_svr():
    (points, target, _), (unseen, _, _) = wavy(150), wavy(50, seed=1)
    ours, rows = fit_svr(points, target, Setting(c=3, gamma=0.4, epsilon=0.1))
    reference = SVR(C=3, gamma=0.4, epsilon=0.1).fit(points, target)
    assert_allclose(ours.predict(unseen), reference.predict(unseen), atol=2e-3)
    assert_allclose(ours.vectors, points[rows])


def test_a_linear_part_agrees_with_the_same_kernel_given_to_scikit_learn():
    (points, target, _), (unseen, _, _) = wavy(150), wavy(50, seed=1)
    linear = np.array([0.1, 0.5, 0.0])
    reference = SVR(kernel=lambda a, b: rbf_kernel(a, b, gamma=0.4) + (a * linear) @ b.T, C=3).fit(points, target)
    ours, _ = fit_svr(points, target, Setting(3, 0.4, 0.1, linear))
    assert_allclose(ours.predict(5 * unseen), reference.predict(5 * unseen), atol=1e-2)


def test_a_fit_that_cannot_converge_stops_and_says_so():
    points, target, _ = wavy(150)
    kernel = rbf_kernel(points, gamma=0.01)
    assert not solve_dual(kernel, target, Setting(1e5, 0.01, 0.01)).converged
    assert solve_dual(kernel, target, Setting(1, 0.01, 0.01)).converged


@pytest.mark.parametrize("linear", [0.0, 0.5])
def test_a_large_table_is_fitted_on_landmarks_as_well_as_exactly(linear):
    (points, target, _), (unseen, _, truth) = wavy(MOST_EXACT_ROWS + 1), wavy(500, seed=1)
    ours, _ = fit_svr(points, target, Setting(1, 0.4, 0.05, linear))
    exact = SVR(C=1, gamma=0.4, epsilon=0.05).fit(points, target)
    assert len(ours.vectors) == LANDMARKS
    assert np.abs(ours.predict(unseen) - truth).mean() < 1.1 * np.abs(exact.predict(unseen) - truth).mean()


def test_a_target_inside_the_tube_gives_a_constant():
    points, _, _ = wavy(30)
    ours, _ = fit_svr(points, np.full(30, 2.0), Setting(1, 1, 0.1))
    assert_allclose(ours.predict(points), 2.0)
