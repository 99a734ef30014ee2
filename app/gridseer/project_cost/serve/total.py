"""The cost of many projects together. Medians don't add up to a budget, since overruns outweigh savings."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.intervals import PROBABILITIES, SCORES, ErrorCurve

DRAWS = 2_000
MOST_SIMULATED = 500  # longer lists are bundled by size, which widens the bounds slightly
MOST_LOG_ERROR = 30.0
_EVEN_SCORES = np.interp((np.arange(DRAWS) + 0.5) / DRAWS, PROBABILITIES, SCORES)


def simulate_totals(costs: FloatArray, spreads: FloatArray, shared: FloatArray, curve: ErrorCurve) -> FloatArray:
    """Draw totals from the held-out errors. `shared` is the part of each error's variance that all have in common."""
    order = np.lexsort((spreads, costs))[::-1]  # so that the order of the rows doesn't change the total
    starts = np.unique(np.geomspace(1, len(costs) + 1, MOST_SIMULATED, endpoint=False).astype(np.int64)) - 1
    starts = np.arange(len(costs)) if len(costs) <= MOST_SIMULATED else starts
    bundles = np.add.reduceat(costs[order], starts)
    spreads, shared = (np.add.reduceat((values * costs)[order], starts) / bundles for values in (spreads, shared))
    # Each column holds the same even quantiles in another order, which is steadier than free draws.
    draws = np.random.default_rng(0).permuted(np.tile(_EVEN_SCORES[:, None], len(bundles) + 1), axis=0)
    scores = np.sqrt(shared) * draws[:, :1] + np.sqrt(1 - shared) * draws[:, 1:]
    return np.exp(np.clip(spreads * curve.at_scores(scores), -MOST_LOG_ERROR, MOST_LOG_ERROR)) @ bundles
