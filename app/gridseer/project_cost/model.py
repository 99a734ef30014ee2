"""A trained cost model, served from its stored arrays with NumPy alone."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.columns.rows import RawRows, has_column, number_matrix
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.intervals import ErrorCurve
from gridseer.project_cost.answers import (
    CostAssessment,
    CostAssessments,
    CostEstimate,
    CostPredictions,
    CostTotal,
    Driver,
    PriceYear,
)
from gridseer.project_cost.data.prices import Prices
from gridseer.project_cost.data.schema import Schema, calendar_years, check_costs, read_years
from gridseer.project_cost.fit.calibration import MOST_SPREAD, CostSpread, Drift
from gridseer.project_cost.fit.predictor import CostPredictor
from gridseer.project_cost.options import CostAssessOptions, CostPredictOptions
from gridseer.project_cost.serve.cautions import TOO_WIDE_RATIO, Cautions
from gridseer.project_cost.serve.explain import Explainer, History
from gridseer.project_cost.serve.total import simulate_totals

MOST_CELLS = 20_000_000  # rows × the model's features
MOST_EXPLAINED_ROWS = 10_000
HELD_OUT = "(own cost left out)"
MOST_LOG_WIDTH = 100.0
NOTABLE_DRIFT = 1.1

_PREDICT_DEFAULTS, _ASSESS_DEFAULTS = CostPredictOptions(), CostAssessOptions()


@dataclass
class _Batch:
    """A request's projects, with their estimates in the money of the model's base year."""

    raw: FloatArray
    log_costs: FloatArray
    spreads: FloatArray
    drifts: FloatArray | None  # what being newer than all past projects has multiplied each spread by
    cautions: Cautions


class CostModel:
    def __init__(self, payload: dict[str, Any]) -> None:
        self.target: str = payload["target"]
        self.unit: str | None = payload["unit"]
        self._schema = Schema(**payload["schema"])
        self._predictor = CostPredictor.from_dict(payload["predictor"])
        self._history = History(**payload["history"])
        self._explainer = Explainer(self._schema, self._predictor, self._history)
        self._spread = CostSpread(**payload["spread"])
        self._curve = ErrorCurve(**payload["curve"])
        self._drift = Drift(**payload["drift"]) if payload["drift"] else None
        self._prices = Prices(**payload["prices"]) if payload["prices"] else None
        self.year_column: str | None = payload["year_column"]
        self.years_are_dates: bool = payload["years_are_dates"]
        self._warnings: list[Finding] = payload["warnings"]
        self._offsets = lru_cache(maxsize=8)(lambda level: np.append(0.0, self._curve.bounds(level))[:, None])
        lower, upper = self._curve.bounds(0.8)
        self._too_wide_spread = np.log(TOO_WIDE_RATIO) / (upper - lower)

    def predict(self, rows: RawRows, options: CostPredictOptions = _PREDICT_DEFAULTS) -> CostPredictions:
        price_year, log_level = self._money(options.price_year)
        batch = self._read(rows, options.explain)
        estimates = self._estimates(batch, batch.log_costs + log_level, options.level, price_year)
        answer = CostPredictions(predictions=estimates, findings=batch.cautions.findings)
        if options.explain:
            log_levels = np.full(len(rows), log_level)
            self._add_drivers(estimates, batch, log_levels)
            self._add_similar(estimates, batch, log_levels, np.full(len(rows), -1))
        if options.total:
            answer["total"] = self._total(batch, estimates, options.level)
        return answer

    def assess(self, rows: RawRows, options: CostAssessOptions = _ASSESS_DEFAULTS) -> CostAssessments:
        batch = self._read(rows, explain=True)
        costs = self._quoted_costs(rows)
        price_years, log_levels = self._money_of_quotes(rows, options.price_year)
        log_quotes = np.log(costs) - log_levels
        # The fitted model has all but memorised its own projects, so their overruns would pass as typical.
        places = self._history.find(batch.raw, log_quotes)
        known = places >= 0
        log_costs = np.where(known, self._history.held_out_log_costs[places], batch.log_costs)
        batch.spreads = np.where(known, self._history.held_out_spreads[places], batch.spreads)
        batch.drifts = None if batch.drifts is None else np.where(known, 1.0, batch.drifts)
        estimates = self._estimates(batch, log_costs + log_levels, options.level, price_years[0])
        self._add_drivers(estimates, batch, log_levels)
        if options.explain:
            self._add_similar(estimates, batch, log_levels, places)
        percentiles = 100 * self._curve.share_below((log_quotes - log_costs) / batch.spreads)
        assessments = cast(list[CostAssessment], estimates)
        for row, (assessment, cost) in enumerate(zip(assessments, costs.tolist(), strict=True)):
            assessment["price_year"] = price_years[row]
            assessment["cost"] = cost
            assessment["deviation"] = cost / assessment["value"] - 1
            assessment["percentile"] = float(percentiles[row])
            above = cost > assessment["upper"]
            assessment["verdict"] = "high" if above else "low" if cost < assessment["lower"] else "typical"
            assessment["in_training"] = bool(known[row])
            if known[row]:
                factor = float(np.exp(log_costs[row] - batch.log_costs[row]))
                assessment["drivers"].append(Driver(column=HELD_OUT, value=None, factor=factor))
        return CostAssessments(assessments=assessments, findings=batch.cautions.findings)

    def _read(self, rows: RawRows, explain: bool) -> _Batch:
        if not rows:
            raise InvalidInput("`rows` is empty. Send at least one project.", "empty_table")
        most = min(MOST_CELLS // len(self._predictor.encoder.sources), MOST_EXPLAINED_ROWS if explain else MOST_CELLS)
        if len(rows) > most:
            raise TooLarge(f"This request takes at most {most:,} rows. Send them in parts.", "too_many_rows")
        raw = self._schema.read(rows)
        guess, doubts = self._predictor.guess(raw)
        batch = _Batch(raw, guess.log_cost, self._spread.of(guess), None, Cautions([w.copy() for w in self._warnings]))
        if doubts:
            batch.cautions.about_cells(doubts, rows, raw, self._schema, self._predictor)
        if self._drift:
            batch.drifts = self._drift.factors(self._years(rows))
            batch.spreads = np.minimum(batch.spreads * batch.drifts, np.maximum(batch.spreads, MOST_SPREAD))
        return batch

    def _estimates(self, batch: _Batch, log_costs: FloatArray, level: float, year: PriceYear) -> list[CostEstimate]:
        offsets = np.minimum(np.maximum(self._offsets(level) * batch.spreads, -MOST_LOG_WIDTH), MOST_LOG_WIDTH)
        estimates: list[CostEstimate] = [
            {"value": value, "lower": lower, "upper": upper, "price_year": year}
            for value, lower, upper in zip(*np.exp(log_costs + offsets).tolist(), strict=True)
        ]
        if self.unit:
            for estimate in estimates:
                estimate["unit"] = self.unit
        self._caution_on_width(batch)
        for row, flags in batch.cautions.flags.items():
            estimates[row]["flags"] = flags
        return estimates

    def _caution_on_width(self, batch: _Batch) -> None:
        def newer(row: int) -> str:
            return (
                f"the project counts as newer than all past ones, the last of which is from {drift.last_year:g}. The "
                f"model did worse on its latest projects, so the bounds are {drifts[row]:.2f} times as wide."
            )

        def too_wide(row: int) -> str:
            lower, upper = np.exp(np.clip(self._curve.bounds(0.8) * batch.spreads[row], -20, 20))
            return f"P10 to P90 runs from {lower:.2g} to {upper:.3g} times the estimate: too wide to judge a quote by."

        if self._drift and batch.drifts is not None:
            drift, drifts = self._drift, batch.drifts
            batch.cautions.about_rows("newer_than_training", drifts > NOTABLE_DRIFT, newer)
        batch.cautions.about_rows("bounds_too_wide", batch.spreads > self._too_wide_spread, too_wide)

    def _add_drivers(self, estimates: list[CostEstimate], batch: _Batch, log_levels: FloatArray) -> None:
        bases = np.exp(self._explainer.log_base + log_levels).tolist()
        drivers = self._explainer.drivers(batch.raw, batch.log_costs)
        for estimate, base, factors in zip(estimates, bases, drivers, strict=True):
            estimate["base"], estimate["drivers"] = base, factors

    def _add_similar(self, estimates: list[CostEstimate], batch: _Batch, log_levels: FloatArray, own: IntArray) -> None:
        for estimate, similar in zip(estimates, self._explainer.similar(batch.raw, log_levels, own), strict=True):
            estimate["similar"] = similar

    def _total(self, batch: _Batch, estimates: list[CostEstimate], level: float) -> CostTotal:
        # Every estimate rests on the same past projects, and newer ones also share the drift in prices.
        shared = np.full(len(estimates), 2 / len(self._history.rows))
        if self._drift and batch.drifts is not None:
            shared = np.maximum(shared, self._drift.shared * (batch.drifts > 1))
        costs = np.array([estimate["value"] for estimate in estimates])
        totals = simulate_totals(costs, batch.spreads, shared, self._curve)
        lower, value, upper = np.quantile(totals, [(1 - level) / 2, 0.5, (1 + level) / 2]).tolist()
        first = estimates[0]
        if len(estimates) == 1:
            lower, value, upper = first["lower"], first["value"], first["upper"]
        total = CostTotal(
            value=value, lower=lower, upper=upper, mean=float(totals.mean()), price_year=first["price_year"]
        )
        if self.unit:
            total["unit"] = self.unit
        return total

    def _money(self, price_year: int | None) -> tuple[PriceYear, float]:
        """Return the year to answer in, and the log of its prices over the base year's."""
        if price_year is None:
            return self._prices.base_year if self._prices else "unadjusted", 0.0
        if not self._prices:
            raise InvalidInput(
                "`price_year`: this model's costs are unadjusted. Leave it out, or train with a `year_column` and a "
                "`price_index` or `escalation_rate`.",
                "unknown_price_year",
                fields=["price_year", "year_column", "price_index", "escalation_rate"],
            )
        return price_year, float(self._prices.log_levels(np.array([price_year], float), "`price_year`")[0])

    def _money_of_quotes(self, rows: RawRows, price_year: int | None) -> tuple[list[PriceYear], FloatArray]:
        if price_year is None and self._prices and self._prices.adjusts:
            years = np.nan_to_num(self._years(rows), nan=self._prices.base_year)
            log_levels = self._prices.log_levels(years, f"Column {shown(self.year_column)}, row {{row}}")
            return years.astype(int).tolist(), log_levels
        year, log_level = self._money(price_year)
        return [year] * len(rows), np.full(len(rows), log_level)

    def _years(self, rows: RawRows) -> FloatArray:
        name = self.year_column
        if name is None or not has_column(rows, name):
            return np.full(len(rows), np.nan)
        if self.years_are_dates:
            return calendar_years(read_years(rows, name))
        return np.floor(number_matrix(rows, [name])[:, 0])

    def _quoted_costs(self, rows: RawRows) -> FloatArray:
        costs = number_matrix(rows, [self.target])[:, 0]
        if np.isnan(costs).any():
            row = np.isnan(costs).argmax()
            detail = (
                f"Column {shown(self.target)}, row {row + 1}: there is no cost to assess. Add it or remove the row."
            )
            raise InvalidInput(detail, "missing_cost")
        check_costs(costs, self.target)
        return costs
