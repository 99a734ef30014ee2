"""What both tuners take and give."""

from collections.abc import Callable
from dataclasses import dataclass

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
