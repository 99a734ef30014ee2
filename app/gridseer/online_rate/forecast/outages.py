"""Notice an outage that is going on at the origin. No backtest of ordinary days tells when it will end."""

from dataclasses import dataclass

import numpy as np

from gridseer.findings import Finding
from gridseer.online_rate.daily.panel import Panel, gather, known_median
from gridseer.online_rate.forecast.recent import Recent
from gridseer.online_rate.forecast.spread import ForecastSpread, volatility

USUAL_DAYS = 28
# A fall is an outage if it is many times the series' ordinary movement, and large enough to plan crews on.
LEAST_VOLATILITIES = 10.0
LEAST_FALL = 0.01


@dataclass(frozen=True)
class Outage:
    latest: float
    usual: float

    def finding(self, subject: str, origin: str) -> Finding:
        message = (
            f"{subject} is at {100 * self.latest:.1f} %, against a usual {100 * self.usual:.1f} %. The forecast "
            "can't tell when this ends: the days ahead may lie anywhere between the two. If the day is only half "
            "collected, send today's date in `as_of`."
        )
        return Finding(code="outage_in_progress", message=message, at=origin, fields=["as_of"])


def find_outages(panel: Panel, recent: Recent, spread: ForecastSpread) -> dict[int, Outage]:
    """Return the outages by their row of `recent`."""
    latest = recent.latest[:, 0]
    usual = known_median(gather(panel.rates, recent.days[:, None] - np.arange(USUAL_DAYS), recent.series))
    falls = usual + recent.weekday_pattern[:, 0] - latest
    least = np.maximum(LEAST_VOLATILITIES * volatility(recent, spread.typical_volatility), LEAST_FALL)
    return {row: Outage(float(latest[row]), float(usual[row])) for row in np.flatnonzero(falls > least).tolist()}
