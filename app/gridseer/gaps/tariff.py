"""A tariff's bands, and the share of each step that falls in each."""

from datetime import time
from typing import Literal, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.timeline.calendars import weekdays
from gridseer.timeline.periods import WallTime
from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS
from gridseer.training import Options

DayName = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun", "holiday"]
DAY_NAMES: list[DayName] = list(get_args(DayName))
DAY_MINUTES = DAY_SECONDS // MINUTE_SECONDS
MAX_BANDS = 24
OTHER = "other"


class TariffBand(Options):
    """Times of some days, on the meter's own clock. Several entries may share a name."""

    name: str = Field(min_length=1, max_length=60, description="Such as `peak`.")
    days: list[DayName] = Field(default=DAY_NAMES, min_length=1, max_length=8, description="By default, every day.")
    start: WallTime = Field(default=time(), description="Such as `16:00`.")
    end: WallTime = Field(
        default=time(), description="If it is not after `start`, the band is the listed days' late and early hours."
    )

    @model_validator(mode="after")
    def _is_on_whole_minutes(self) -> Self:
        if any(moment.tzinfo or moment.second or moment.microsecond for moment in (self.start, self.end)):
            raise ValueError("Give a band's times as HH:MM, with no seconds or UTC offset.")
        return self

    def minutes(self) -> BoolArray:
        start, end = (moment.hour * 60 + moment.minute for moment in (self.start, self.end))
        minute = np.arange(DAY_MINUTES)
        return (minute >= start) & (minute < end) if start < end else (minute >= start) | (minute < end)


class Tariff(Options):
    """Named times of the week, for totals by band."""

    bands: list[TariffBand] = Field(
        min_length=1, max_length=MAX_BANDS, description="A time belongs to the first that holds it, or else to `other`."
    )
    holidays_apart: bool = Field(
        default=True, description="Whether a day in `country` or `holidays` counts as `holiday`, or as its weekday."
    )

    def shares(self, starts: IntArray, ends: IntArray, dates: IntArray, holiday: BoolArray) -> dict[str, FloatArray]:
        """Return each band's share of each step's time. Times are wall seconds, and `dates` the days they span."""
        day_kinds = weekdays(dates.astype("datetime64[D]"))
        day_kinds[holiday & self.holidays_apart] = DAY_NAMES.index("holiday")
        day, minute = np.divmod(np.stack([starts, ends]) // MINUTE_SECONDS - dates[0] * DAY_MINUTES, DAY_MINUTES)
        step_minutes, shares = np.maximum((ends - starts) // MINUTE_SECONDS, 1), {}
        for name, table in self._tables().items():
            since_midnight: IntArray = np.cumsum(table, axis=1) - table
            whole_days = table.sum(axis=1)[day_kinds]
            elapsed = (np.cumsum(whole_days) - whole_days)[day] + since_midnight[day_kinds[day], minute]
            shares[name] = (elapsed[1] - elapsed[0]) / step_minutes
        return shares

    def _tables(self) -> dict[str, BoolArray]:
        """Return, for each name, which minutes of each kind of day belong to it."""
        free = np.ones((len(DAY_NAMES), DAY_MINUTES), bool)
        tables: dict[str, BoolArray] = {}
        for band in self.bands:
            taken = free & np.outer([day in band.days for day in DAY_NAMES], band.minutes())
            tables[band.name] = tables.get(band.name, False) | taken
            free &= ~taken
        if free.any():
            tables[OTHER] = tables.get(OTHER, False) | free
        return tables
