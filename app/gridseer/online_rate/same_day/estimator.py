"""A fitted same-day estimate: a trend that holds as a fleet grows, moved towards an SVR's where that helped."""

from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.intervals import ErrorCurve
from gridseer.online_rate.daily.layout import Cause
from gridseer.svr.kernel import KernelSum

GUIDE_MARGIN = 1.25


class Term(NamedTuple):
    """An input: a cause as it stands, or divided by the fleet's size."""

    cause: Cause
    per_size: bool

    @property
    def name(self) -> str:
        return f"{self.cause.name} (share)" if self.per_size else self.cause.name


def term_values(terms: list[Term], causes: list[Cause], values: FloatArray, sizes: FloatArray) -> FloatArray:
    """Turn rows × causes into rows × terms."""
    divisors = np.where([term.per_size for term in terms], np.where(sizes >= 1, sizes, np.nan)[:, None], 1.0)
    return np.asarray(values[:, [causes.index(term.cause) for term in terms]] / divisors)


@dataclass(frozen=True)
class Trend:
    """The offline share as a ratio of two linear sums: meters offline, over a fleet whose size may vary."""

    numerator: FloatArray  # the intercept, then a coefficient for each term
    denominator: FloatArray
    least_denominator: float
    slope_doubts: FloatArray  # for each term, the standard deviation of a slope that had to be guessed

    def of_terms(self, kept: IntArray) -> "Trend":
        with_intercept = np.append(0, kept + 1)
        numerator, denominator = self.numerator[with_intercept], self.denominator[with_intercept]
        return Trend(numerator, denominator, self.least_denominator, self.slope_doubts[kept])

    def predict(self, inputs: FloatArray) -> FloatArray:
        size = np.maximum(self.denominator[0] + inputs @ self.denominator[1:], self.least_denominator)
        return np.asarray(1 - (self.numerator[0] + inputs @ self.numerator[1:]) / size)


@dataclass(frozen=True)
class SameDay:
    """Arrays have one entry for each term."""

    terms: list[Term]
    trend: Trend | None  # None in the classic recipe, which serves the SVR alone
    kernel_sum: KernelSum | None  # None where it has no weight
    svr_weight: float
    usual: FloatArray  # stands in for a missing value
    low: FloatArray  # the training range, or the classic recipe's fences
    high: FloatArray
    missing_spread: FloatArray  # how much the estimate loses without each term, as a standard deviation
    error_quantiles: FloatArray  # the ErrorCurve of held-out errors
    # For an SVR that stands alone: a straight line through the raw days, which its bounds must reach. Smoothing and
    # clipping bias it most on the very days that matter, and its usual errors say nothing of those.
    guide: Trend | None = None

    def predict(self, inputs: FloatArray) -> FloatArray:
        inputs = np.where(np.isnan(inputs), self.usual, inputs)
        rates = self.trend.predict(inputs) if self.trend else np.zeros(len(inputs))
        if self.kernel_sum:
            # Past its training range an SVR knows nothing, so there it hands over to the trend.
            weight = self.svr_weight * np.maximum(1 - 2 * self._excess(inputs), 0) if self.trend else 1.0
            rates += weight * (self.kernel_sum.predict(inputs.clip(self.low, self.high)) - rates)
        return np.asarray(rates.clip(0, 1))

    def estimate(self, inputs: FloatArray, level: float) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return values with their lower and upper bounds, which widen with missing and unfamiliar inputs."""
        rates = self.predict(inputs)
        below, above = ErrorCurve(self.error_quantiles).bounds(level)
        stretch = 1 + self._excess(inputs)
        missing = np.isnan(inputs)
        variances, filled = missing @ self.missing_spread**2, np.where(missing, self.usual, inputs)
        if self.trend:
            variances += (filled - self.usual) ** 2 @ self.trend.slope_doubts**2
        unknown = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(variances)
        lower, upper = rates - np.hypot(below * stretch, unknown), rates + np.hypot(above * stretch, unknown)
        if self.guide:
            gaps = GUIDE_MARGIN * (self.guide.predict(filled) - rates)
            lower, upper = lower + np.minimum(gaps, 0), upper + np.maximum(gaps, 0)
        return rates, np.maximum(lower, 0), np.minimum(upper, 1)

    def _excess(self, inputs: FloatArray) -> FloatArray:
        """How far each row lies outside the training range, in widths of that range."""
        beyond = np.fmax(np.maximum(self.low - inputs, inputs - self.high), 0)
        return np.asarray((beyond / np.maximum(self.high - self.low, 1e-12)).max(axis=1, initial=0))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        parts = {
            "terms": [Term(Cause(**term["cause"]), term["per_size"]) for term in stored["terms"]],
            "trend": stored["trend"] and Trend(**stored["trend"]),
            "guide": stored["guide"] and Trend(**stored["guide"]),
            "kernel_sum": stored["kernel_sum"] and KernelSum.from_dict(stored["kernel_sum"]),
        }
        return cls(**{**stored, **parts})

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "terms": [{"cause": asdict(term.cause), "per_size": term.per_size} for term in self.terms],
            "trend": self.trend and asdict(self.trend),
            "guide": self.guide and asdict(self.guide),
            "kernel_sum": self.kernel_sum and self.kernel_sum.to_dict(),
        }
