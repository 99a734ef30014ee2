"""How far outcomes fall from a forecast: past runs of errors, each in units of the volatility of its day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.online_rate.forecast.recent import Recent

# A series' own volatility is pulled towards the typical one with the weight of this many days. That keeps a quiet
# spell from closing the bounds, and gives a new district the volatility of the rest.
PRIOR_DAYS = 3.0


def volatility(recent: Recent, typical: float) -> FloatArray:
    return (recent.movement + PRIOR_DAYS * typical) / (recent.movement_weight + PRIOR_DAYS)


@dataclass(frozen=True)
class ForecastSpread:
    """Whole runs are kept because bad days come together: the chance of any breach is not a product of daily ones."""

    runs: FloatArray  # runs × horizons
    weights: FloatArray  # classes × runs; a class's sum to 1, and its own newest runs are heaviest
    class_edges: FloatArray  # of volatility: calm districts err in other ways than restless ones
    typical_volatility: float

    def quantiles(self, points: FloatArray, recent: Recent, shares: list[float]) -> FloatArray:
        """Return shares × origins × horizons."""
        ordered, mass = self._ordered
        places = (mass < np.reshape(shares, (-1, 1, 1, 1))).sum(axis=2).clip(max=len(ordered) - 1)
        errors = ordered[places, np.arange(ordered.shape[1])]
        return self._outcomes(points, recent, errors[:, self._classes(recent)])

    def breach(self, points: FloatArray, recent: Recent, threshold: float, days: int) -> tuple[FloatArray, float]:
        """For one origin, return each day's chance of falling below `threshold`, and the chance that any does."""
        below = self._outcomes(points, recent, self.runs[:, None])[:, 0, :days] < threshold - 1e-9
        # Half a run on each side: what the backtest never saw is unlikely, not impossible.
        half = 0.5 / len(self.runs) if threshold > 0 else 0.0
        chances = (self.weights[self._classes(recent)[0]] @ np.column_stack([below, below.any(axis=1)]) + half) / (
            1 + 2 * half
        )
        return chances[:-1], float(chances[-1])

    def _classes(self, recent: Recent) -> IntArray:
        return np.searchsorted(self.class_edges, volatility(recent, self.typical_volatility))

    def _outcomes(self, points: FloatArray, recent: Recent, errors: FloatArray) -> FloatArray:
        rates = (points + volatility(recent, self.typical_volatility)[:, None] * errors).clip(0, 1)
        # In a district of 49 meters nothing lies between 98 % and 100 %, which decides a 98 % target.
        meters = recent.whole_meters[:, None]
        return np.where(np.isnan(meters), rates, np.minimum((rates * meters).round() / meters, 1.0))

    @cached_property
    def _ordered(self) -> tuple[FloatArray, FloatArray]:
        order = np.argsort(self.runs, axis=0)
        return np.take_along_axis(self.runs, order, axis=0), self.weights[:, order].cumsum(axis=1)
