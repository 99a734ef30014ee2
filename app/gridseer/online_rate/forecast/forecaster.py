"""A fitted forecast: an anchor that blends recent levels, plus what an SVR adds where a backtest supports it."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.online_rate.daily.layout import Cause
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.forecast.features import features
from gridseer.online_rate.forecast.recent import Recent, without_shifts
from gridseer.online_rate.forecast.shift_habits import ShiftHabits
from gridseer.online_rate.forecast.spread import ForecastSpread
from gridseer.svr.kernel import KernelSum

BLOCK_FORECASTS = 8_192
NO_FALLBACK = -1


@dataclass(frozen=True)
class Correction:
    """The SVR of the anchor's errors. Its inputs are held to the range that it learned from."""

    kernel_sum: KernelSum
    causes: list[Cause]
    country: str | None
    low: FloatArray
    high: FloatArray

    def predict(self, panel: Panel, recent: Recent, anchor: FloatArray) -> FloatArray:
        panel = panel.with_causes(self.causes)
        corrections = np.empty_like(anchor)
        step = BLOCK_FORECASTS // anchor.shape[1]
        for rows in (slice(start, start + step) for start in range(0, len(anchor), step)):
            inputs = features(panel, recent[rows], anchor[rows], self.country).clip(self.low, self.high)
            corrections[rows] = self.kernel_sum.predict(inputs.reshape(-1, len(self.low))).reshape(inputs.shape[:2])
        return corrections


@dataclass(frozen=True)
class Verdicts:
    """For each horizon: the correction's weight, and the naive method to use instead if one clearly did best."""

    learned_weights: FloatArray
    fallbacks: IntArray

    def combine(self, recent: Recent, anchor: FloatArray, corrections: FloatArray) -> FloatArray:
        horizons = np.arange(anchor.shape[1])
        naive = recent.naive(len(horizons))[:, horizons, self.fallbacks]
        return np.where(self.fallbacks == NO_FALLBACK, anchor + self.learned_weights * corrections, naive)


@dataclass(frozen=True)
class Forecaster:
    blend: FloatArray  # horizons × ingredients
    correction: Correction | None  # None where it has no weight at any horizon
    verdicts: Verdicts
    spread: ForecastSpread

    def course(self, panel: Panel, seen: Recent) -> tuple[FloatArray, Recent]:
        """Return origins × horizons without the live shifts, and the origins as the spread must be given them."""
        recent = without_shifts(panel, seen, self.spread.habits.shares(seen))
        anchor = recent.ingredients @ self.blend.T
        corrections = self.correction.predict(panel, recent, anchor) if self.correction else np.zeros_like(anchor)
        return self.verdicts.combine(recent, anchor, corrections), recent

    @property
    def causes(self) -> list[Cause]:
        return self.correction.causes if self.correction else []

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        if correction := stored["correction"]:
            causes = [Cause(**cause) for cause in correction["causes"]]
            kernel_sum = KernelSum.from_dict(correction["kernel_sum"])
            correction = Correction(**{**correction, "kernel_sum": kernel_sum, "causes": causes})
        spread = ForecastSpread(**{**stored["spread"], "habits": ShiftHabits(**stored["spread"]["habits"])})
        return cls(stored["blend"], correction, Verdicts(**stored["verdicts"]), spread)

    def to_dict(self) -> dict[str, Any]:
        correction = self.correction and {
            **vars(self.correction),
            "kernel_sum": self.correction.kernel_sum.to_dict(),
            "causes": [asdict(cause) for cause in self.causes],
        }
        verdicts, spread = asdict(self.verdicts), asdict(self.spread)
        return {"blend": self.blend, "correction": correction, "verdicts": verdicts, "spread": spread}
