"""What both tuners take and give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray

# A point's error, which is never negative; infinity says that the point could not be evaluated.
Objective = Callable[[FloatArray], float]


@dataclass(frozen=True)
class Search:
    """Every point tried, in order, with its error. `bounds` has a row of (low, high) for each dimension."""

    bounds: FloatArray
    points: FloatArray
    errors: FloatArray
    best: FloatArray


def from_prior(tune: Callable[[Objective], Search], objective: Objective, bounds: FloatArray, pull: float) -> Search:
    """Try the middle of the bounds, then search them with errors that are raised by each point's distance from it.

    So the search leaves the middle only for a clear gain, and doesn't follow the noise of its folds.
    """
    middle = bounds.mean(axis=1)
    first = objective(middle)
    search = tune(lambda point: objective(point) * float(np.exp(pull * np.abs(point - middle).sum())))
    # Nearly exact data needs a C too large for the search's quick fits. That is no evidence against it.
    best = search.best if search.errors.min() < first < np.inf else middle
    return Search(bounds, np.vstack([middle, search.points]), np.append(first, search.errors), best)
