"""The cost of many projects together: its quantiles, its contingency, its parts, and where its risk lies."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.columns.rows import RawRows, category_lists
from gridseer.errors import TooLarge
from gridseer.intervals import P90_SCORE, ErrorCurve, even_scores
from gridseer.project_cost.answers import CostQuantile, CostTotal, GroupTotal, Money, ProgrammeTotal
from gridseer.project_cost.fit.totals import MOST_LOG_ERROR, TotalErrors
from gridseer.project_cost.options import CostPredictOptions

DRAWS = 2_000
MOST_SIMULATED = 500  # longer lists are bundled by size, which widens the bounds slightly
MOST_GROUPS, MOST_SIMULATED_IN_GROUPS = 200, 5_000
USUAL_QUANTILES = (0.5, 0.8)
BUDGET_QUANTILE = 0.8
_EVEN_SCORES = even_scores(DRAWS)


def normal_draws(columns: int) -> FloatArray:
    """Each column holds the same even quantiles in another order, which is steadier than free draws."""
    return np.random.default_rng(0).permuted(np.tile(_EVEN_SCORES, (columns, 1)), axis=1).T


@dataclass(frozen=True)
class Programme:
    """The arrays have one value for each project."""

    errors: TotalErrors
    own_curve: ErrorCurve  # of a project alone
    costs: FloatArray
    own_spreads: FloatArray
    spreads: FloatArray  # as a part of a total
    shared: FloatArray  # the part of each error's variance that all have in common
    shared_risk: float  # the caller's: what a risk to all of them adds at its P90

    def total(self, rows: RawRows, money: Money, options: CostPredictOptions) -> ProgrammeTotal:
        """`money` gives the price year and the unit."""
        total = cast(ProgrammeTotal, self._total(np.arange(len(rows)), money, options, MOST_SIMULATED))
        if options.group_by:
            groups = _groups(rows, options.group_by)
            most = min(MOST_SIMULATED, MOST_SIMULATED_IN_GROUPS // len(groups))
            total["groups"] = [
                GroupTotal(group=name, **self._total(np.array(places), money, options, most))
                for name, places in groups.items()
            ]
        return total

    def risk_shares(self) -> FloatArray:
        """Return each project's covariance with the total, as a share of the total's variance."""
        means, deviations = self._moments / self.costs.max()
        in_common = deviations * np.sqrt(self.shared)
        covariances = deviations**2 - in_common**2 + in_common * in_common.sum()
        covariances += means * means.sum() * np.expm1(self.errors.doubt**2 + self._risk_deviation**2)
        return np.asarray(covariances / covariances.sum())

    def simulate(self, places: IntArray, most: int = MOST_SIMULATED) -> FloatArray:
        order = places[np.lexsort((self.spreads[places], self.costs[places]))[::-1]]  # so the rows' order is moot
        starts = np.arange(len(order))
        if len(order) > most:
            starts = np.unique(np.geomspace(1, len(order) + 1, most, endpoint=False).astype(np.int64)) - 1
        costs = self.costs[order]
        bundles = np.add.reduceat(costs, starts)
        spreads, shared = (np.add.reduceat(own[order] * costs, starts) / bundles for own in (self.spreads, self.shared))
        model, risk, own = np.split(normal_draws(len(bundles) + 2), [1, 2], axis=1)
        totals = self.errors.ratios(np.sqrt(shared) * model + np.sqrt(1 - shared) * own, spreads) @ bundles
        doubt = self.errors.doubt
        return np.asarray(totals * np.exp(doubt * model[:, 0] - doubt**2 / 2 + self._risk_deviation * risk[:, 0]))

    def _total(self, places: IntArray, money: Money, options: CostPredictOptions, most: int) -> CostTotal:
        asked = options.quantiles or USUAL_QUANTILES
        probabilities = [(1 - options.level) / 2, 0.5, (1 + options.level) / 2, BUDGET_QUANTILE, *asked]
        if len(places) == 1 and not self.shared_risk:
            errors = self.own_spreads[places] * self.own_curve.at_probabilities(probabilities)
            values = self.costs[places] * np.exp(errors.clip(-MOST_LOG_ERROR, MOST_LOG_ERROR))
        else:
            values = np.quantile(self.simulate(places, most), probabilities)
        lower, value, upper, budget, *quantiles = values.tolist()
        summed = float(self.costs[places].sum())
        return {
            **money,
            "value": value,
            "lower": lower,
            "upper": upper,
            "mean": float(self._moments[0, places].sum() * np.exp(self._risk_deviation**2 / 2)),
            "projects": len(places),
            "sum_of_estimates": summed,
            "contingency": budget - summed,
            "quantiles": [
                CostQuantile(probability=probability, value=quantile, contingency=quantile - summed)
                for probability, quantile in zip(asked, quantiles, strict=True)
            ],
        }

    @cached_property
    def _moments(self) -> FloatArray:
        return self.costs * np.array(self.errors.moments(self.spreads))

    @cached_property
    def _risk_deviation(self) -> float:
        return float(np.log1p(self.shared_risk) / P90_SCORE)


def _groups(rows: RawRows, column: str) -> dict[str | None, list[int]]:
    """Return each group's rows, in the order of first sight. Case doesn't make another group."""
    spellings: dict[str | None, str | None] = {}
    groups: dict[str | None, list[int]] = {}
    for row, text in enumerate(category_lists(rows, [column])[0]):
        groups.setdefault(spellings.setdefault(text and text.casefold(), text), []).append(row)
    if len(groups) > MOST_GROUPS:
        detail = f"`group_by`: {shown(column)} has over {MOST_GROUPS} values. Choose a column with fewer."
        raise TooLarge(detail, "too_many_groups", fields=["group_by"])
    return groups
