import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GroupKFold
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from gridseer.tuning.estimator import TunedSVR


@parametrize_with_checks([TunedSVR("de", cv=2, evaluations=12), TunedSVR("bayes", cv=2, evaluations=7)])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("tuner", ["de", "bayes"])
def test_beats_an_untuned_svr_and_equals_one_with_its_setting(tuner):
    rng = np.random.default_rng(0)
    points = rng.uniform(-2, 2, (300, 2))
    truth = np.sin(3 * points[:, 0]) * points[:, 1]
    target = (truth - truth[:150].mean()) / truth[:150].std()
    tuned = TunedSVR(tuner).fit(points[:150], target[:150])
    setting = tuned.setting_
    same = SVR(C=setting.c, gamma=setting.gamma, epsilon=setting.epsilon).fit(points[:150], target[:150])
    untuned = SVR().fit(points[:150], target[:150])
    assert_allclose(tuned.predict(points[150:]), same.predict(points[150:]), atol=0.01)
    assert tuned.score(points[150:], target[150:]) > max(0.95, untuned.score(points[150:], target[150:]))


def test_the_callers_folds_keep_copies_from_flattering_the_search():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 3)
    points, noise = rng.normal(size=(40, 4))[groups], rng.normal(size=40)[groups]
    assert TunedSVR().fit(points, noise).search_.errors.min() < 0.2
    assert TunedSVR(cv=GroupKFold(5)).fit(points, noise, groups).search_.errors.min() > 0.6


@pytest.mark.parametrize(("noise", "c_range", "leaves"), [(1.0, (0.1, 10), False), (0.01, (0.001, 10), True)])
def test_a_pulled_search_leaves_the_middle_of_its_ranges_only_for_a_clear_gain(noise, c_range, leaves):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(100, 2))
    target = np.sin(2 * points[:, 0]) + rng.normal(0, noise, 100)
    tuned = TunedSVR(c_range=c_range, gamma_range=(0.1, 2.5), pull=1.5).fit(points, target)
    assert (tuned.setting_.c != pytest.approx(np.sqrt(np.prod(c_range)))) == leaves
