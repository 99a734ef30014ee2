"""A trained cost model, served from its stored arrays with NumPy alone."""

from typing import Any, cast

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.rows import RawRows, number_matrix
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.project_cost.answers import (
    ComparedOption,
    ComparedOptions,
    CostAssessments,
    CostEstimate,
    CostPredictions,
    Money,
    UnitCost,
)
from gridseer.project_cost.data.schema import LARGEST_NUMBER, LEAST_COST
from gridseer.project_cost.fit.totals import TotalErrors
from gridseer.project_cost.options import CostAssessOptions, CostCompareOptions, CostPredictOptions
from gridseer.project_cost.serve import compare
from gridseer.project_cost.serve.assess import assess
from gridseer.project_cost.serve.estimator import MOST_CELLS, CostBatch, CostEstimator
from gridseer.project_cost.serve.explain import MOST_EXPLAINED_ROWS, Explainer
from gridseer.project_cost.serve.history import NOT_FOUND, History
from gridseer.project_cost.serve.money import RowPrices
from gridseer.project_cost.serve.power_law import PowerLaw, power_law
from gridseer.project_cost.serve.sensitivity import sensitivities
from gridseer.project_cost.serve.total import Programme

MOST_SENSITIVITY_ROWS = 1_000
LEAST_OPTIONS, MOST_OPTIONS = 2, 50

_PREDICT_DEFAULTS, _ASSESS_DEFAULTS, _COMPARE_DEFAULTS = CostPredictOptions(), CostAssessOptions(), CostCompareOptions()


class CostModel:
    def __init__(self, payload: dict[str, Any]) -> None:
        self.target: str = payload["target"]
        self.unit: str | None = payload["unit"]
        self.year_column: str | None = payload["year_column"]
        self.years_are_dates: bool = payload["years_are_dates"]
        self.estimator = CostEstimator(payload)
        self.history = History(**payload["history"])
        self._explainer = Explainer(self.estimator.schema, self.estimator.predictor, self.history)
        self._totals = TotalErrors.from_dict(payload["totals"])

    def predict(self, rows: RawRows, options: CostPredictOptions = _PREDICT_DEFAULTS) -> CostPredictions:
        most_rows = MOST_EXPLAINED_ROWS if options.explain else MOST_CELLS
        batch = self.estimator.read(rows, MOST_SENSITIVITY_ROWS if options.sensitivity else most_rows)
        prices = self.estimator.pricing.of_rows(rows, options.price_year)
        estimates = self.estimator.estimates(batch, batch.log_costs, prices, options.level)
        answer = CostPredictions(predictions=estimates, findings=batch.cautions.findings)
        if options.explain:
            self._explainer.add_drivers(estimates, batch.raw, batch.log_costs, prices.log_levels)
            self._explainer.add_similar(estimates, batch.raw, prices.log_levels, np.full(len(rows), NOT_FOUND))
        if options.sensitivity:
            found = sensitivities(self._explainer, batch.raw, prices.log_levels, self.year_column)
            for estimate, sensitivity in zip(estimates, found, strict=True):
                estimate["sensitivity"] = sensitivity
        if options.per:
            _add_unit_costs(estimates, rows, options.per)
        if options.wants_total:
            self._add_total(answer, rows, batch, prices, options)
        return answer

    def assess(self, rows: RawRows, options: CostAssessOptions = _ASSESS_DEFAULTS) -> CostAssessments:
        return assess(self.estimator, self._explainer, self.target, rows, options)

    def compare(self, rows: RawRows, options: CostCompareOptions = _COMPARE_DEFAULTS) -> ComparedOptions:
        if not LEAST_OPTIONS <= len(rows) <= MOST_OPTIONS:
            detail = f"There are {len(rows):,} rows. Send {LEAST_OPTIONS} to {MOST_OPTIONS} options, one a row."
            raise InvalidInput(detail, "bad_options", fields=["rows"])
        if options.baseline and options.baseline > len(rows):
            detail = f"`baseline` is row {options.baseline}, but there are only {len(rows)} rows."
            raise InvalidInput(detail, "bad_options", fields=["baseline"])
        batch, pricing = self.estimator.read(rows), self.estimator.pricing
        year, log_level = pricing.in_common(pricing.of_rows(rows, options.price_year))
        estimates = self.estimator.estimates(
            batch, batch.log_costs, RowPrices([year] * len(rows), log_level), options.level
        )
        costs = np.exp(batch.log_costs + log_level)
        # What isn't shared by all is partly the model's own error, which like options have in common.
        shared = np.sqrt(np.maximum(self._shared(batch), options.shared_error))
        alike = self._explainer.model_share * self._explainer.similarities(batch.raw)
        correlations = np.outer(shared, shared) + np.sqrt(np.outer(1 - shared**2, 1 - shared**2)) * alike
        np.fill_diagonal(correlations, 1)
        draws = compare.simulate_options(costs, batch.spreads, correlations, self.estimator.curve)
        baseline = options.baseline - 1 if options.baseline else int(costs.argmin())
        differences = compare.differences(costs, draws, baseline, options.level)
        chances = compare.chances_of_being_cheapest(draws).tolist()
        compared = cast(list[ComparedOption], estimates)
        for option, difference, chance in zip(compared, differences, chances, strict=True):
            option["difference"], option["chance_cheapest"] = difference, chance
        return ComparedOptions(options=compared, baseline=baseline + 1, findings=batch.cautions.findings)

    def power_law(self, rows: RawRows, price_year: int | None = None) -> PowerLaw:
        """Return a formula for checking the first row's estimate by hand, in the same money."""
        log_level = np.ravel(self.estimator.pricing.of_rows(rows, price_year).log_levels)[0]
        return power_law(self._explainer, self.estimator.read(rows).raw[0], log_level, self.year_column)

    def _add_total(
        self, answer: CostPredictions, rows: RawRows, batch: CostBatch, prices: RowPrices, options: CostPredictOptions
    ) -> None:
        year, log_level = self.estimator.pricing.in_common(prices)
        programme = Programme(
            errors=self._totals,
            own_curve=self.estimator.curve,
            costs=np.exp(batch.log_costs + log_level),
            own_spreads=batch.spreads,
            spreads=self._totals.spreads(batch.log_costs, batch.spreads),
            shared=self._shared(batch),
            shared_risk=options.shared_risk,
        )
        money = cast(Money, {"price_year": year, "unit": self.unit} if self.unit else {"price_year": year})
        answer["total"] = programme.total(rows, money, options)
        for estimate, share in zip(answer["predictions"], programme.risk_shares().tolist(), strict=True):
            estimate["risk_share"] = share
        if len(set(prices.years)) > 1:
            message = (
                f"Each project is priced in its own year, and the total in the money of {year}, so they don't add up "
                "to it. Set `price_year` to have them all in one year's money."
            )
            answer["findings"].append(Finding(code="total_in_one_year", message=message, fields=["price_year"]))

    def _shared(self, batch: CostBatch) -> FloatArray:
        """Every estimate rests on the same past projects, and newer ones also share the drift in prices."""
        shared = np.full(len(batch.spreads), 2 / len(self.history.rows))
        if (drift := self.estimator.drift) and batch.drifts is not None:
            shared[batch.drifts > 1] = max(shared[0], drift.shared)
        return shared


def _add_unit_costs(estimates: list[CostEstimate], rows: RawRows, column: str) -> None:
    for estimate, size in zip(estimates, number_matrix(rows, [column])[:, 0].tolist(), strict=True):
        estimate["per_unit"] = None
        if LEAST_COST <= size <= LARGEST_NUMBER:
            value, lower, upper = estimate["value"] / size, estimate["lower"] / size, estimate["upper"] / size
            estimate["per_unit"] = UnitCost(column=column, value=value, lower=lower, upper=upper)
