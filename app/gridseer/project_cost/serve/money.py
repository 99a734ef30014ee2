"""The year whose money each row of a request is in."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import shown
from gridseer.columns.rows import RawRows, has_column, number_matrix
from gridseer.errors import InvalidInput
from gridseer.project_cost.answers import PriceYear
from gridseer.project_cost.data.prices import Prices
from gridseer.project_cost.data.schema import calendar_years, read_years


class RowPrices(NamedTuple):
    years: list[PriceYear]
    log_levels: FloatArray | float  # of each year's prices over the base year's


@dataclass(frozen=True)
class Pricing:
    prices: Prices | None
    year_column: str | None
    years_are_dates: bool

    def of_rows(self, rows: RawRows, price_year: int | None) -> RowPrices:
        """Price each row in the year asked for, or else in its own, or else in the model's."""
        if price_year is None and self.prices and self.prices.adjusts:
            years = np.nan_to_num(self.years(rows), nan=self.prices.base_year)
            log_levels = self.prices.log_levels(years, f"Column {shown(self.year_column)}, row {{row}}")
            return RowPrices(years.astype(int).tolist(), log_levels)
        year, log_level = self.of_year(price_year)
        return RowPrices([year] * len(rows), log_level)

    def in_common(self, rows: RowPrices) -> tuple[PriceYear, float]:
        """Return the year that all the rows are priced in, or the model's own where they differ."""
        if len(set(rows.years)) > 1:
            return self.of_year(None)
        return rows.years[0], float(np.ravel(rows.log_levels)[0])

    def of_year(self, price_year: int | None) -> tuple[PriceYear, float]:
        if price_year is None:
            return self.prices.base_year if self.prices else "unadjusted", 0.0
        if not self.prices:
            raise InvalidInput(
                "`price_year`: this model's costs are unadjusted. Leave it out, or train with a `year_column` and a "
                "`price_index` or `escalation_rate`.",
                "unknown_price_year",
                fields=["price_year", "year_column", "price_index", "escalation_rate"],
            )
        return price_year, float(self.prices.log_levels(np.array([price_year], float), "`price_year`")[0])

    def years(self, rows: RawRows) -> FloatArray:
        name = self.year_column
        if name is None or not has_column(rows, name):
            return np.full(len(rows), np.nan)
        if self.years_are_dates:
            return calendar_years(read_years(rows, name))
        return np.floor(number_matrix(rows, [name])[:, 0])
