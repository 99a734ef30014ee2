"""Answer a forecast request: the whole fleet's days ahead, and its districts by urgency."""

from datetime import date

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.cells import column_key
from gridseer.columns.rows import RawRows
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.online_rate.answers import DistrictForecast, Forecast, Outlook
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.daily.read import Fleet
from gridseer.online_rate.options import EVERY_OTHER, ForecastOptions, Thresholds
from gridseer.online_rate.outlook.agreement import reconcile
from gridseer.online_rate.outlook.ahead import ahead_findings, days_ahead
from gridseer.online_rate.outlook.history import read_history, staleness, table_of_rows, up_to_origin
from gridseer.online_rate.outlook.outlook import Outlooks
from gridseer.online_rate.outlook.ranking import (
    absent_districts,
    active_districts,
    fleet_threshold,
    ranked,
    thresholds_by_name,
)
from gridseer.online_rate.rates import FULL


class FleetForecaster:
    def __init__(
        self, layout: DailyLayout, whole: Outlooks, districts: Outlooks | None, threshold: Thresholds | None
    ) -> None:
        self._layout, self._whole, self._districts, self._threshold = layout, whole, districts, threshold
        self._last_days = Fleet(whole.last_days, districts.last_days if districts else None, [])
        self.horizon_days = len(whole.forecaster.blend)

    @property
    def inputs(self) -> list[str]:
        """The columns that a history needs beside its dates and rates: the causes that the learned parts use."""
        causes = self._whole.forecaster.causes + (self._districts.forecaster.causes if self._districts else [])
        kinds = {cause.column: cause.kind for cause in self._layout.causes}
        columns = sorted({cause.column for cause in causes} & kinds.keys())
        as_shares = any(kinds[column] == "count" for column in columns)
        return columns + ([self._layout.size] if as_shares and self._layout.size else [])

    def forecast(self, history: RawRows | None, options: ForecastOptions, today: date | None) -> Forecast:
        days = options.days or self.horizon_days
        if days > self.horizon_days:
            raise InvalidInput(
                f"`days` is {days}, and this model forecasts {self.horizon_days}. Ask for fewer, or train a version "
                "with a larger `horizon_days`.",
                "beyond_horizon",
                fields=["days", "horizon_days"],
            )
        fleet, coming = self._read(history, options)
        origin = fleet.whole.iso_dates(fleet.whole.rated_days[-1:])[0]
        findings = fleet.findings + ahead_findings(coming.whole, self.inputs, days)
        if history is None:
            message = f"No `history` was sent, so the forecast continues from the training table, from {origin}."
            findings.append(Finding(code="training_history", message=message, at=origin))
        if not options.as_of:
            findings += staleness(date.fromisoformat(origin), today)
        known = [panel.names for panel in (fleet.districts, self._last_days.districts) if panel]
        if options.threshold is not None:
            thresholds = thresholds_by_name(options.threshold, sorted({name for names in known for name in names}))
        else:
            thresholds = self._remembered_thresholds(fleet)
        targets = {0: fleet_threshold(thresholds, fleet.districts)}
        sizes = _fleet_size(fleet)
        (outlook,), outages = self._whole.forecast(fleet.whole, coming.whole, sizes, targets, days, options.level)
        districts, district_findings = self._rank(fleet.districts, coming.districts, outlook, thresholds, days, options)
        reconcile(outlook, districts, FULL[self._layout.scale])
        return Forecast(origin=origin, **outlook, districts=districts, findings=findings + outages + district_findings)

    def _read(self, history: RawRows | None, options: ForecastOptions) -> tuple[Fleet, Fleet]:
        """Return the days up to the origin, and those after it."""
        table, ahead = (table_of_rows(rows, options) if rows else None for rows in (history, options.ahead))
        fleet = self._last_days
        if history is not None:
            fleet = read_history(table, self._layout, self.inputs, self._last_days, options)
        fleet = up_to_origin(fleet, options)
        return fleet, days_ahead(fleet, table, ahead, self._layout, self.horizon_days)

    def _remembered_thresholds(self, fleet: Fleet) -> dict[str, float]:
        """Training checked their names, so one that this history lacks is no mistake."""
        named = [name for name in self._threshold if name != EVERY_OTHER] if isinstance(self._threshold, dict) else []
        sent = fleet.districts.names if fleet.districts else []
        absent = [name for name in named if column_key(name) not in map(column_key, sent)]
        return thresholds_by_name(self._threshold, sent + absent)

    def _rank(
        self,
        panel: Panel | None,
        coming: Panel | None,
        fleet: Outlook,
        thresholds: dict[str, float],
        days: int,
        options: ForecastOptions,
    ) -> tuple[list[DistrictForecast], list[Finding]]:
        if not self._districts:
            return [], []
        if not panel or not coming:
            message = "The history has none of the districts' columns, so only the whole fleet is forecast."
            return [], [Finding(code="no_district_forecast", message=message)]
        active, findings = active_districts(panel)
        findings += absent_districts(panel, self._districts.last_days)
        if not active:
            return [], findings
        by_loss = options.rank_by == "meter_days_lost"
        if by_loss and not panel.sized:
            detail = "No column counts the districts' meters, so they have no meter-days. Leave out `rank_by`."
            raise InvalidInput(detail, "missing_column", fields=["rank_by"])
        targets = {place: thresholds.get(panel.names[place], thresholds.get(EVERY_OTHER)) for place in active}
        if thresholds and None in targets.values():
            message = "Districts without a threshold have no probability and are ranked last. Give them one with `*`."
            findings.append(Finding(code="no_threshold", message=message))
        outlooks, outages = self._districts.forecast(panel, coming, panel.known_sizes[-1], targets, days, options.level)
        by_place = dict(zip(active, outlooks, strict=True))
        fleet_causes = fleet["causes"] if self._layout.paired else None
        return ranked(panel, by_place, fleet_causes, FULL[self._layout.scale], by_loss), findings + outages


def _fleet_size(fleet: Fleet) -> FloatArray:
    """The fleet's own count, or else the sum of its districts'."""
    size: FloatArray = fleet.whole.known_sizes[-1]
    return np.nansum(fleet.districts.known_sizes[-1], keepdims=True) if fleet.districts and np.isnan(size[0]) else size
