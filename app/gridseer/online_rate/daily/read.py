"""Put a daily table on the grid, as one panel for the whole fleet and one for its districts."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key
from gridseer.columns.table import Table
from gridseer.findings import Finding
from gridseer.online_rate.daily.cells import read_cause, read_counts, read_numbers
from gridseer.online_rate.daily.districts import paired_districts, whole_fleet, without_total
from gridseer.online_rate.daily.grid import DayGrid
from gridseer.online_rate.daily.layout import DailyLayout, count_pairs, district_column
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.rates import as_fractions


@dataclass(frozen=True)
class Fleet:
    whole: Panel
    districts: Panel | None
    findings: list[Finding]


def read_fleet(table: Table, layout: DailyLayout, keep_totals: bool = False) -> Fleet:
    """Read the layout's columns, whatever the order of the rows and whichever days they skip."""
    rates, findings = as_fractions(read_numbers(table, layout.target), layout.scale, layout.target)
    sizes = read_counts(table, layout.size) if layout.size else np.full(len(rates), np.nan)
    rates[sizes == 0] = np.nan
    grid = DayGrid(table, layout, rates)
    panel = Panel(
        first_day=grid.first_day,
        names=grid.names,
        rates=grid.place(rates, layout.target),
        sizes=grid.place(sizes, layout.size or ""),
        causes=layout.causes,
        values=grid.stack([grid.place(read_cause(table, cause), cause.column) for cause in layout.causes]),
    )
    findings += grid.findings()
    if layout.group:
        districts, total_findings = (panel, []) if keep_totals else without_total(panel)
        return Fleet(whole_fleet(districts), districts, findings + total_findings)
    paired, pair_findings = _read_pairs(table, layout, grid, panel)
    return Fleet(panel, paired, findings + pair_findings)


def _read_pairs(table: Table, layout: DailyLayout, grid: DayGrid, whole: Panel) -> tuple[Panel | None, list[Finding]]:
    pairs = count_pairs(table.frame.columns, table.find(layout.target)) if layout.paired else {}
    if not pairs:
        return None, []
    grid.check_size(len(pairs), len(layout.causes) + len(layout.paired_causes))
    by_key = {column_key(column): column for column in table.frame.columns}

    def counts(stem: str) -> FloatArray:
        columns = [district_column(by_key, stem, district) for district in pairs]
        unknown = np.full(grid.shape, np.nan)
        return np.hstack([grid.place(read_counts(table, name), name) if name else unknown for name in columns])

    own = {stem: counts(stem) for stem in layout.paired_causes}
    names, expected, online = list(pairs), counts("expected"), counts("online")
    findings = [
        Finding(
            code="more_online_than_expected",
            message=f"District {name!r} has more meters online than expected on {days} day(s), read as 100 %.",
        )
        for name, days in zip(names, (online > expected).sum(axis=0).tolist(), strict=True)
        if days
    ]
    return paired_districts(whole, names, expected, online, own), findings
