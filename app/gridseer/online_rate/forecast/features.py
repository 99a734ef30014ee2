"""The inputs of the forecast's learned part: one row for each origin and day ahead.

Every input is aligned on the day being forecast, so that one SVR serves all horizons.
"""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.online_rate.daily.layout import Cause
from gridseer.online_rate.daily.panel import Panel, gather, known_median
from gridseer.online_rate.forecast.recent import USUAL_DAYS, Recent
from gridseer.timeline.calendars import day_types, weekdays

MOST_LAG_DAYS = 14
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
CALENDAR = [*(f"weekday_{day}" for day in WEEKDAYS), "weekend_or_holiday", "holiday", "day_after_holiday"]
RATES = [
    "weekday_pattern",
    "rate_same_weekday",
    "rate_latest",
    "rate_day_before_latest",
    "rate_week_median",
    "rate_long_median",
    "other_districts_latest",
]


def feature_names(causes: list[Cause]) -> list[str]:
    return [*CALENDAR, *RATES, *(name for cause in causes for name in cause_feature_names(cause))]


def cause_feature_names(cause: Cause) -> list[str]:
    first = f"{cause.name} (that day)" if cause.known_ahead else f"{cause.name} (latest)"
    return [first, *(f"{cause.name} (lag {lag})" for lag in range(1, MOST_LAG_DAYS + 1))]


def features(panel: Panel, recent: Recent, anchor: FloatArray, country: str | None) -> FloatArray:
    """Return origins × horizons × `feature_names(panel.causes)`."""
    horizon_days = anchor.shape[1]
    return np.concatenate(
        [_calendar(panel, recent, horizon_days, country), _rates(recent, anchor), _causes(panel, recent, horizon_days)],
        axis=-1,
    )


def _calendar(panel: Panel, recent: Recent, horizon_days: int, country: str | None) -> FloatArray:
    first = recent.days.min()
    dates = panel.dates(np.arange(first, recent.days.max() + horizon_days + 1))
    holiday, working = day_types(dates, country)
    after_holiday = np.roll(holiday, 1) & ~holiday
    table = np.column_stack([np.eye(7)[weekdays(dates)], ~working, holiday, after_holiday])
    return np.asarray(table[recent.days[:, None] - first + np.arange(1, horizon_days + 1)])


def _rates(recent: Recent, anchor: FloatArray) -> FloatArray:
    """Levels are taken relative to the anchor, so that nothing here depends on how high a fleet runs."""
    same_weekday = -np.arange(1, anchor.shape[1] + 1) % 7
    columns = [
        recent.weekday_pattern[:, same_weekday],
        recent.week[:, same_weekday] - anchor,
        recent.ingredients[:, :1] - anchor,
        recent.week[:, 1:2] - recent.weekday_pattern[:, 1:2] - anchor,
        recent.ingredients[:, 1:2] - anchor,
        recent.ingredients[:, -2:-1] - anchor,
        recent.peer_shift[:, None],
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _causes(panel: Panel, recent: Recent, horizon_days: int) -> FloatArray:
    """Each cause's excess over its usual level. After the origin it counts as usual, unless it is known ahead."""
    known_ahead = np.array([cause.known_ahead for cause in panel.causes], dtype=bool)
    window = gather(panel.shares, recent.days[:, None] - np.arange(-horizon_days, USUAL_DAYS), recent.series)
    excess = np.nan_to_num(window - known_median(window[:, horizon_days:])[:, None])
    excess[:, :horizon_days, ~known_ahead] = 0
    lagged = excess[:, horizon_days + np.arange(MOST_LAG_DAYS + 1) - np.arange(1, horizon_days + 1)[:, None]]
    lagged[:, :, 0] = np.where(known_ahead, lagged[:, :, 0], excess[:, horizon_days, None])
    return lagged.transpose(0, 1, 3, 2).reshape(len(window), horizon_days, -1)
