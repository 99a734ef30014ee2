"""The Random Bits Forest, grown for what it says about each feature.

A bit is a tiny threshold network: two hidden nodes of up to three inputs, joined by "and". Each bootstrap sample
runs a boosting chain that keeps the best of many random bits, and grows a tree on them. A chain sees its own sample
alone, so the rows left out of it are new to both its bits and its tree.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from gridseer.arrays import BoolArray, FloatArray, IntArray

Singles = NDArray[np.float32]

POOL = 4096
CANDIDATES = 1024  # of the pool, for each step of a chain
CHAIN_LENGTH = 32
LEARNING_RATE = 0.4
NODE_INPUTS = 3
ONE_NODE_SHARE = 0.4  # of the bits
LEAF_ROWS = 3


@dataclass(frozen=True)
class Bits:
    """`weights` is (feature, node, bit) and `thresholds` is (node, bit)."""

    weights: Singles
    thresholds: Singles

    def margins(self, inputs: Singles) -> Singles:
        """Return how far above its threshold each node is, as (row, node, bit)."""
        sums = inputs @ self.weights.reshape(len(self.weights), -1)
        return sums.reshape(len(inputs), *self.thresholds.shape) - self.thresholds

    def take(self, bits: IntArray) -> "Bits":
        return Bits(self.weights[:, :, bits], self.thresholds[:, bits])


def permutation_importances(inputs: FloatArray, target: FloatArray, trees: int, rng: np.random.Generator) -> FloatArray:
    """Return, as (tree, feature), how much shuffling a feature raises a tree's out-of-bag squared error.

    Both the inputs and the target must be standardised.
    """
    singles = inputs.astype(np.float32)
    pool = _random_bits(singles, rng)
    values = _fire(pool.margins(singles))
    draws = rng.multinomial(len(target), np.full(len(target), 1 / len(target)), size=trees).astype(np.float32)
    importances = np.zeros((trees, inputs.shape[1]))
    for place, chain in enumerate(_boost(values, target, draws, rng)):
        unseen = draws[place] == 0
        if unseen.sum() > 1:
            tree = DecisionTreeRegressor(min_samples_leaf=LEAF_ROWS, random_state=0)
            with config_context(skip_parameter_validation=True):
                tree.fit(values[:, chain], target, sample_weight=draws[place], check_input=False)
            importances[place] = _error_rises(tree, pool.take(chain), singles[unseen], target[unseen], rng)
    return importances


def _random_bits(inputs: Singles, rng: np.random.Generator) -> Bits:
    rows, features = inputs.shape
    weights = np.zeros((features, 2, POOL), np.float32)
    nodes, bits = np.indices((2, POOL))
    # Most nodes read one input, so that a useful feature isn't always credited along with useless ones.
    sizes = rng.choice(NODE_INPUTS, (2, POOL), p=[0.6, 0.3, 0.1]) + 1
    for slot in range(NODE_INPUTS):
        weights[rng.integers(features, size=(2, POOL)), nodes, bits] += rng.normal(size=(2, POOL)) * (slot < sizes)
    weights[:, 1, rng.random(POOL) < ONE_NODE_SHARE] = 0  # a node without inputs always fires
    # Each threshold passes through a random row, so that every bit splits the data somewhere.
    through = inputs[rng.integers(rows, size=(2, POOL))]
    return Bits(weights, np.einsum("nbf,fnb->nb", through, weights) - np.float32(1e-4))


def _fire(margins: Singles) -> Singles:
    above: BoolArray = margins > 0
    return (above[..., 0, :] & above[..., 1, :]).astype(np.float32)


def _boost(values: Singles, target: FloatArray, draws: Singles, rng: np.random.Generator) -> IntArray:
    """Run one chain for each row of `draws`, all at once, and return each chain's bits."""
    rows, chains = len(target), np.arange(len(draws))
    shares = draws @ values / rows
    spreads = rows * shares * (1 - shares) + 1
    residuals = (target - (draws @ target / rows)[:, None]).astype(np.float32)
    kept = np.empty((len(draws), CHAIN_LENGTH), np.int64)
    for step, first in enumerate(rng.integers(POOL - CANDIDATES, size=CHAIN_LENGTH)):
        offered = slice(first, first + CANDIDATES)
        covariances = (draws * residuals) @ values[:, offered]
        best = (covariances**2 / spreads[:, offered]).argmax(axis=1)
        bits = kept[:, step] = first + best
        heights = LEARNING_RATE * covariances[chains, best] / spreads[chains, bits]
        residuals -= heights[:, None] * (values[:, bits].T - shares[chains, bits][:, None])
    return kept


def _error_rises(
    tree: DecisionTreeRegressor, bits: Bits, inputs: Singles, target: FloatArray, rng: np.random.Generator
) -> FloatArray:
    used = np.flatnonzero(bits.weights.any(axis=(1, 2)))
    margins = bits.margins(inputs)
    changes = (np.roll(inputs, rng.integers(1, len(inputs)), axis=0) - inputs).T[used]
    shuffled = margins + changes[:, :, None, None] * bits.weights[used, None]
    fired = _fire(np.concatenate([margins[None], shuffled])).reshape(-1, CHAIN_LENGTH)
    errors = ((tree.predict(fired, check_input=False).reshape(-1, len(target)) - target) ** 2).mean(axis=1)
    rises = np.zeros(inputs.shape[1])
    rises[used] = errors[1:] - errors[0]
    return rises
