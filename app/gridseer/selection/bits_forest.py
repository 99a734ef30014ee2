"""Feature selection by a Random Bits Forest, with clusters of correlated features."""

import math
import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import validate_data

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.selection.base import SupervisedSelector
from gridseer.selection.bits import permutation_importances

# Elimination grows a new forest once it is down to this share of the features that the last one saw.
REGROW_AT = 0.6
TREES_ON_A_POOL = 32  # of random bits; trees that share a pool share its luck


class RandomBitsForestSelector(SupervisedSelector):
    """Weigh each feature by its out-of-bag permutation importance, and keep those with any weight.

    With `eliminate`, it runs the published loop: while there are more than `max_clusters` (P) clusters, or the
    weakest has more than `max_weakest` (Q) features, drop the worst `drop_share` (d) of the weakest cluster.

    After `fit`: `support_`, and for each feature `weights_` (as last measured) and `clusters_`.
    """

    def __init__(
        self,
        *,
        eliminate: bool = False,
        max_clusters: int = 8,
        max_weakest: int = 3,
        drop_share: float = 0.5,
        n_trees: int = 32,
        random_state: int = 0,
    ) -> None:
        self.eliminate = eliminate
        self.max_clusters = max_clusters
        self.max_weakest = max_weakest
        self.drop_share = drop_share
        self.n_trees = n_trees
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        rng = np.random.default_rng(self.random_state)
        # Shuffling once lets the forest permute a feature by rotating its rows, even in a sorted table.
        order = rng.permutation(len(target))
        standard = StandardScaler().fit_transform(np.column_stack([inputs, target.astype(np.float64)]))[order]
        inputs, target = standard[:, :-1], standard[:, -1]
        self.clusters_ = cluster_features(inputs, 2 * self.max_clusters, self.random_state)
        self.weights_ = self._weigh(inputs, target, rng)
        if self.eliminate:
            self.support_ = self._eliminate(inputs, target, rng)
        else:
            self.support_ = (self.weights_ > 0) | (self.weights_.max() == 0)
        return self

    def _weigh(self, inputs: FloatArray, target: FloatArray, rng: np.random.Generator) -> FloatArray:
        """A feature's mean importance, shrunk towards zero as far as the trees disagree about it."""
        batches = np.diff([*range(0, self.n_trees, TREES_ON_A_POOL), self.n_trees])
        importances = np.vstack([permutation_importances(inputs, target, trees, rng) for trees in batches])
        mean = np.maximum(importances.mean(axis=0), 0)
        weights: FloatArray = mean**3 / (mean**2 + importances.var(axis=0) / self.n_trees + 1e-300)
        return weights

    def _eliminate(self, inputs: FloatArray, target: FloatArray, rng: np.random.Generator) -> BoolArray:
        kept = np.ones(inputs.shape[1], bool)
        last_grown = len(kept)
        while kept.sum() > 1:
            alive = np.unique(self.clusters_[kept])
            scores = np.bincount(self.clusters_, self.weights_ * kept)
            weakest = np.flatnonzero(kept & (self.clusters_ == alive[scores[alive].argmin()]))
            if len(alive) <= self.max_clusters and len(weakest) <= self.max_weakest:
                break
            worst_first = weakest[np.argsort(self.weights_[weakest], kind="stable")]
            kept[worst_first[: min(math.ceil(self.drop_share * len(weakest)), kept.sum() - 1)]] = False
            if kept.sum() <= REGROW_AT * last_grown:
                self.weights_[kept] = self._weigh(inputs[:, kept], target, rng)
                last_grown = int(kept.sum())
        return kept


def cluster_features(standard: FloatArray, count: int, seed: int) -> IntArray:
    """Group standardised columns by k-means, on which squared distance is in proportion to 1 − correlation."""
    if standard.shape[1] <= count:
        return np.arange(standard.shape[1])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # exact copies leave fewer clusters than asked for
        labels = KMeans(count, n_init=1, random_state=seed).fit_predict(standard.T)
    return np.unique(labels, return_inverse=True)[1]
