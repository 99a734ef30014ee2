"""Read a table as past projects, refusing what can't be learned from."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.columns.table import Table
from gridseer.columns.totals import mentions_total, total_rows, totals_left_out
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.project_cost.data.directions import Directions, stated_directions
from gridseer.project_cost.data.prices import Prices
from gridseer.project_cost.data.schema import LARGEST_NUMBER, Kind, Schema, as_years, check_costs
from gridseer.project_cost.data.screening import DISTINCT_SHARE, find_year_column, identifier_columns, screen_inputs
from gridseer.project_cost.data.spellings import join_spellings
from gridseer.project_cost.data.years import log_price_levels, prices_from, project_years
from gridseer.project_cost.options import CostOptions
from gridseer.project_cost.serve.history import MOST_NAME_CHARACTERS

LEAST_PROJECTS, LEAST_DISTINCT_PROJECTS, MOST_PROJECTS = 20, 10, 50_000
# Projects that agree on a number with this many values are the same project, even if their costs differ.
TELLING_VALUES = 15


@dataclass(frozen=True)
class Projects:
    """The rows that have a cost of their own. Columns are sorted by name, so their order in the table never matters."""

    target: str
    schema: Schema
    raw: FloatArray
    costs: FloatArray  # as written
    log_costs: FloatArray  # in constant money, where there are prices
    rows: IntArray  # in the table, from 1
    names: list[str | None]
    years: FloatArray  # NaN where there is none
    year_column: str | None
    years_are_dates: bool
    prices: Prices | None
    directions: Directions
    findings: list[Finding]

    def without(self, columns: list[int], findings: list[Finding]) -> Self:
        kept = [column for column in range(self.raw.shape[1]) if column not in columns]
        return replace(self, schema=self.schema.take(kept), raw=self.raw[:, kept], findings=self.findings + findings)

    def take(self, places: BoolArray) -> Self:
        names = list(compress(self.names, places))
        arrays: dict[str, Any] = {
            name: getattr(self, name)[places] for name in ("raw", "costs", "log_costs", "rows", "years")
        }
        return replace(self, names=names, **arrays)

    def groups(self) -> IntArray:
        """Number the projects so that duplicates, by their inputs and year or by their name, share a number."""
        frame = pd.DataFrame(self.raw)
        numbers = frame.loc[:, [kind != "category" for kind in self.schema.kinds]]
        if not (numbers.nunique() >= TELLING_VALUES).any():
            frame["cost"] = self.costs
        keys = pd.util.hash_pandas_object(frame.assign(year=self.years), index=False)
        count = len(keys)
        rows = pd.Series(np.arange(count))
        names = pd.Series(self.names, dtype=object).fillna(rows)
        if names.nunique() < DISTINCT_SHARE * count:  # a code that many projects share names none of them
            names = rows
        # Each row is linked to the first one with its key, and to the first one with its name.
        firsts = np.concatenate([rows.groupby(by, sort=False).transform("first") for by in (keys, names)])
        links = coo_array((np.ones(2 * count), (np.tile(rows, 2), firsts)), shape=(count, count))
        return np.asarray(connected_components(links, directed=False)[1], np.int64)


def read_projects(table: Table, options: CostOptions) -> Projects:
    target = table.find(options.target)
    frame, findings = _project_rows(table, target, options.keep_totals)
    frame, spellings = join_spellings(frame, options.spellings)
    offered = _offered_columns(table, options, target)
    year_column = table.find(options.year_column) if options.year_column else None
    year_column = year_column or find_year_column(frame, sorted(set(frame.columns) - {target}))
    years = project_years(table, year_column, target)[frame.index]
    prices = prices_from(options, years)
    costs = frame[target].to_numpy(float)
    log_costs = np.log(costs)
    if prices and (options.price_index or options.escalation_rate is not None):
        log_costs = log_costs - log_price_levels(table, prices, str(year_column), years, frame.index)
        offered = [name for name in offered if name != year_column or options.features]
        message = f"Costs were moved to the money of {prices.base_year}, by the years in {shown(year_column)}."
        findings.append(Finding(code="prices_adjusted", message=message, column=str(year_column)))
    usable, unfit = screen_inputs(table, frame, offered, chosen=options.features is not None)
    schema, raw = _raw_matrix(frame, usable)
    return Projects(
        target=target,
        schema=replace(schema, spellings=spellings),
        raw=raw,
        costs=costs,
        log_costs=log_costs,
        rows=frame.index.to_numpy(np.int64) + 1,
        names=_names(frame, identifier_columns(table, frame, sorted(set(frame.columns) - {target, *usable}))),
        years=years,
        year_column=year_column,
        years_are_dates=year_column is not None and frame[year_column].dtype.kind == "M",
        prices=prices,
        directions=stated_directions(table, options, schema),
        findings=findings + unfit,
    )


def _project_rows(table: Table, target: str, keep_totals: bool) -> tuple[pd.DataFrame, list[Finding]]:
    """Leave out the rows without a cost, and those that add up others."""
    column = _cost_column(table, target)
    unpriced = column.index[column.isna()]
    totals = unpriced[:0] if keep_totals else _total_rows(table.frame.drop(unpriced), target)
    frame = table.frame.drop(unpriced.union(totals))
    costs = frame[target]
    if len(frame) < LEAST_PROJECTS:
        rows = f"{len(frame)} rows, not counting totals" if len(totals) else f"{len(frame)} rows"
        detail = f"Column {shown(target)} has a cost in {rows}. Send at least {LEAST_PROJECTS} projects."
        raise InvalidInput(detail, "too_few_rows")
    if costs.max() <= costs.min() * (1 + 1e-9):
        detail = f"Column {shown(target)} is {costs.max():g} in every row. Send projects whose costs differ."
        raise InvalidInput(detail, "constant_target")
    return frame, [
        *_left_out(unpriced, "rows_without_target", "Rows without a cost", target),
        *(
            finding | totals_left_out(finding["code"], finding["message"])
            for finding in _left_out(totals, "total_rows", "Rows that add up other rows' costs", target)
        ),
    ]


def _total_rows(frame: pd.DataFrame, target: str) -> pd.Index:
    """Learned as projects, totals would make any project with empty cells look huge."""
    return frame.index[total_rows(frame[[target]].to_numpy(float), lambda at: any(map(mentions_total, frame.iloc[at])))]


def _cost_column(table: Table, target: str) -> pd.Series:
    column = table.frame[target]
    if target in table.unreadable:
        raise InvalidInput(table.unreadable[target], "bad_cell")
    if column.dtype.kind != "f" and (row := column.first_valid_index()) is not None:
        place = f"Column {shown(target)}, row {int(str(row)) + 1}"
        raise InvalidInput(
            f"{place}: {shown(str(column[row]))} is not a cost. Name a number column in `target`.",
            "bad_cell",
            fields=["target"],
        )
    if column.count() > MOST_PROJECTS:
        raise TooLarge(f"The table has more than {MOST_PROJECTS:,} projects. Send the latest ones.", "too_many_rows")
    check_costs(column.to_numpy(float), target)
    return column


def _left_out(rows: pd.Index, code: str, what: str, target: str) -> list[Finding]:
    if rows.empty:
        return []
    message = f"{what} were left out: {len(rows):,}, the first being row {rows[0] + 1}."
    return [Finding(code=code, message=message, column=target, row=int(rows[0]) + 1)]


def _offered_columns(table: Table, options: CostOptions, target: str) -> list[str]:
    listed = set(table.frame.columns if options.features is None else map(table.find, options.features))
    if options.features is not None and target in listed:
        raise InvalidInput(
            f"`features` lists the cost itself, {shown(target)}. Remove it.", "target_as_feature", fields=["features"]
        )
    return sorted(listed - {target, *map(table.find, options.exclude)})


def _raw_matrix(frame: pd.DataFrame, names: list[str]) -> tuple[Schema, FloatArray]:
    kinds_by_dtype: dict[str, Kind] = {"f": "number", "M": "date"}
    kinds = [kinds_by_dtype.get(frame[name].dtype.kind, "category") for name in names]
    levels = [_levels(frame[name]) if kind == "category" else [] for name, kind in zip(names, kinds, strict=True)]
    schema, raw = Schema(names, kinds, levels), np.empty((len(frame), len(names)))
    for at, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        if kind == "category":
            raw[:, at] = schema.codes(at, [text if isinstance(text, str) else None for text in frame[name].tolist()])
        else:
            raw[:, at] = as_years(frame[name].to_numpy()) if kind == "date" else frame[name]
    if (too_large := np.abs(raw) > LARGEST_NUMBER).any():
        row, column = np.argwhere(too_large)[0]
        place = f"Column {shown(names[column])}, row {frame.index[row] + 1}"
        raise InvalidInput(f"{place}: {raw[row, column]:g} is too large. Correct or empty the cell.", "bad_cell")
    return schema, raw


def _levels(column: pd.Series) -> list[str]:
    """Return each category's commonest spelling, commonest first. Case doesn't make another category."""
    spellings: dict[str, str] = {}
    for text, _ in Counter(sorted(column.dropna())).most_common():
        spellings.setdefault(text.casefold(), text)
    return list(spellings.values())


def _names(frame: pd.DataFrame, identifiers: list[str]) -> list[str | None]:
    if not identifiers:
        return [None] * len(frame)
    column = frame[max(identifiers, key=lambda name: (frame[name].count(), "name" in name.lower()))]
    texts = column.map("{:.0f}".format if column.dtype.kind == "f" else str, na_action="ignore")
    return [text[:MOST_NAME_CHARACTERS] if isinstance(text, str) else None for text in texts]


def learnable(projects: Projects) -> Projects:
    """Leave out the constant columns, and refuse what remains if it is too little."""
    constant = np.flatnonzero(pd.DataFrame(projects.raw).nunique(dropna=False).to_numpy() == 1).tolist()
    names = [projects.schema.names[column] for column in constant]
    findings = [
        Finding(code="constant_column", message=f"Column {shown(name)} was left out: it never changes.", column=name)
        for name in names
    ]
    projects = projects.without(constant, findings)
    if not projects.schema.names:
        detail = "No column can be an input. Add columns that describe the projects, or check `features` and `exclude`."
        raise InvalidInput(detail, "no_inputs", fields=["features", "exclude"])
    if (distinct := projects.groups().max() + 1) < LEAST_DISTINCT_PROJECTS:
        detail = (
            f"Only {distinct} rows differ from each other. Send at least {LEAST_DISTINCT_PROJECTS} distinct projects."
        )
        raise InvalidInput(detail, "too_few_rows")
    return projects
