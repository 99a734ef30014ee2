"""Generated meter readings for the demo, the manual and the tests. No real meter is behind them."""

from calendar import SATURDAY

import numpy as np
import pandas as pd

from gridseer.arrays import FloatArray
from gridseer.timeline.calendars import weekdays

DAYS = 28
PER_DAY = 48
# Each meter's long gaps, as (first step, number of steps).
LONG_GAPS = {"home": [(400, 16)], "office": [(780, 48), (1100, 6)], "solar": [(630, 30)]}


def example_readings(seed: int = 0) -> pd.DataFrame:
    """Return four weeks of half-hourly kWh for a home, an office and a solar roof, with short and long gaps."""
    rng = np.random.default_rng(seed)
    stamps = pd.date_range("2026-01-05", periods=DAYS * PER_DAY, freq="30min")
    hours = np.arange(len(stamps)) % PER_DAY * 24 / PER_DAY
    working = weekdays(stamps.to_numpy()) < SATURDAY
    loads = {
        "home": 0.12 + 0.25 * _bump(hours, np.where(working, 7.5, 9.5), 1.2) + 0.55 * _bump(hours, 19, 2.2),
        "office": 2.0 + np.where(working, 7.0, 0.6) * _bump(hours, 13, 4.0),
        "solar": np.maximum(_bump(hours, 12.5, 3.0) - 0.15, 0) * np.repeat(rng.uniform(0.5, 1.6, DAYS), PER_DAY),
    }
    tables = []
    for (meter_id, load), noise in zip(loads.items(), (0.3, 0.06, 0.15), strict=True):
        drift = np.convolve(rng.normal(0, noise / 2, len(stamps)), np.ones(4), "same")
        values = (load * np.exp(drift)).round(3)
        values[rng.choice(np.arange(1, len(stamps) - 1), 20, replace=False)] = np.nan
        for first, count in LONG_GAPS[meter_id]:
            values[first : first + count] = np.nan
        tables.append(pd.DataFrame({"meter_id": meter_id, "timestamp": stamps, "value": values}))
    return pd.concat(tables, ignore_index=True)


def _bump(hours: FloatArray, peak_hour: FloatArray | float, width_hours: float) -> FloatArray:
    return np.exp(-(((hours - peak_hour) / width_hours) ** 2))
