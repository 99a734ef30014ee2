"""The spacing of a meter's readings, from a minute to a year."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import numpy as np
from pydantic import TypeAdapter, ValidationError

from gridseer.arrays import BoolArray, IntArray, TimeArray
from gridseer.errors import InvalidInput
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import (
    DAY_SECONDS,
    HOUR_SECONDS,
    MINUTE_SECONDS,
    MONTH_SECONDS,
    YEAR_SECONDS,
)

LONGEST_STEP_SECONDS = 366 * DAY_SECONDS
USUAL_STEPS = np.r_[
    60 * np.array([1, 2, 5, 10, 15, 20, 30]),
    HOUR_SECONDS * np.array([1, 2, 3, 4, 6, 8, 12, 24, 7 * 24]),
    MONTH_SECONDS * np.array([1, 2, 3, 6, 12]),
]
# A spacing this near to a usual step is that step, read by a clock that drifts.
DRIFT_SHARE = 0.15
# Stamps are regular when this share of their spacings, and at least this many, are equal.
REGULAR_SHARE, FEWEST_REGULAR = 0.8, 3
# A stray stamp makes two short spacings in a row. A shorter step makes many in a row, or a good share of all.
STEADY_REPEATS, LEAST_SHARE_OF_SPACINGS = 5, 0.1
STEADY_SPACINGS = 12  # this many equal spacings are no accident
TOLERANCE_PARTS = 5  # a stamp within a fifth of a step counts as on the grid
LONGER_STEP_RATIO = 1.4
SUB_MINUTE_SECONDS = 45
# For readings at odd times: each step, and the longest usual spacing that it is taken for.
LOG_STEPS = {60: 60, 300: 300, 900: 900, 1800: 1800, HOUR_SECONDS: 6 * HOUR_SECONDS}
_DURATION = TypeAdapter(timedelta)


@dataclass(frozen=True)
class Step:
    seconds: int  # for calendar months, their mean length

    def __post_init__(self) -> None:
        if not MINUTE_SECONDS <= self.seconds <= LONGEST_STEP_SECONDS:
            raise InvalidInput(
                f"The readings are {timedelta(seconds=self.seconds)} apart, and steps run from a minute to a year. "
                "Check the timestamps and `step`.",
                "unsupported_step",
                fields=["step"],
            )

    @classmethod
    def parse(cls, text: str) -> Self:
        # Pydantic would read a month as 30 days.
        if calendar := re.fullmatch(r"P([0-9]{1,2})([MY])", text):
            return cls(int(calendar[1]) * (MONTH_SECONDS if calendar[2] == "M" else YEAR_SECONDS))
        try:
            seconds = _DURATION.validate_python(text).total_seconds()
        except ValidationError:
            seconds = None
        if seconds is None or not text.startswith("P") or not seconds.is_integer():
            raise InvalidInput(
                f"`step` {text!r} is not an ISO 8601 duration. Write it like PT15M, PT1H, P1D or P1M.",
                "invalid_step",
                fields=["step"],
            )
        return cls(int(seconds))

    @property
    def months(self) -> int:
        return 0 if self.seconds % MONTH_SECONDS else self.seconds // MONTH_SECONDS

    @property
    def iso(self) -> str:
        for unit, form in ((MONTH_SECONDS, "P{}M"), (DAY_SECONDS, "P{}D"), (HOUR_SECONDS, "PT{}H"), (60, "PT{}M")):
            if self.seconds % unit == 0:
                return form.format(self.seconds // unit)
        return f"PT{self.seconds}S"

    @property
    def tolerance_seconds(self) -> int:
        """How far from the grid a stamp may be and still count as on it."""
        return self.seconds // TOLERANCE_PARTS

    def from_anchor(self, anchor: int, counts: IntArray) -> IntArray:
        """Return the times so many steps from `anchor`."""
        if not self.months:
            return anchor + counts * self.seconds
        return _months_later(np.array([anchor]), counts * self.months)

    def anchor(self, times: IntArray) -> int:
        """Return a time on the grid that the stamps keep to."""
        if self.months:
            _, day, is_last_day = _in_month(times)
            day[is_last_day] = 31
            return int(times[day == np.bincount(day).argmax()][0])
        return grid_phase(times, self.seconds)


def grid_phase(times: IntArray, seconds: int) -> int:
    """Return where, within a step of so many seconds, the stamps keep to."""
    offsets = times % seconds
    if not offsets.any():
        return 0
    phases, counts = np.unique(offsets, return_counts=True)
    if counts.max() * 2 > len(times) and seconds >= DAY_SECONDS:
        return int(phases[counts.argmax()])
    likeliest, half = phases[counts.argmax()], seconds // 2
    phase = int(likeliest + np.median((times - likeliest + half) % seconds - half))
    whole = int(np.gcd(seconds, 900))
    rounded = (phase + whole // 2) // whole * whole
    return (rounded if abs(rounded - phase) <= min(seconds // TOLERANCE_PARTS, MINUTE_SECONDS) else phase) % seconds


def snap(times: IntArray, seconds: int) -> IntArray:
    """Move the stamps that are nearly on their grid onto it. Steps of over an hour are left to the wall clock."""
    if seconds > HOUR_SECONDS:
        return times
    shifts = (times - grid_phase(times, seconds) + seconds // 2) % seconds - seconds // 2
    return np.where(np.abs(shifts) <= seconds // TOLERANCE_PARTS, times - shifts, times)


def _spacings(times: IntArray) -> IntArray:
    """Return the time from each distinct stamp to the next. Sorting is many times faster than `np.unique`."""
    spacings = np.diff(np.sort(times)).astype(np.int64)
    return spacings[spacings > 0]


def infer_step_seconds(times: IntArray) -> int:
    """Return the commonest spacing, or a shorter one that the meter also kept for a while; 0 if there is none."""
    spacings = _spacings(times)
    if spacings.size and not np.ptp(spacings) and spacings[0] in USUAL_STEPS:
        return int(spacings[0])
    if spacings.size > FEWEST_REGULAR and np.quantile(spacings, 0.9) < SUB_MINUTE_SECONDS:
        return int(np.sort(spacings)[len(spacings) // 2])
    minutes = (spacings + MINUTE_SECONDS // 2) // MINUTE_SECONDS
    spacings = minutes[minutes > 0] * MINUTE_SECONDS
    if not spacings.size:
        return 0
    lengths, which, counts = np.unique(spacings, return_inverse=True, return_counts=True)
    if counts.max() < max(FEWEST_REGULAR, REGULAR_SHARE * len(spacings)):
        nearest = USUAL_STEPS[np.abs(np.log(lengths[:, None] / USUAL_STEPS)).argmin(axis=1)]
        spacings = np.where(np.abs(lengths / nearest - 1) < DRIFT_SHARE, nearest, lengths)[which]
        lengths, counts = np.unique(spacings, return_counts=True)
    commonest = lengths[counts.argmax()]
    repeats = Runs.of(spacings[1:] == spacings[:-1])
    steady = spacings[repeats.starts[repeats.lengths >= STEADY_REPEATS]]
    frequent = lengths[counts >= min(len(spacings) / 4, max(STEADY_REPEATS, LEAST_SHARE_OF_SPACINGS * len(spacings)))]
    kept = np.r_[commonest, steady, frequent]
    return int(kept[commonest % kept == 0].min())


def shortest_step_seconds(times: IntArray, asked: int | None = None) -> int:
    """Return the readings' own step: the one `asked` for if it can be, and the shortest that was kept steadily."""
    spacings = _spacings(times)
    if len(spacings) >= STEADY_SPACINGS and asked and spacings.min() > asked * LONGER_STEP_RATIO:
        asked = None  # no reading has another one step after it
    step = asked or infer_step_seconds(times)
    if spacings.min(initial=step) >= step * (1 - DRIFT_SHARE):
        return step
    minutes = (spacings + MINUTE_SECONDS // 2) // MINUTE_SECONDS
    repeats = Runs.of(minutes[1:] == minutes[:-1])
    steady = minutes[repeats.starts[repeats.lengths >= STEADY_SPACINGS]] * MINUTE_SECONDS
    kept = steady[np.isin(steady, USUAL_STEPS)].tolist()
    if np.median(spacings) < step * (1 - DRIFT_SHARE):
        kept.append(infer_step_seconds(times))
    return int(min([step, *kept]))


def stated_step_seconds(spans: IntArray) -> int:
    """Return the shortest length that several readings have. One odd interval, as at a meter exchange, is no step."""
    lengths, counts = np.unique(spans, return_counts=True)
    return int(lengths[counts >= min(FEWEST_REGULAR, counts.max())][0])


def log_step_seconds(times: IntArray) -> int:
    """Return a round step for readings at odd times."""
    spacings = _spacings(times)
    spacing = np.median(spacings) if spacings.size else 0
    return next((step for step, longest in LOG_STEPS.items() if spacing <= longest), DAY_SECONDS)


def after_spans(wall: IntArray, spans: IntArray) -> IntArray:
    """Return the times on the wall clock at which spans end. A span of whole mean months follows the calendar."""
    ends = wall + spans
    at = np.flatnonzero(spans % MONTH_SECONDS == 0)
    ends[at] = _months_later(wall[at], spans[at] // MONTH_SECONDS)
    return ends


def _months_later(times: IntArray, counts: IntArray) -> IntArray:
    """Months keep their day, or else stay on their last day."""
    month, day, is_last_day = _in_month(times)
    last_days = (month + counts + 1).astype("datetime64[D]") - 1
    days = np.where(is_last_day, last_days, np.minimum((month + counts).astype("datetime64[D]") + day, last_days))
    return np.asarray(days.astype(np.int64) * DAY_SECONDS + times % DAY_SECONDS)


def _in_month(times: IntArray) -> tuple[TimeArray, IntArray, BoolArray]:
    days = (times // DAY_SECONDS).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    return months, (days - months).astype(np.int64), (days + 1).astype("datetime64[M]") != months
