"""When intervals start, from stamps that end them or that number them through the day."""

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.timeline.clock import Clock
from gridseer.timeline.clock_changes import needs_timezone
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS, MONTH_SECONDS

# A period keeps to a step if its start and its length are within these shares of that step.
START_SLACK, LENGTH_SLACK = 1 / 6, 1 / 3
SHORTEST_MONTH_SECONDS = 28 * DAY_SECONDS
_BLANK, _ZERO, _ENERGY = range(3)


def keep_to_a_step(starts: IntArray, lengths: IntArray) -> bool:
    """Whether periods of many days start within a sixth of a step of a regular grid, and each lasts one step."""
    usual = float(np.median(lengths))
    for step in (usual, max(round(usual / MONTH_SECONDS), 1) * MONTH_SECONDS):
        phases = ((starts - starts.min()) / step + 0.5) % 1
        if np.abs(phases - np.median(phases)).max() < START_SLACK and np.abs(lengths / step - 1).max() < LENGTH_SLACK:
            return True
    return False


def with_late_midnights(days: IntArray, clocks: IntArray) -> IntArray:
    """Seconds, where a 00:00 that follows the evening of its own date is that day's 24:00."""
    late = np.zeros(len(days), bool)
    late[2:] = (
        (clocks[2:] == 0)
        & (days[2:] == days[1:-1])
        & (clocks[1:-1] >= 23 * HOUR_SECONDS)
        & (clocks[:-2] < clocks[1:-1])
    )
    if 2 * late.sum() <= (clocks == 0).sum():
        late[:] = False
    return (days + late) * DAY_SECONDS + clocks


def starts_from_ends(ends: IntArray, step: int, timezone: str | None) -> IntArray:
    """The start of each interval, on the same clock. `timezone` is given where that clock changes."""
    if step >= SHORTEST_MONTH_SECONDS:
        months = (ends - 1).astype("datetime64[s]").astype("datetime64[M]")
        return months.astype("datetime64[s]").astype(np.int64)
    for short in (1, MINUTE_SECONDS):  # an interval may be said to end at 00:14:59 or 00:14
        if step > MINUTE_SECONDS and ((ends + short) % step == 0).all():
            ends = ends + short
    starts = ends - step
    if timezone and step <= HOUR_SECONDS:
        # The interval that ends as the clocks change may be stamped on the new clock, but it began on the old one.
        newest_first = np.sign(np.diff(ends)).sum() < 0
        repeated = pd.Series(ends).duplicated("last" if newest_first else "first").to_numpy()
        after_hole = ~np.isin(starts, ends)
        at = np.flatnonzero((repeated | after_hole) & (ends % (HOUR_SECONDS // 2) == 0))
        at_start, at_end = Clock(timezone).moves(starts[at]), Clock(timezone).moves(ends[at])
        went_forward = (at_start < 0) & (at_end >= 0)
        went_back = repeated[at] & (at_start == 0) & (at_end > 0)
        starts[at] += np.where(went_forward | went_back, at_start + at_end, 0)
    return starts


def padding(days: IntArray, ends: IntArray, values: FloatArray, step: int, timezone: str | None) -> BoolArray:
    """The blanks or zeros with which a table of numbered intervals pads the days that are shorter than its widest."""
    clock, (distinct, which) = Clock(timezone), np.unique(days, return_inverse=True)
    lengths = clock.day_seconds(distinct)
    content = np.select([np.isnan(values), values == 0], [_BLANK, _ZERO], _ENERGY)
    padded: BoolArray = (ends > lengths[which]) & (content < _ENERGY)
    for day, length in zip(distinct[lengths < DAY_SECONDS], lengths[lengths < DAY_SECONDS], strict=True):
        # A short day leaves either its last hour empty, or the hour that the clock skips.
        at = np.flatnonzero((days == day) & (ends <= DAY_SECONDS))
        skipped = at[clock.moves(day * DAY_SECONDS + ends[at] - step) < 0]
        last = at[ends[at] > length]
        padded[last] = content[last].max(initial=0) < content[skipped].max(initial=0)
    return padded


def numbered_starts(days: IntArray, ends: IntArray, step: int, timezone: str | None) -> IntArray:
    """Starts of intervals that are numbered through the day, which has 23 or 25 hours when the clocks change."""
    clock, starts = Clock(timezone), days * DAY_SECONDS + ends - step
    stated = pd.Series(ends).groupby(days).transform("max").to_numpy()
    uneven = np.flatnonzero(stated != DAY_SECONDS)
    actual = clock.day_seconds(days[uneven])
    too_long = uneven[stated[uneven] > np.maximum(actual, DAY_SECONDS)]
    if too_long.size:
        raise needs_timezone(f"{days[too_long].min().astype('datetime64[D]')} has more than 24 hours of intervals")
    changing = uneven[(actual != DAY_SECONDS) & (stated[uneven] <= actual)]
    instants = clock.passes(days[changing] * DAY_SECONDS)[0] + ends[changing] - step
    starts[changing] = instants + clock.offsets(instants)
    return starts
