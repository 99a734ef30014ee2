"""Read the causes that are known ahead, such as planned outages, for the days to be forecast."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key, identifier_key, shown
from gridseer.columns.rows import near_names
from gridseer.columns.table import Table
from gridseer.errors import GridseerError, InvalidInput
from gridseer.findings import Finding
from gridseer.online_rate.daily.cells import read_categories, read_cause, read_days
from gridseer.online_rate.daily.districts import whole_fleet
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.daily.panel import Panel, carried_forward
from gridseer.online_rate.daily.read import Fleet


def days_ahead(fleet: Fleet, history: Table | None, ahead: Table | None, layout: DailyLayout, days: int) -> Fleet:
    """Return the days after the fleet's last, with the causes that the history's later rows or `ahead` give."""
    own = _next_days(fleet.districts if layout.group and fleet.districts else fleet.whole, days)
    if history is not None:
        _fill(own, history, layout)
    if ahead is not None:
        try:
            _check_columns(ahead, layout, own)
            _fill(own, ahead, layout)
        except GridseerError as error:
            raise error.about("`ahead`") from None
    if not fleet.districts:
        return Fleet(own, None, [])
    if layout.group:
        return Fleet(whole_fleet(own), own, [])
    districts = _next_days(fleet.districts, days)
    shares = {cause.name: own.shares[..., place] for place, cause in enumerate(own.causes)}
    for place, cause in enumerate(districts.causes):
        if cause.known_ahead:
            districts.values[..., place] = shares[cause.name]
    return Fleet(own, districts, [])


def ahead_findings(coming: Panel, used: Collection[str], days: int) -> list[Finding]:
    """Say which causes the forecast lacks for some day, and which it was given and doesn't use."""
    findings = {}
    for place, cause in enumerate(coming.causes):
        lacking = np.isnan(coming.values[:days, :, place]).all(axis=1)
        if cause.known_ahead and cause.column in used and lacking.any():
            first = coming.iso_dates(np.flatnonzero(lacking))[0]
            message = (
                f"{cause.column!r} is not given for {lacking.sum()} of the days ahead, the first being {first}, so its "
                "usual value stands in. Send it in `ahead`."
            )
            findings[cause.column] = Finding(code="ahead_missing", message=message, at=first, fields=["ahead"])
        elif cause.known_ahead and cause.column not in used and not lacking.all():
            message = f"{cause.column!r} changes nothing: it showed no clear effect on the rate in training."
            findings[cause.column] = Finding(code="ahead_unused", message=message)
    return [{**finding, "column": column} for column, finding in findings.items()]


def _next_days(panel: Panel, days: int) -> Panel:
    """The last rates and sizes are repeated, since they weigh the districts and turn counts into shares."""

    def held(values: FloatArray) -> FloatArray:
        return np.tile(carried_forward(values, len(values))[-1], (days, 1))

    values = np.full((days, *panel.values.shape[1:]), np.nan)
    first_day = panel.first_day + len(panel.rates)
    return replace(panel, first_day=first_day, rates=held(panel.rates), sizes=held(panel.sizes), values=values)


def _check_columns(ahead: Table, layout: DailyLayout, coming: Panel) -> None:
    columns = sorted({cause.column for cause in layout.causes if cause.known_ahead})
    if not columns:
        detail = "This model knows no cause ahead. Train a version that names its columns in `known_ahead`."
        raise InvalidInput(detail, "unknown_column", fields=["ahead", "known_ahead"])
    allowed = [layout.date, *filter(None, [layout.group]), *columns]
    for name in ahead.frame.columns:
        if column_key(name) not in map(column_key, allowed):
            detail = f"Column {shown(name)} is not known ahead. Send only {', '.join(allowed)}."
            raise InvalidInput(detail, "unknown_column", fields=["ahead"])
    if np.isnat(dates := read_days(ahead, layout.date)).any():
        raise InvalidInput(f"Row {np.isnat(dates).argmax() + 1} has no date. Fill it in.", "bad_cell", fields=["ahead"])
    for name in filter(None, _districts(ahead, layout)):
        if identifier_key(name) not in map(identifier_key, coming.names):
            hint = near_names(name, coming.names).replace("columns", "districts")
            raise InvalidInput(f"{shown(name)} is not a district.{hint}", "unknown_district", fields=["ahead"])


def _districts(table: Table, layout: DailyLayout) -> list[str | None]:
    if layout.group and column_key(layout.group) in map(column_key, table.frame.columns):
        return read_categories(table, layout.group)
    return [None] * len(table.frame)


def _fill(coming: Panel, table: Table, layout: DailyLayout) -> None:
    """A row without a district is for all of them, unless one has a row of its own."""
    present = set(map(column_key, table.frame.columns))
    given = [at for at, cause in enumerate(coming.causes) if cause.known_ahead and column_key(cause.column) in present]
    if not given:
        return
    days = (read_days(table, layout.date) - coming.first_day).astype(np.int64)
    rows = np.flatnonzero((days >= 0) & (days < len(coming.rates))).tolist()
    names, places = _districts(table, layout), {identifier_key(name): at for at, name in enumerate(coming.names)}
    for at in given:
        values = read_cause(table, coming.causes[at])
        for row in sorted(rows, key=lambda row: names[row] is not None):
            series = slice(None) if (name := names[row]) is None else places.get(identifier_key(name))
            if series is not None and not np.isnan(values[row]):
                coming.values[days[row], series, at] = values[row]
