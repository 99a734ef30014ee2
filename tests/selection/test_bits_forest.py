import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gridseer.selection.bits_forest import RandomBitsForestSelector


@parametrize_with_checks([RandomBitsForestSelector(n_trees=4), RandomBitsForestSelector(eliminate=True, n_trees=4)])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def planted(seed):
    """Columns 0 and 1 matter through their product alone. 2 and 3 are noisy copies of them, and the rest is noise."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(300, 30))
    inputs[:, 2:4] = inputs[:, :2] + 0.4 * inputs[:, 2:4]
    return inputs, inputs[:, 0] * inputs[:, 1] + rng.normal(0, 0.2, 300)


@pytest.mark.parametrize("seed", range(3))
def test_finds_an_interaction_among_noise_and_correlated_copies(seed):
    selector = RandomBitsForestSelector(random_state=seed).fit(*planted(seed))
    assert selector.weights_[:2].min() > 3 * selector.weights_[4:].max()
    assert list(selector.clusters_[2:4]) == list(selector.clusters_[:2])
    assert selector.clusters_[0] != selector.clusters_[1]


def test_elimination_ends_within_its_limits_and_keeps_the_interaction():
    selector = RandomBitsForestSelector(eliminate=True, max_clusters=4).fit(*planted(0))
    kept = selector.clusters_[selector.support_]
    scores = {cluster: selector.weights_[selector.support_][kept == cluster].sum() for cluster in kept}
    assert selector.support_[:2].all()
    assert len(scores) <= 4
    assert (kept == min(scores, key=scores.get)).sum() <= selector.max_weakest


def test_pure_noise_gets_no_real_weight():
    rng = np.random.default_rng(0)
    selector = RandomBitsForestSelector().fit(rng.normal(size=(200, 20)), rng.normal(size=200))
    assert selector.weights_.max() < 0.1


def test_a_table_sorted_by_its_driver_still_shows_it():
    inputs = np.column_stack([np.arange(100.0), np.random.default_rng(0).normal(size=100)])
    weights = RandomBitsForestSelector().fit(inputs, inputs[:, 0]).weights_
    assert weights[0] > 1 > 20 * weights[1]
