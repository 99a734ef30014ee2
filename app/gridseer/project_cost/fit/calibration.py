"""How wide a guess's bounds are, learned from errors on projects that were held out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.intervals import ErrorCurve
from gridseer.project_cost.fit.predictor import Guess

# How fast the spread grows with distance from past projects: a prior, its weight in projects, and the limits.
POWER, POWER_WEIGHT, POWER_LIMITS = 0.2, 30.0, (0.05, 0.5)
FARTHEST = 100.0  # in usual squared distances
LEAST_SPREAD, MOST_SPREAD = 1e-4, 5.0


@dataclass(frozen=True)
class CostSpread:
    """The size of a guess's likely error in log cost. An error divided by it follows one `ErrorCurve`."""

    usual_distance: float
    power: float
    size: float  # at distance 0

    @classmethod
    def fit(cls, guess: Guess, errors: FloatArray) -> Self:
        usual_distance = float(guess.distance.mean()) + 1e-9
        remoteness = np.log1p(np.minimum(guess.distance / usual_distance, FARTHEST))
        centred = remoteness - remoteness.mean()
        sizes = np.abs(errors) / (np.abs(errors).mean() + 1e-12)
        power = float(
            np.clip((centred @ sizes + POWER * POWER_WEIGHT) / (centred @ centred + POWER_WEIGHT), *POWER_LIMITS)
        )
        size = float(np.sqrt(np.pi / 2) * np.abs(errors * np.exp(-power * remoteness)).mean())
        return cls(usual_distance, power, max(size, LEAST_SPREAD))

    def of(self, guess: Guess) -> FloatArray:
        spreads: FloatArray = self.size * (1 + np.minimum(guess.distance / self.usual_distance, FARTHEST)) ** self.power
        if isinstance(guess.unknown, float):
            return spreads
        return np.minimum(np.sqrt(spreads**2 + guess.unknown) * guess.stretch, np.maximum(spreads, MOST_SPREAD))


@dataclass(frozen=True)
class Drift:
    """How much worse the model did on its latest projects, when it had seen only earlier ones."""

    last_year: float
    factor: float  # at least 1
    years_ahead: float  # how far those projects lay past the earlier ones, on average
    shared: float  # the share of their squared error that they had in common
    undated_is_new: bool  # false if past projects lacked years too

    @classmethod
    def fit(cls, errors: FloatArray, curve: ErrorCurve, ahead: FloatArray, years: FloatArray) -> Self:
        """`errors` are the latest projects', each divided by its spread."""
        lower, upper = curve.bounds(0.8)
        needed = np.quantile(np.where(errors < 0, errors / lower, errors / upper), 0.8, method="weibull")
        shared = errors.mean() ** 2 / ((errors**2).mean() + 1e-12)
        factor = float(np.clip(needed, 1, 100))
        return cls(float(np.nanmax(years)), factor, float(ahead.mean()), float(shared), not np.isnan(years).any())

    def factors(self, years: FloatArray) -> FloatArray:
        """Return what each project's spread is multiplied by. Drift adds up like a random walk."""
        ahead = np.where(np.isnan(years), self.undated_is_new, np.clip(years - self.last_year, 0, 100))
        steps = np.where(ahead > 0, np.maximum(ahead / self.years_ahead, 1), 0)
        return np.sqrt(1 + (self.factor**2 - 1) * steps)
