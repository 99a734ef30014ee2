"""Bounds from held-out errors, at any level, with NumPy alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from typing_extensions import TypedDict

from gridseer.arrays import FloatArray

# The curve is kept at these standard normal scores, which reach past any level that a caller can ask for.
SCORES = np.linspace(-4, 4, 161)
PROBABILITIES = np.array([NormalDist().cdf(score) for score in SCORES])
P90_SCORE = NormalDist().inv_cdf(0.9)
# With this many errors, their own skew counts as much as their mirror image.
ERRORS_TO_TRUST_SKEW = 150
TAIL_POWER = 1.3  # past the largest error seen, the curve grows faster than a normal one, as real errors do


def even_scores(count: int) -> FloatArray:
    """Return standard normal scores at evenly spaced probabilities."""
    return np.interp((np.arange(count) + 0.5) / count, PROBABILITIES, SCORES)


class LevelCoverage(TypedDict):
    """The share of held-out outcomes that fell inside the bounds for a level."""

    level: float
    covered: float


@dataclass(frozen=True)
class ErrorCurve:
    """The quantiles of outcome − estimate at `PROBABILITIES`. They rise strictly, and the median is 0."""

    quantiles: FloatArray

    @classmethod
    def fit(cls, errors: FloatArray) -> Self:
        """Place the i-th of n errors at i ÷ (n + 1), where a new error is as likely to fall below it."""
        count = len(errors)
        reach = NormalDist().inv_cdf(count / (count + 1))
        seen = np.clip(PROBABILITIES, 1 / (count + 1), count / (count + 1))
        skewed = np.quantile(errors, seen, method="weibull") - np.median(errors)
        mirrored = np.sign(SCORES) * np.quantile(np.abs(errors), np.abs(2 * seen - 1), method="weibull")
        trust = count / (count + ERRORS_TO_TRUST_SKEW)
        tails = np.maximum(np.abs(SCORES) / reach, 1) ** TAIL_POWER
        return cls((trust * skewed + (1 - trust) * mirrored) * tails + 1e-9 * SCORES)

    def bounds(self, level: float) -> FloatArray:
        """Return the two errors between which `level` of all errors fall."""
        return self.at_probabilities([(1 - level) / 2, (1 + level) / 2])

    def at_probabilities(self, probabilities: Sequence[float]) -> FloatArray:
        return np.asarray(np.interp(probabilities, PROBABILITIES, self.quantiles))

    def share_below(self, errors: FloatArray) -> FloatArray:
        return np.asarray(np.interp(errors, self.quantiles, PROBABILITIES))

    def scores_of(self, errors: FloatArray) -> FloatArray:
        return np.interp(errors, self.quantiles, SCORES)

    def at_scores(self, scores: FloatArray | float) -> FloatArray:
        """Turn standard normal draws into errors."""
        return np.asarray(np.interp(scores, SCORES, self.quantiles))
