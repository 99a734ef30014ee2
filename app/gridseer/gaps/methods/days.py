"""A series folded into a table of days by times of day, on the meter's own clock."""

from calendar import SATURDAY
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray, TimeArray
from gridseer.timeline.calendars import day_types, weekdays
from gridseer.timeline.units import DAY_SECONDS, YEAR_SECONDS


@dataclass(frozen=True)
class Days:
    """With steps longer than a day, each step is a row and its place in the year stands in for the weekday."""

    step_seconds: int
    per_day: int
    cell: IntArray  # for each step: row × per_day + time of day; both passes of a repeated hour share a cell
    weekday: IntArray  # for each row
    working: BoolArray
    holiday: BoolArray

    @classmethod
    def of(cls, clock: TimeArray, step_seconds: int, country: str | None, holidays: Iterable[date]) -> Self:
        if step_seconds > DAY_SECONDS:
            rows = np.arange(len(clock))
            season = rows % max(1, round(YEAR_SECONDS / step_seconds))
            return cls(step_seconds, 1, rows, season, np.ones(len(rows), bool), np.zeros(len(rows), bool))
        seconds = clock.astype(np.int64)
        if step_seconds == DAY_SECONDS:
            # A daily step belongs to the date that holds most of it, whichever way a clock change nudges its stamp.
            seconds = seconds[0] + DAY_SECONDS // 2 + DAY_SECONDS * np.arange(len(seconds))
        day, second = np.divmod(seconds, DAY_SECONDS)
        dates = np.arange(day.min(), day.max() + 1).astype("datetime64[D]")
        per_day = -(-DAY_SECONDS // step_seconds)
        holiday, working = day_types(dates, country, holidays)
        cell = (day - day.min()) * per_day + second // step_seconds
        return cls(step_seconds, per_day, cell, weekdays(dates), working, holiday)

    @cached_property
    def like(self) -> IntArray:
        """Rows with the same number are like days: the same weekday, both holidays, or both make-up workdays."""
        if self.step_seconds > DAY_SECONDS:
            return self.weekday
        return np.where(self.holiday, -1, np.where(self.working & (self.weekday >= SATURDAY), -2, self.weekday))

    @cached_property
    def calendar(self) -> tuple[tuple[bool, int], ...]:
        """Whether each row is a working day, and its number in `like`."""
        return tuple(zip(self.working.tolist(), self.like.tolist(), strict=True))

    def fold(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the sum and the number of the known values in each cell."""
        known, size = ~np.isnan(values), len(self.weekday) * self.per_day
        sums, counts = np.bincount(self.cell, np.where(known, values, 0), size), np.bincount(self.cell, known, size)
        return np.asarray(sums, float).reshape(-1, self.per_day), np.asarray(counts, float).reshape(-1, self.per_day)

    def unfold(self, tables: FloatArray) -> FloatArray:
        return tables.reshape(*tables.shape[:-2], -1).take(self.cell, axis=-1)
