"""How far outcomes fall from a forecast: past runs of errors, each in units of the volatility of its day.

A forecast's points are the course that the rate takes without its live shift, if it has one. Each day ahead, the
shift is either still there or over.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.online_rate.forecast.recent import Recent
from gridseer.online_rate.forecast.shift_habits import ShiftHabits

# A series' own volatility is pulled towards the typical one with the weight of this many days. That keeps a quiet
# spell from closing the bounds, and gives a new district the volatility of the rest.
PRIOR_DAYS = 3.0
MIXED_SHARES = (np.arange(200) + 0.5) / 200
BLOCK_ORIGINS = 256
THRESHOLD_ROUNDING = 1e-9


def volatility(recent: Recent, typical: float) -> FloatArray:
    return (recent.movement + PRIOR_DAYS * typical) / (recent.movement_weight + PRIOR_DAYS)


@dataclass(frozen=True)
class ForecastSpread:
    """Whole runs are kept because bad days come together: the chance of any breach is not a product of daily ones."""

    runs: FloatArray  # runs × horizons
    weights: FloatArray  # classes × runs; a class's sum to 1, and its own newest runs are heaviest
    class_edges: FloatArray  # of volatility: calm districts err in other ways than restless ones
    typical_volatility: float
    habits: ShiftHabits

    def lasting(self, recent: Recent) -> FloatArray:
        return self.habits.lasting(recent, self.runs.shape[1])

    def quantiles(self, points: FloatArray, recent: Recent, shares: list[float]) -> FloatArray:
        """Return shares × origins × horizons. The share 0.5 gives the median of the likelier course."""
        likelier = points + recent.taken_out[:, None] * self.lasting(recent).round()
        quantiles = self._outcomes(likelier, recent, self._errors_at(np.array(shares))[:, self._classes(recent)])
        shifted, medians_of_class = np.flatnonzero(recent.taken_out), self._errors_at(np.array([0.5]))
        for start in range(0, len(shifted), BLOCK_ORIGINS):
            rows = shifted[start : start + BLOCK_ORIGINS]
            mixed = self._mixed_quantiles(points[rows], recent[rows], shares)
            medians = self._outcomes(likelier[rows], recent[rows], medians_of_class[:, self._classes(recent[rows])])
            sides = np.sign(np.reshape(shares, (-1, 1, 1)) - 0.5)
            quantiles[:, rows] = np.where(sides * (mixed - medians) > 0, mixed, medians)
        return quantiles

    def breach(self, points: FloatArray, recent: Recent, threshold: float, days: int) -> tuple[FloatArray, float]:
        """For one origin, return each day's chance of falling below `threshold`, and the chance that any does."""
        during, after = (
            self._outcomes(course, recent, self.runs[:, None])[:, 0, :days] < threshold - THRESHOLD_ROUNDING
            for course in (points + recent.taken_out, points)
        )
        weights, lasting = self.weights[self._classes(recent)[0]], self.lasting(recent)[0, :days]
        daily = lasting * (weights @ during) + (1 - lasting) * (weights @ after)
        # runs × the number of further days that the shift lasts, from none to all
        any_day = np.zeros((len(self.runs), days + 1), dtype=bool)
        any_day[:, 1:] = np.logical_or.accumulate(during, axis=1)
        any_day[:, :-1] |= np.logical_or.accumulate(after[:, ::-1], axis=1)[:, ::-1]
        chances = np.append(daily, weights @ any_day @ -np.diff(np.r_[1, lasting, 0]))
        # Half a run on each side: what the backtest never saw is unlikely, not impossible.
        half = 0.5 / len(self.runs) if threshold > 0 else 0.0
        chances = (chances + half) / (1 + 2 * half)
        return chances[:-1], float(chances[-1])

    def means(self, points: FloatArray, recent: Recent) -> FloatArray:
        """For one origin, return each day's mean rate, which outages pull below its median."""
        weights, lasting = self.weights[self._classes(recent)[0]], self.lasting(recent)[0]
        during, after = (
            weights @ self._outcomes(course, recent, self.runs[:, None])[:, 0]
            for course in (points + recent.taken_out, points)
        )
        return np.asarray(lasting * during + (1 - lasting) * after)

    def _mixed_quantiles(self, points: FloatArray, recent: Recent, shares: list[float]) -> FloatArray:
        errors = self._mixed_errors[:, self._classes(recent)]
        courses = (points + recent.taken_out[:, None], points)
        outcomes = np.concatenate([self._outcomes(course, recent, errors) for course in courses]).transpose(1, 2, 0)
        order, lasting = np.argsort(outcomes, kind="stable"), self.lasting(recent)[..., None]
        mass = np.where(order < len(errors), lasting, 1 - lasting).cumsum(axis=-1) / len(errors)
        places = np.stack([(mass[..., :-1] < share).sum(axis=-1) for share in shares], axis=-1)
        return np.take_along_axis(outcomes, np.take_along_axis(order, places, -1), -1).transpose(2, 0, 1)

    def _classes(self, recent: Recent) -> IntArray:
        return np.searchsorted(self.class_edges, volatility(recent, self.typical_volatility))

    def _outcomes(self, points: FloatArray, recent: Recent, errors: FloatArray) -> FloatArray:
        rates = (points + volatility(recent, self.typical_volatility)[:, None] * errors).clip(0, 1)
        # In a district of 49 meters nothing lies between 98 % and 100 %, which decides a 98 % target.
        meters = recent.whole_meters[:, None]
        return np.where(np.isnan(meters), rates, np.minimum((rates * meters).round() / meters, 1.0))

    def _errors_at(self, shares: FloatArray) -> FloatArray:
        """Return shares × classes × horizons."""
        ordered, mass = self._ordered
        errors = np.empty((len(shares), len(mass), ordered.shape[1]))
        for group, horizon in np.ndindex(errors.shape[1:]):
            places = np.searchsorted(mass[group, :, horizon], shares)
            errors[:, group, horizon] = ordered[:, horizon].take(places, mode="clip")
        return errors

    @cached_property
    def _mixed_errors(self) -> FloatArray:
        return self._errors_at(MIXED_SHARES)

    @cached_property
    def _ordered(self) -> tuple[FloatArray, FloatArray]:
        order = np.argsort(self.runs, axis=0)
        return np.take_along_axis(self.runs, order, axis=0), self.weights[:, order].cumsum(axis=1)
