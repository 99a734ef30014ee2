"""The regular times that a meter's readings belong to."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from gridseer.arrays import BoolArray, IntArray
from gridseer.errors import InvalidInput, TooLarge
from gridseer.timeline.clock import Clock, wall_seconds
from gridseer.timeline.periods import Period
from gridseer.timeline.steps import Step
from gridseer.timeline.units import DAY_SECONDS, FIRST_YEAR, HOUR_SECONDS, LAST_YEAR

MAX_STEPS = 1_100_000  # two years of minutes, or thirty of quarter-hours
EARLIEST, LATEST = wall_seconds(datetime(FIRST_YEAR, 1, 1)), wall_seconds(datetime(LAST_YEAR + 1, 1, 1))


@dataclass(frozen=True)
class Axis:
    clock: Clock
    step: Step
    edges: IntArray  # the instant of each step, and the end of the last

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def instants(self) -> IntArray:
        return self.edges[:-1]

    def iso(self, index: int) -> str:
        return self.clock.iso(int(self.edges[index]))

    def locate(self, instants: IntArray) -> tuple[IntArray, BoolArray]:
        """Return each instant's nearest edge, and whether it is near enough to count as on it."""
        index = np.searchsorted((self.edges[1:] + self.edges[:-1]) // 2, instants)
        return index, np.abs(self.edges[index] - instants) <= self.step.tolerance_seconds

    def within(self, period: Period | None, closed: bool) -> slice:
        """Return the steps that start in the period; if `closed`, also the one at its end."""
        if period is None:
            return slice(0, len(self))
        start, end = self.clock.instant(period.start), self.clock.instant(period.end)
        return slice(*np.searchsorted(self.instants, [start, end + closed]).tolist())


def check_years(seconds: IntArray) -> None:
    outside = np.flatnonzero((seconds < EARLIEST) | (seconds >= LATEST))
    if outside.size:
        raise InvalidInput(
            f"Reading {outside[0] + 1} is dated {seconds[outside[0]].astype('datetime64[s]')}, "
            f"outside the years {FIRST_YEAR} to {LAST_YEAR}. Correct its timestamp.",
            "timestamp_out_of_range",
        )


def axis_through(instants: IntArray, step: Step, clock: Clock, period: Period | None, closed: bool) -> Axis:
    """Lay the grid that the stamps keep to, from the first to the last and across the period."""
    wall = instants + clock.offsets(instants)
    # Hours and less follow elapsed time. Longer steps follow the wall clock, unless the stamps say otherwise.
    on_wall = step.seconds > HOUR_SECONDS and (
        _phases(wall, step) < _phases(instants, step) + (step.seconds >= DAY_SECONDS) or bool(step.months)
    )
    anchor = step.anchor(wall if on_wall else instants)
    first, last = int(instants.min()) - step.tolerance_seconds, int(instants.max()) + step.tolerance_seconds
    return _lay(clock, step, anchor, on_wall, *_across(first, last, clock, period, closed))


def axis_from(start: datetime, step: Step, count: int, clock: Clock, period: Period | None, closed: bool) -> Axis:
    """Lay `count` steps from `start`, and on across the period."""
    first, on_wall = clock.instant(start), step.seconds % DAY_SECONDS == 0 or bool(step.months)
    anchor = first + int(clock.offsets(np.array([first]))[0]) if on_wall else first
    _check_length(count, step)
    end = step.from_anchor(anchor, np.array([max(count - 1, 0)]))
    if end[0] >= LATEST:
        raise InvalidInput(
            f"`values` runs past the year {LAST_YEAR}. Check `step`.", "timestamp_out_of_range", fields=["step"]
        )
    last = int((clock.passes(end)[1] if on_wall else end)[0])
    return _lay(clock, step, anchor, on_wall, *_across(first, last, clock, period, closed))


def _phases(times: IntArray, step: Step) -> int:
    return len(np.unique((times + 450) % step.seconds // 900))


def _across(first: int, last: int, clock: Clock, period: Period | None, closed: bool) -> tuple[int, int]:
    if period is None:
        return first, last
    return min(first, clock.instant(period.start)), max(last, clock.instant(period.end) - (not closed))


def _lay(clock: Clock, step: Step, anchor: int, on_wall: bool, first: int, last: int) -> Axis:
    _check_length((last - first) // step.seconds, step)
    margin = 2 + on_wall * DAY_SECONDS // step.seconds
    counts = np.arange((first - anchor) // step.seconds - margin, (last - anchor) // step.seconds + margin + 2)
    edges = step.from_anchor(anchor, counts)
    if on_wall:
        edges = np.unique(clock.passes(edges)[0])
    begin = int(np.searchsorted(edges, first))
    return Axis(clock, step, edges[begin : max(begin + 1, int(np.searchsorted(edges, last, "right"))) + 1])


def _check_length(count: int, step: Step) -> None:
    if count > MAX_STEPS:
        raise TooLarge(
            f"The readings and `period` span {count:,} steps of {step.iso}, and the limit for one meter is "
            f"{MAX_STEPS:,}. Look for a mistyped date, or send a shorter stretch.",
            "grid_too_long",
            fields=["period"],
        )
