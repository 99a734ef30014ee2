"""The regular times that a meter's readings belong to."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np

from gridseer.arrays import BoolArray, IntArray
from gridseer.errors import InvalidInput, TooLarge
from gridseer.timeline.clock import Clock, wall_seconds
from gridseer.timeline.periods import Period
from gridseer.timeline.steps import Step, grid_phase, snap
from gridseer.timeline.units import DAY_SECONDS, FIRST_YEAR, HOUR_SECONDS, LAST_YEAR

MAX_STEPS = 1_100_000  # two years of minutes, or thirty of quarter-hours
EARLIEST, LATEST = wall_seconds(datetime(FIRST_YEAR, 1, 1)), wall_seconds(datetime(LAST_YEAR + 1, 1, 1))


@dataclass(frozen=True, eq=False)
class Axis:
    clock: Clock
    step: Step
    edges: IntArray  # the instant of each step, and the end of the last

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def instants(self) -> IntArray:
        return self.edges[:-1]

    @cached_property
    def offsets(self) -> IntArray:
        """The clock's UTC offset at each step."""
        return self.clock.offsets(self.instants)

    @property
    def wall(self) -> IntArray:
        """What the clock shows at each step."""
        return self.instants + self.offsets

    @cached_property
    def seconds(self) -> IntArray:
        """The length of each step."""
        return np.diff(self.edges)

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
    anchor, on_wall = _anchor_of(instants, step, clock)
    first, last = int(instants.min()) - step.tolerance_seconds, int(instants.max()) + step.tolerance_seconds
    return _lay(clock, step, anchor, on_wall, *_across(first, last, clock, period, closed))


def axis_over(
    start: int, end: int, like: IntArray | None, step: Step, clock: Clock, period: Period | None, closed: bool = False
) -> Axis:
    """Lay the steps that cover `start` to `end`: on the grid of the stamps `like`, or else on that of the calendar."""
    anchor, on_wall = _calendar_anchor(start, step, clock) if like is None else _anchor_of(like, step, clock)
    edges = _lay(clock, step, anchor, on_wall, start - 2 * step.seconds, end + 2 * step.seconds).edges
    first = edges[np.searchsorted(edges, start, "right") - 1]
    last = edges[np.searchsorted(edges, end) - (not closed)]
    return _lay(clock, step, anchor, on_wall, *_across(int(first), int(last), clock, period, closed))


def keep_to_step(instants: IntArray, seconds: int, clock: Clock, tolerance_seconds: int | None = None) -> BoolArray:
    """Return which stamps are on the grid that most keep to, within a fifth of a step or a lesser tolerance."""
    if seconds <= HOUR_SECONDS:
        return np.asarray(snap(instants, seconds) % seconds == grid_phase(instants, seconds))
    axis = axis_through(instants, Step(seconds), clock, None, closed=True)
    index, on_grid = axis.locate(instants)
    return np.asarray(on_grid & (np.abs(axis.edges[index] - instants) <= (tolerance_seconds or seconds)))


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


def _anchor_of(instants: IntArray, step: Step, clock: Clock) -> tuple[int, bool]:
    """Hours and less follow elapsed time. Longer steps follow the wall clock, unless the stamps say otherwise."""
    if step.seconds <= HOUR_SECONDS:
        return step.anchor(instants), False
    wall = instants + clock.offsets(instants)
    on_wall = _phases(wall, step) < _phases(instants, step) + (step.seconds >= DAY_SECONDS) or bool(step.months)
    return step.anchor(wall if on_wall else instants), on_wall


def _calendar_anchor(instant: int, step: Step, clock: Clock) -> tuple[int, bool]:
    """The midnight before an instant; for months, the one that starts its year."""
    offset = int(clock.offsets(np.array([instant]))[0])
    day = np.datetime64(instant + offset, "s").astype("datetime64[Y]" if step.months else "datetime64[D]")
    midnight = int(day.astype("datetime64[s]").astype(np.int64))
    return (midnight, True) if step.seconds > HOUR_SECONDS else (midnight - offset, False)


def _phases(times: IntArray, step: Step) -> int:
    return len(np.unique((times + 450) % step.seconds // 900))


def _across(first: int, last: int, clock: Clock, period: Period | None, closed: bool) -> tuple[int, int]:
    if period is None:
        return first, last
    return min(first, clock.instant(period.start)), max(last, clock.instant(period.end) - (not closed))


@lru_cache(maxsize=1)  # most meters of a batch have the same grid, and then share what follows from it
def _lay(clock: Clock, step: Step, anchor: int, on_wall: bool, first: int, last: int) -> Axis:
    _check_length((last - first) // step.seconds, step)
    margin = 2 + on_wall * DAY_SECONDS // step.seconds
    counts = np.arange((first - anchor) // step.seconds - margin, (last - anchor) // step.seconds + margin + 2)
    edges = step.from_anchor(anchor, counts)
    if on_wall:
        edges = np.unique(clock.passes(edges)[0])
    edges.flags.writeable = False
    begin = int(np.searchsorted(edges, first))
    return Axis(clock, step, edges[begin : max(begin + 1, int(np.searchsorted(edges, last, "right"))) + 1])


def _check_length(count: int, step: Step) -> None:
    if count > MAX_STEPS:
        raise TooLarge(
            f"The readings and `period` span {count:,} steps of {step.iso}, and the limit for one meter is "
            f"{MAX_STEPS:,}. Look for a mistyped date, send a shorter stretch, or give a longer `step`.",
            "grid_too_long",
            fields=["period", "step"],
        )
