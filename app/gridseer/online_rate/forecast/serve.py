"""Answer a forecast request: the whole fleet's days ahead, and its districts by urgency."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.columns.rows import RawRows
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.online_rate.answers import DistrictForecast, Forecast, Outlook
from gridseer.online_rate.daily.layout import DailyLayout
from gridseer.online_rate.daily.panel import Panel
from gridseer.online_rate.daily.read import Fleet
from gridseer.online_rate.forecast.history import read_history, up_to_origin
from gridseer.online_rate.forecast.outlook import Outlooks
from gridseer.online_rate.forecast.ranking import (
    absent_districts,
    active_districts,
    fleet_threshold,
    ranked,
    thresholds_by_name,
)
from gridseer.online_rate.options import EVERY_OTHER, ForecastOptions
from gridseer.online_rate.rates import FULL


class FleetForecaster:
    def __init__(self, layout: DailyLayout, whole: Outlooks, districts: Outlooks | None) -> None:
        self._layout, self._whole, self._districts = layout, whole, districts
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

    def forecast(self, history: RawRows | None, options: ForecastOptions) -> Forecast:
        days = options.days or self.horizon_days
        if days > self.horizon_days:
            raise InvalidInput(
                f"`days` is {days}, and this model forecasts {self.horizon_days}. Ask for fewer, or train a version "
                "with a larger `horizon_days`.",
                "beyond_horizon",
                fields=["days", "horizon_days"],
            )
        fleet = up_to_origin(self._read(history, options), options)
        origin = fleet.whole.iso_dates(fleet.whole.rated_days[-1:])[0]
        findings = list(fleet.findings)
        if history is None:
            message = f"No `history` was sent, so the forecast continues from the training table, from {origin}."
            findings.append(Finding(code="training_history", message=message, at=origin))
        known = [panel.names for panel in (fleet.districts, self._last_days.districts) if panel]
        thresholds = thresholds_by_name(options, sorted({name for names in known for name in names}))
        target = fleet_threshold(thresholds, fleet.districts)
        (outlook,), outages = self._whole.forecast(fleet.whole, _fleet_size(fleet), {0: target}, days, options.level)
        districts, district_findings = self._rank(fleet.districts, outlook, thresholds, days, options.level)
        return Forecast(origin=origin, **outlook, districts=districts, findings=findings + outages + district_findings)

    def _read(self, history: RawRows | None, options: ForecastOptions) -> Fleet:
        if history is None:
            return self._last_days
        return read_history(history, self._layout, self.inputs, options)

    def _rank(
        self, panel: Panel | None, fleet: Outlook, thresholds: dict[str, float], days: int, level: float
    ) -> tuple[list[DistrictForecast], list[Finding]]:
        if not self._districts:
            return [], []
        if not panel:
            message = "The history has none of the districts' columns, so only the whole fleet is forecast."
            return [], [Finding(code="no_district_forecast", message=message)]
        active, findings = active_districts(panel)
        findings += absent_districts(panel, self._districts.last_days)
        if not active:
            return [], findings
        targets = {place: thresholds.get(panel.names[place], thresholds.get(EVERY_OTHER)) for place in active}
        if thresholds and None in targets.values():
            message = "Districts without a threshold have no probability and are ranked last. Give them one with `*`."
            findings.append(Finding(code="no_threshold", message=message))
        outlooks, outages = self._districts.forecast(panel, panel.known_sizes[-1], targets, days, level)
        by_place = dict(zip(active, outlooks, strict=True))
        fleet_causes = fleet["causes"] if self._layout.paired else None
        return ranked(panel, by_place, fleet_causes, FULL[self._layout.scale]), findings + outages


def _fleet_size(fleet: Fleet) -> FloatArray:
    """The fleet's own count, or else the sum of its districts'."""
    size: FloatArray = fleet.whole.known_sizes[-1]
    return np.nansum(fleet.districts.known_sizes[-1], keepdims=True) if fleet.districts and np.isnan(size[0]) else size
