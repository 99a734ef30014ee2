import numpy as np
import pytest
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVR

from gridseer.tuning.objective import CrossValidatedError

rng = np.random.default_rng(0)
POINTS = rng.normal(size=(100, 2))
TARGET = np.sin(2 * POINTS[:, 0]) + rng.normal(0, 0.2, 100)
FOLDS = list(KFold(5).split(POINTS))


@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_agrees_with_cross_val_score(loss):
    reference = cross_val_score(SVR(C=10, gamma=1), POINTS, TARGET, cv=FOLDS, scoring=f"neg_mean_{loss}_error")
    error = CrossValidatedError(POINTS, TARGET, FOLDS, loss, epsilon=0.1, linear=0.0, seed=0)
    assert error(np.array([1.0, 0.0])) == pytest.approx(-reference.mean(), rel=0.02)


def test_an_abandoned_candidate_ranks_below_the_best():
    error = CrossValidatedError(POINTS, TARGET, FOLDS, "absolute", epsilon=0.1, linear=0.0, seed=0)
    best = error(np.array([0.0, 0.0]))
    assert best < error(np.array([-3.0, -3.0])) < np.inf


def test_a_fit_that_hits_its_bound_counts_as_failed():
    error = CrossValidatedError(POINTS, TARGET, FOLDS, "absolute", epsilon=0.01, linear=0.0, seed=0)
    assert error(np.array([5.0, -1.0])) == np.inf
