"""How wide a guess's bounds are, learned from errors on projects that were held out."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.intervals import ErrorCurve
from gridseer.project_cost.fit.predictor import Guess

# How fast the spread grows with distance from past projects: a prior with its deviation, and the limits.
POWER, POWER_PRIOR, POWER_LIMITS = 0.2, 0.07, (0.05, 0.5)
FARTHEST = 100.0  # in usual squared distances
# The priors' deviations for how the log of the spread changes with a standardised log cost, and along each input.
LEVEL_PRIOR, INPUT_PRIOR = 0.2, 0.35
MOST_LEVEL_DEVIATIONS = 2.5
# The log of an error's size has about this precision, and no error counts for more than this many usual ones.
ERROR_PRECISION, MOST_ERROR_SIZE = 1.4, 3.0
PRIOR_SCALES = np.array([0.0, 0.5, 1.0])
TILT_STEPS = 8
TILT_RANGE = (0.03, 0.99)  # of past projects
LEAST_SPREAD, MOST_SPREAD = 1e-4, 5.0


def fit_tilts(causes: FloatArray, priors: FloatArray, errors: FloatArray) -> FloatArray:
    """Return the slopes of the log of the errors' size along each cause, shrunk by normal priors around zero."""
    centred, slopes = causes - causes.mean(axis=0), np.zeros(len(priors))
    priors = priors * _prior_scale(centred * priors, errors)
    design = centred * priors
    step = np.linalg.inv(ERROR_PRECISION * design.T @ design + np.eye(len(priors)))
    for _ in range(TILT_STEPS):
        slopes += step @ (_gradient(design, errors * np.exp(-design @ slopes)) - slopes)
    return slopes * priors


def _gradient(design: FloatArray, errors: FloatArray) -> FloatArray:
    sizes = np.abs(errors) + 1e-12
    return np.asarray(ERROR_PRECISION * design.T @ np.minimum(sizes / sizes.mean(), MOST_ERROR_SIZE))


def _prior_scale(design: FloatArray, errors: FloatArray) -> float:
    """Average the scales by their evidence, so that a table whose errors are all alike gets nearly one spread."""
    strengths, directions = np.linalg.eigh(ERROR_PRECISION * design.T @ design)
    variances = PRIOR_SCALES[:, None] ** 2
    pulls = (directions.T @ _gradient(design, errors)) ** 2
    logs = (variances * pulls / (1 + variances * strengths) - np.log1p(variances * strengths)).sum(axis=1) / 2
    return float(np.average(PRIOR_SCALES, weights=np.exp(logs - logs.max())))


@dataclass(frozen=True)
class SpreadTilt:
    """How the log of the spread depends on the project. It goes no farther either way than for past projects."""

    by_log_cost: float
    by_point: FloatArray
    least: float
    most: float

    def of(self, guess: Guess) -> FloatArray:
        logs = guess.points @ self.by_point + self.by_log_cost * guess.log_cost
        return np.minimum(np.maximum(logs, self.least), self.most) - self.least


@dataclass(frozen=True)
class CostSpread:
    """The size of a guess's likely error in log cost. An error divided by it follows one `ErrorCurve`."""

    usual_distance: float
    power: float
    size: float  # at distance 0 and the least tilt
    tilt: SpreadTilt | None

    @classmethod
    def fit(cls, guess: Guess, errors: FloatArray) -> Self:
        usual_distance = float(guess.distance.mean()) + 1e-9
        remoteness = np.log1p(np.minimum(guess.distance / usual_distance, FARTHEST))
        level_prior = LEVEL_PRIOR / np.hypot(guess.log_cost.std(), errors.std() + 1e-9)
        priors = np.array([POWER_PRIOR, level_prior, *[INPUT_PRIOR] * guess.points.shape[1]])
        causes = np.column_stack([remoteness, guess.log_cost, guess.points])
        slopes = fit_tilts(causes, priors, errors * np.exp(-POWER * remoteness))
        power = float(np.clip(POWER + slopes[0], *POWER_LIMITS))
        least, most = np.quantile(causes[:, 1:] @ slopes[1:], TILT_RANGE).tolist()
        tilt = SpreadTilt(float(slopes[1]), slopes[2:], least, most)
        size = float(np.sqrt(np.pi / 2) * np.abs(errors * np.exp(-power * remoteness - tilt.of(guess))).mean())
        return cls(usual_distance, power, max(size, LEAST_SPREAD), tilt)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), tilt=stored["tilt"] and SpreadTilt(**stored["tilt"]))

    def of(self, guess: Guess) -> FloatArray:
        spreads: FloatArray = self.size * (1 + np.minimum(guess.distance / self.usual_distance, FARTHEST)) ** self.power
        if self.tilt:
            spreads *= np.exp(self.tilt.of(guess))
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
