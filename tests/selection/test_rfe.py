import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from gridseer.selection.rfe import StableRFE


@parametrize_with_checks([StableRFE(n_features_to_select=2, n_repeats=5)])
def test_is_a_scikit_learn_selector(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(5))
def test_one_repeat_drops_columns_in_the_order_of_scikit_learn(seed):
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(200, 20)) @ (np.eye(20) + 0.4 * random.normal(size=(20, 20)))
    target = inputs @ random.normal(size=20) + random.normal(size=200)
    theirs = RFE(LinearRegression(), n_features_to_select=5).fit(scale(inputs), target)
    ours = StableRFE(5, n_repeats=1).fit(inputs, target)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(np.maximum(ours.ranking_ - 4, 1), theirs.ranking_)


def test_counts_tell_causes_from_noise_whatever_their_units():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(150, 12))
    target = inputs[:, :3].sum(axis=1) + 0.5 * random.normal(size=150)
    selector = StableRFE(5).fit(inputs * np.logspace(6, -5, 12), target)
    assert_array_equal(selector.counts_[:3], 100)
    assert selector.counts_[3:].max() < 100
    assert selector.counts_.sum() == 500


@pytest.mark.parametrize("columns", [60, 80, 400])
def test_finds_the_causes_among_more_columns_than_rows(columns):
    random = np.random.default_rng(1)
    inputs = random.normal(size=(60, columns))
    target = inputs[:, [7, 21, 40]].sum(axis=1) + 0.3 * random.normal(size=60)
    assert StableRFE(5, n_repeats=30).fit(inputs, target).support_[[7, 21, 40]].all()


def test_constant_columns_and_copies_crowd_out_no_cause():
    random = np.random.default_rng(2)
    a, b, noise = random.normal(size=(3, 100))
    inputs = np.column_stack([np.full(100, 0.1), a, a, b, noise])
    support = StableRFE(2, n_repeats=1).fit(inputs, a + b).support_
    assert support[1:3].sum() == 1
    assert support[3]
