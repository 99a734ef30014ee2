"""Each past project's year, and the prices that move its cost to one year's money."""

import numpy as np
import pandas as pd

from gridseer.arrays import FloatArray
from gridseer.columns.cells import shown
from gridseer.columns.table import Table
from gridseer.errors import InvalidInput
from gridseer.project_cost.data.prices import Prices
from gridseer.project_cost.data.schema import as_years, calendar_years
from gridseer.project_cost.options import CostOptions


def project_years(table: Table, name: str | None, target: str) -> FloatArray:
    if name is None:
        return np.full(len(table.frame), np.nan)
    column = table.frame[name]
    if column.dtype.kind == "M":
        return calendar_years(as_years(column.to_numpy()))
    if column.dtype.kind != "f" or name == target or not column.dropna().between(1, 9999).all():
        detail = f"`year_column`: {shown(name)} holds neither years nor dates. Write years like 2024."
        raise InvalidInput(table.unreadable.get(name, detail), "bad_year_column", fields=["year_column"])
    return np.floor(column.to_numpy(np.float64))


def prices_from(options: CostOptions, years: FloatArray) -> Prices | None:
    if options.price_index is None and options.escalation_rate is None:
        year = options.price_year
        return None if year is None else Prices(year, np.array([year], float), np.zeros(1), None)
    if np.isnan(years).all():
        detail = "`price_index` and `escalation_rate` need each project's year. Name its column in `year_column`."
        raise InvalidInput(detail, "bad_year_column", fields=["price_index", "escalation_rate", "year_column"])
    base_year = options.price_year or int(np.nanmax(years))
    index = sorted((int(year), value) for year, value in (options.price_index or {str(base_year): 1.0}).items())
    index_years, values = np.array(index).T.copy()
    return Prices(base_year, index_years, np.log(values), options.escalation_rate)


def log_price_levels(table: Table, prices: Prices, name: str, years: FloatArray, rows: pd.Index) -> FloatArray:
    if np.isnan(years).any():
        row = rows[np.isnan(years)][0]
        detail = f"Column {shown(name)}, row {row + 1}: the cost has no year to adjust it by. Add it or remove the row."
        raise InvalidInput(detail, "missing_year")
    by_table_row = np.full(len(table.frame), np.nan)
    by_table_row[rows] = years
    return prices.log_levels(by_table_row, f"Column {shown(name)}, row {{row}}")[rows]
