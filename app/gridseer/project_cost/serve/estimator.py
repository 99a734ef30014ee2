"""From a request's rows to estimates with bounds: the part that every kind of answer shares."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.rows import RawRows
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.intervals import ErrorCurve
from gridseer.project_cost.answers import CostEstimate
from gridseer.project_cost.data.prices import Prices
from gridseer.project_cost.data.schema import Schema
from gridseer.project_cost.fit.calibration import MOST_SPREAD, CostSpread, Drift
from gridseer.project_cost.fit.predictor import CostPredictor
from gridseer.project_cost.serve.cautions import TOO_WIDE_RATIO, Cautions
from gridseer.project_cost.serve.ignored import IgnoredInput
from gridseer.project_cost.serve.money import Pricing, RowPrices
from gridseer.project_cost.serve.one_row import OneRow

MOST_CELLS = 20_000_000  # rows × the model's features
MOST_LOG_WIDTH = 100.0
NOTABLE_DRIFT = 1.1


@dataclass
class CostBatch:
    """A request's projects, with their estimates in the money of the model's base year."""

    raw: FloatArray
    log_costs: FloatArray
    spreads: FloatArray
    drifts: FloatArray | None  # what being newer than all past projects has multiplied each spread by
    cautions: Cautions


class CostEstimator:
    def __init__(self, payload: dict[str, Any]) -> None:
        self.unit: str | None = payload["unit"]
        self.schema = Schema(**payload["schema"])
        self.predictor = CostPredictor.from_dict(payload["predictor"])
        self.curve = ErrorCurve(**payload["curve"])
        self.drift = Drift(**payload["drift"]) if payload["drift"] else None
        prices = Prices(**payload["prices"]) if payload["prices"] else None
        self.pricing = Pricing(prices, payload["year_column"], payload["years_are_dates"])
        self._spread = CostSpread.from_dict(payload["spread"])
        self._one_row = OneRow(self.predictor, self._spread)
        self._ignored = [IgnoredInput(**one) for one in payload["ignored"]]
        self._warnings: list[Finding] = payload["warnings"]
        self._offsets = lru_cache(maxsize=8)(lambda level: np.append(0.0, self.curve.bounds(level))[:, None])
        lower, upper = self.curve.bounds(0.8)
        self._too_wide_spread = float(np.log(TOO_WIDE_RATIO) / (upper - lower))
        self._widest_unclipped = float(MOST_LOG_WIDTH / np.abs(self.curve.quantiles).max())

    def read(self, rows: RawRows, most_rows: int = MOST_CELLS) -> CostBatch:
        if not rows:
            raise InvalidInput("`rows` is empty. Send at least one project.", "empty_table")
        most = min(MOST_CELLS // len(self.predictor.encoder.sources), most_rows)
        if len(rows) > most:
            raise TooLarge(f"This request takes at most {most:,} rows. Send them in parts.", "too_many_rows")
        raw = self.schema.read(rows)
        cautions = Cautions([warning.copy() for warning in self._warnings], {})
        if len(rows) == 1 and (alone := self._one_row.guess(raw.tolist()[0])):
            batch = CostBatch(raw, np.array(alone[:1]), np.array(alone[1:]), None, cautions)
        else:
            guess, doubts = self.predictor.guess(raw)
            batch = CostBatch(raw, guess.log_cost, self._spread.of(guess), None, cautions)
            if doubts:
                cautions.about_cells(doubts, rows, raw, self.schema, self.predictor)
        if self._ignored:
            cautions.about_ignored(self._ignored, rows)
        if self.drift:
            batch.drifts = self.drift.factors(self.pricing.years(rows))
            batch.spreads = np.minimum(batch.spreads * batch.drifts, np.maximum(batch.spreads, MOST_SPREAD))
        return batch

    def estimates(self, batch: CostBatch, log_costs: FloatArray, prices: RowPrices, level: float) -> list[CostEstimate]:
        offsets, widest = self._offsets(level) * batch.spreads, batch.spreads.item(batch.spreads.argmax())
        if widest > self._widest_unclipped:
            offsets = offsets.clip(-MOST_LOG_WIDTH, MOST_LOG_WIDTH)
        offsets += log_costs + prices.log_levels
        estimates: list[CostEstimate] = [
            {"value": value, "lower": lower, "upper": upper, "price_year": year}
            for value, lower, upper, year in zip(*np.exp(offsets).tolist(), prices.years, strict=True)
        ]
        if self.unit:
            for estimate in estimates:
                estimate["unit"] = self.unit
        if self.drift and batch.drifts is not None:
            _caution_on_drift(batch.cautions, self.drift, batch.drifts)
        if widest > self._too_wide_spread:
            too_wide = batch.spreads > self._too_wide_spread
            batch.cautions.about_rows("bounds_too_wide", too_wide, lambda row: self._width(batch.spreads[row]))
        for row, flags in batch.cautions.flags.items():
            estimates[row]["flags"] = flags
        return estimates

    def _width(self, spread: float) -> str:
        lower, upper = np.exp(np.clip(self.curve.bounds(0.8) * spread, -20, 20))
        return f"P10 to P90 runs from {lower:.2g} to {upper:.3g} times the estimate: too wide to judge a quote by."


def _caution_on_drift(cautions: Cautions, drift: Drift, drifts: FloatArray) -> None:
    def newer(row: int) -> str:
        return (
            f"the project counts as newer than all past ones, the last of which is from {drift.last_year:g}. The "
            f"model did worse on its latest projects, so the bounds are {drifts[row]:.2f} times as wide."
        )

    cautions.about_rows("newer_than_training", drifts > NOTABLE_DRIFT, newer)
