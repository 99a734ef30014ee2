"""One ordinary project's log cost and spread, in Python's own floats.

NumPy spends more on starting an operation than on a few numbers, and most requests have one row. This follows
`CostPredictor.guess` and `CostSpread.of`, and a test holds the two ways equal.
"""

import math
from operator import le, mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridseer.project_cost.fit.calibration import FARTHEST, CostSpread
from gridseer.project_cost.fit.predictor import CostPredictor

MOST_FEATURES = 40  # with more, NumPy is the faster


class OneRow:
    def __init__(self, predictor: CostPredictor, spread: CostSpread) -> None:
        encoder, self._kernel_sum = predictor.encoder, predictor.kernel_sum
        self._monotone_sum, self._spread = predictor.monotone_sum, spread
        self._applies = len(encoder.sources) <= MOST_FEATURES and len(self._kernel_sum.vectors) > 0
        # A number that would be clipped takes the usual way too.
        lows, highs = predictor.lows.copy(), predictor.highs.copy()
        lows[encoder.numbers] = np.maximum(lows[encoder.numbers], encoder.floors)
        highs[encoder.numbers] = np.minimum(highs[encoder.numbers], encoder.ceilings)
        self._lows, self._highs, self._reach = lows.tolist(), highs.tolist(), predictor.reach.tolist()
        self._numbers = _zipped(encoder.numbers, encoder.logged, encoder.offsets)
        self._marks = [0.0] * len(encoder.marked)
        self._tables = [
            (at, table.tolist()) for at, table in zip(encoder.categories.tolist(), encoder.tables, strict=True)
        ]
        self._projection = _zipped(self._kernel_sum.columns, self._kernel_sum.centre, self._kernel_sum.scale)
        self._slopes = self._kernel_sum.slopes.tolist()
        self._tilts = spread.tilt.by_point.tolist() if spread.tilt else []

    def guess(self, raw: list[float]) -> tuple[float, float] | None:
        """Return nothing for a row with a cell that is empty or new to the model."""
        if not (self._applies and all(map(le, self._lows, raw)) and all(map(le, raw, self._highs))):
            return None
        features = [math.log(raw[at] + offset) if logged else raw[at] for at, logged, offset in self._numbers]
        features += self._marks
        for at, table in self._tables:
            features += table[int(raw[at])]
        point = [(features[at] - centre) * scale for at, centre, scale in self._projection]
        kernels, distance = self._kernel_sum.kernels_at(point)
        log_cost = kernels + sum(map(mul, point, self._slopes)) + self._kernel_sum.intercept
        if self._monotone_sum:
            log_cost = float(self._monotone_sum.evaluate(np.array([point]))[0])
        log_cost = min(max(log_cost, self._reach[0]), self._reach[1])
        spread = self._spread.size * (1 + min(distance / self._spread.usual_distance, FARTHEST)) ** self._spread.power
        if tilt := self._spread.tilt:
            log_factor = sum(map(mul, point, self._tilts)) + tilt.by_log_cost * log_cost
            spread *= math.exp(min(max(log_factor, tilt.least), tilt.most) - tilt.least)
        return log_cost, spread


def _zipped(*arrays: NDArray[Any]) -> list[tuple[Any, ...]]:
    return list(zip(*(array.tolist() for array in arrays), strict=True))
