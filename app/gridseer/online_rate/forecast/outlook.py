"""Forecast each series of a panel from its last day, and put the result in a dispatcher's terms."""

from typing import Any, Literal

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.findings import Finding
from gridseer.online_rate.answers import DayForecast, Outlook, RecentCause
from gridseer.online_rate.daily.panel import Panel, known_median
from gridseer.online_rate.forecast.forecaster import Forecaster
from gridseer.online_rate.forecast.outages import find_outages
from gridseer.online_rate.forecast.recent import look_back

RECENT_DAYS = 3
MOST_CAUSES = 5
OFFLINE_SLOPE = -0.5  # a count of offline meters has a slope of -1


class Outlooks:
    """The forecaster of the whole fleet or of its districts, with the last days that it was trained on."""

    def __init__(self, stored: dict[str, Any], full: float, scope: Literal["district", "fleet"]) -> None:
        self.forecaster = Forecaster.from_dict(stored["forecaster"])
        self.last_days = Panel.from_dict(stored["last_days"])
        self._slopes = dict(zip(self.last_days.causes, stored["slopes"].tolist(), strict=True))
        self._full, self._scope = full, scope

    def forecast(
        self, panel: Panel, sizes: FloatArray, thresholds: dict[int, float | None], days: int, level: float
    ) -> tuple[list[Outlook], list[Finding]]:
        """Return an outlook for each series that `thresholds` lists, in its order, and a finding for each outage."""
        origin, series = len(panel.rates) - 1, np.array(list(thresholds))
        recent = look_back(panel, np.full(len(series), origin), series)
        points, spread = self.forecaster.points(panel, recent), self.forecaster.spread
        quantiles = spread.quantiles(points, recent, [0.5, (1 - level) / 2, (1 + level) / 2])[..., :days]
        dates = panel.iso_dates(origin + np.arange(1, days + 1))
        outlooks, outages = [], find_outages(panel, recent, spread)
        for row, (place, threshold) in enumerate(thresholds.items()):
            courses = points[[row]]
            if outage := outages.get(row):
                # It may go on, fade as forecast, or end tonight, and nothing tells which.
                courses = np.vstack([courses, *(np.full_like(courses, rate) for rate in (outage.latest, outage.usual))])
                bounds = spread.quantiles(courses, recent[np.full(3, row)], [(1 - level) / 2, (1 + level) / 2])
                quantiles[1:, row] = bounds[0].min(axis=0)[:days], bounds[1].max(axis=0)[:days]
            outlook = self._outlook(dates, quantiles[:, row], float(sizes[place]))
            outlook["causes"] = self._causes(panel, place)
            if threshold is not None:
                chances = [spread.breach(course[None], recent[row : row + 1], threshold, days) for course in courses]
                daily, any_day = (np.maximum(np.mean(part, axis=0), part[0]) for part in zip(*chances, strict=True))
                outlook["threshold"] = round(threshold * self._full, 10)
                outlook["breach_probability"] = round(float(any_day), 4)
                for day, chance in zip(outlook["forecasts"], daily.round(4).tolist(), strict=True):
                    day["breach_probability"] = chance
            outlooks.append(outlook)
        (day_of_origin,) = panel.iso_dates(np.array([origin]))
        return outlooks, [
            outage.finding("The fleet" if self._scope == "fleet" else repr(panel.names[series[row]]), day_of_origin)
            for row, outage in outages.items()
        ]

    def _outlook(self, dates: list[str], quantiles: FloatArray, size: float) -> Outlook:
        days = zip(dates, *(quantiles * self._full).round(8).tolist(), strict=True)
        forecasts = [
            DayForecast(date=date, value=value, lower=lower, upper=upper) for date, value, lower, upper in days
        ]
        outlook = Outlook(forecasts=forecasts, causes=[])
        if size > 0:
            outlook["meters_expected"] = round(size)
            for day, rate in zip(forecasts, quantiles[0].tolist(), strict=True):
                day["meters_offline"] = round(size * (1 - rate))
        return outlook

    def _causes(self, panel: Panel, place: int) -> list[RecentCause]:
        values, shares = panel.values[:, place], panel.shares[:, place]
        usual, usual_shares = known_median(values.T), known_median(shares.T)
        causes = []
        for column in np.flatnonzero(~np.isnan(shares[-RECENT_DAYS:]).all(axis=0)):
            cause = panel.causes[column]
            slope = self._slopes.get(cause)
            if slope is None or (cause.kind == "count" and panel.sized != self.last_days.sized):
                continue
            # Meters that are offline one for one cost their whole share, however long they have been so.
            offline = cause.kind == "count" and slope < OFFLINE_SLOPE
            excess = np.nanmean(shares[-RECENT_DAYS:, column]) - (0 if offline else usual_shares[column])
            causes.append(
                RecentCause(
                    name=cause.name,
                    scope=self._scope,
                    recent=round(float(np.nanmean(values[-RECENT_DAYS:, column])), 4),
                    usual=round(float(usual[column]), 4),
                    points_lost=round(float(-100 * slope * excess), 3) + 0.0,
                )
            )
        return sorted(causes, key=lambda cause: -cause["points_lost"])[:MOST_CAUSES]
