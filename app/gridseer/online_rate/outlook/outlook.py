"""Forecast each series of a panel from its last day, and put the result in a dispatcher's terms."""

from typing import Any, Literal

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.findings import Finding
from gridseer.online_rate.answers import DayForecast, Outlook, PastDay, RecentCause
from gridseer.online_rate.daily.panel import Panel, known_median
from gridseer.online_rate.forecast.forecaster import Forecaster
from gridseer.online_rate.forecast.recent import look_back
from gridseer.online_rate.forecast.shifts import SURE_CLARITY
from gridseer.online_rate.outlook.reasons import outage_finding, outlook_reason

RECENT_DAYS = 3
PAST_DAYS = 28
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
        self,
        panel: Panel,
        coming: Panel,
        sizes: FloatArray,
        thresholds: dict[int, float | None],
        days: int,
        level: float,
    ) -> tuple[list[Outlook], list[Finding]]:
        """Return an outlook for each series that `thresholds` lists, in its order, and a finding for each outage."""
        origin, series, spread = len(panel.rates) - 1, np.array(list(thresholds)), self.forecaster.spread
        seen = look_back(panel, np.full(len(series), origin), series)
        points, recent = self.forecaster.course(panel.followed_by(coming), seen)
        quantiles = spread.quantiles(points, recent, [0.5, (1 - level) / 2, (1 + level) / 2])[..., :days]
        day_of_origin, *dates = panel.iso_dates(origin + np.arange(days + 1))
        outlooks, outages = [], []
        for row, (place, threshold) in enumerate(thresholds.items()):
            course, one = points[[row]], recent[row : row + 1]
            outlook = self._outlook(dates, quantiles[:, row], float(sizes[place]))
            outlook["past"], outlook["causes"] = self._past(panel, place), self._causes(panel, place)
            if sizes[place] > 0:
                lost = sizes[place] * (1 - spread.means(course, one)[:days]).sum()
                outlook["expected_meter_days_lost"] = round(float(lost), 1)
            if threshold is not None:
                daily, any_day = spread.breach(course, one, threshold, days)
                outlook["threshold"] = round(threshold * self._full, 10)
                outlook["breach_probability"] = round(any_day, 4)
                for day, chance in zip(outlook["forecasts"], daily.round(4).tolist(), strict=True):
                    day["breach_probability"] = chance
            shift, age = float(seen.shift[row]), int(seen.shift_age[row])
            outlook["reason"] = outlook_reason(outlook, shift, age, self._full)
            if shift < 0 and seen.shift_clarity[row] >= SURE_CLARITY:
                subject = "The fleet" if self._scope == "fleet" else repr(panel.names[place])
                lasting = float(spread.lasting(one)[0, 0])
                outages.append(outage_finding(subject, panel.rates[:, place], age, lasting, day_of_origin))
            outlooks.append(outlook)
        return outlooks, outages

    def _past(self, panel: Panel, place: int) -> list[PastDay]:
        days = np.flatnonzero(~np.isnan(panel.rates[:, place]))
        days = days[days >= len(panel.rates) - PAST_DAYS]
        rates = (panel.rates[days, place] * self._full).round(8).tolist()
        return [PastDay(date=date, value=rate) for date, rate in zip(panel.iso_dates(days), rates, strict=True)]

    def _outlook(self, dates: list[str], quantiles: FloatArray, size: float) -> Outlook:
        days = zip(dates, *(quantiles * self._full).round(8).tolist(), strict=True)
        forecasts = [
            DayForecast(date=date, value=value, lower=lower, upper=upper) for date, value, lower, upper in days
        ]
        outlook = Outlook(forecasts=forecasts, past=[], reason="", causes=[])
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
