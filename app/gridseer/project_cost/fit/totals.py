"""How the costs of many projects add up, calibrated on held-out projects.

Medians add up to too little, since overruns outweigh savings. The errors' far tail adds up to too much, since a few
small projects set it. So each project's overrun is bounded, and the expected costs are scaled to the actual sum.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.intervals import P90_SCORE, ErrorCurve, even_scores
from gridseer.project_cost.fit.calibration import LEVEL_PRIOR, MOST_LEVEL_DEVIATIONS, fit_tilts

HIGHEST_SCORE = 2.3  # about the 99th percentile
LOG_MOST_OVER_P90 = float(np.log(3))
MOST_LOG_ERROR = 30.0
# The share of the calibration's standard error that the error shared by all estimates doesn't already cover.
UNCOVERED_SHARE = 0.5
SPREAD_STEPS = 48
_NODES = even_scores(200)[:, None]


@dataclass(frozen=True)
class TotalErrors:
    """Actual cost ÷ estimate, for a project as a part of a total."""

    curve: ErrorCurve
    centre: float  # of past projects' log estimates
    reach: float  # how far from the centre `tilt` is followed
    tilt: float  # the change in log spread for each unit of log estimate
    factor: float = 1.0
    doubt: float = 0.0  # the standard deviation of the factor's log

    @classmethod
    def fit(cls, log_estimates: FloatArray, spreads: FloatArray, errors: FloatArray) -> Self:
        """Take held-out projects' estimates, with their spreads and errors."""
        centre, deviation = float(log_estimates.mean()), float(log_estimates.std()) or 1.0
        reach = MOST_LEVEL_DEVIATIONS * deviation
        levels = np.clip(log_estimates - centre, -reach, reach)
        tilt = float(fit_tilts(levels[:, None], np.array([LEVEL_PRIOR / deviation]), errors / spreads)[0])
        spreads = spreads * np.exp(tilt * levels)
        rough = cls(ErrorCurve.fit(errors / spreads), centre, reach, tilt)
        estimates = np.exp(log_estimates - log_estimates.max())
        expected = estimates * rough.moments(spreads)[0]
        highest = np.log(rough.ratios(np.inf, spreads)) + np.median(errors)
        actual = estimates * np.exp(np.minimum(errors, highest))
        ratio = actual.sum() / expected.sum()
        error = float(np.linalg.norm(actual / ratio - expected) / expected.sum())
        # A ratio within its own standard error of 1 is taken for chance.
        trust = max(1 - error**2 / (np.log(ratio) ** 2 + 1e-300), 0)
        return replace(rough, factor=float(ratio**trust), doubt=UNCOVERED_SHARE * error)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), curve=ErrorCurve(**stored["curve"]))

    def spreads(self, log_estimates: FloatArray, own_spreads: FloatArray) -> FloatArray:
        return own_spreads * np.exp(self.tilt * np.clip(log_estimates - self.centre, -self.reach, self.reach))

    def ratios(self, scores: FloatArray | float, spreads: FloatArray) -> FloatArray:
        """Turn standard normal draws into ratios."""
        logs = spreads * self.curve.at_scores(np.minimum(scores, HIGHEST_SCORE))
        logs = np.minimum(logs, spreads * self.curve.at_scores(P90_SCORE) + LOG_MOST_OVER_P90)
        return np.asarray(self.factor * np.exp(logs.clip(-MOST_LOG_ERROR, MOST_LOG_ERROR)))

    def moments(self, spreads: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the mean and the standard deviation of the ratio at each spread."""
        steps = np.unique(np.quantile(spreads, np.linspace(0, 1, SPREAD_STEPS), method="nearest"))
        ratios = self.ratios(_NODES, steps)
        return np.interp(spreads, steps, ratios.mean(axis=0)), np.interp(spreads, steps, ratios.std(axis=0))
