"""Stamps that end their interval, and the days on which clocks change."""

from datetime import timedelta

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.timeline.clock import EPOCH, Clock
from gridseer.timeline.steps import infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MONTH_SECONDS

# The Sundays on which Europe, North America, Australia and New Zealand change: a month and its earliest day.
_FORWARD_SUNDAYS = ((3, 25), (3, 8), (10, 1), (9, 24))
_BACK_SUNDAYS = ((10, 25), (11, 1), (4, 1))


def keep_to_a_step(starts: IntArray, lengths: IntArray) -> bool:
    """Whether periods of many days start within a sixth of a step of a regular grid, and each lasts one step."""
    usual = float(np.median(lengths))
    for step in (usual, max(round(usual / MONTH_SECONDS), 1) * MONTH_SECONDS):
        phases = ((starts - starts.min()) / step + 0.5) % 1
        if np.abs(phases - np.median(phases)).max() < 1 / 6 and np.abs(lengths / step - 1).max() < 1 / 3:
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
    if step >= 28 * DAY_SECONDS:
        months = (ends - 1).astype("datetime64[s]").astype("datetime64[M]")
        return months.astype("datetime64[s]").astype(np.int64)
    for short in (1, 60):  # an interval may be said to end at 00:14:59 or 00:14
        if step > 60 and ((ends + short) % step == 0).all():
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
    content = np.where(np.isnan(values), 0, 1 + (values != 0))  # blank, zero or energy
    padded: BoolArray = (ends > lengths[which]) & (content < 2)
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


def refuse_repeated_hour(seconds: IntArray, has_energy: np.ndarray) -> None:
    """Without a zone, one pass of the hour that autumn repeats would be lost."""
    repeated = pd.Series(seconds).duplicated(keep=False).to_numpy()
    for day in np.unique(seconds[repeated & has_energy] // DAY_SECONDS).tolist():
        clocks = seconds[repeated & (seconds // DAY_SECONDS == day)] % DAY_SECONDS
        if _is_one_of(day, _BACK_SUNDAYS) and np.ptp(clocks) <= HOUR_SECONDS and 0 < clocks.max() <= 4 * HOUR_SECONDS:
            raise needs_timezone(f"An hour comes twice on {np.datetime64(day, 'D')}, when clocks go back")


def check_skipped_hour(seconds: IntArray, numbered: bool) -> list[Finding]:
    """Without a zone, the hour that spring skips would be filled with energy. Takes a whole file's sorted stamps."""
    step = infer_step_seconds(seconds)
    holes = seconds[:-1][np.diff(seconds) == HOUR_SECONDS + step].tolist() if step <= HOUR_SECONDS else []
    for before in holes:
        day, clock = before // DAY_SECONDS, before % DAY_SECONDS + step
        in_the_night = HOUR_SECONDS <= clock <= 3 * HOUR_SECONDS + step and clock % HOUR_SECONDS in (0, step)
        ends_early = numbered and clock - step == DAY_SECONDS - HOUR_SECONDS
        if _is_one_of(day, _FORWARD_SUNDAYS) and (in_the_night or ends_early):
            cause = f"No meter has readings for one hour of {np.datetime64(day, 'D')}, when clocks go forward"
            # Among many gaps of an hour, one falls there by chance.
            if len(holes) <= 2 + len(seconds) // 2000:
                raise needs_timezone(cause)
            return [
                Finding(
                    code="possible_clock_change",
                    message=needs_timezone(f"{cause}; it was taken as a gap").detail,
                    fields=["timezone"],
                )
            ]
    return []


def needs_timezone(cause: str) -> InvalidInput:
    return InvalidInput(
        f"{cause}. Set `timezone` to the meters' zone, such as Europe/Lisbon, or to UTC if their clock never changes.",
        "timezone_needed",
        fields=["timezone"],
    )


def _is_one_of(day: int, sundays: tuple[tuple[int, int], ...]) -> bool:
    moment = EPOCH + timedelta(days=day)
    return moment.weekday() == 6 and any(
        moment.month == month and 0 <= moment.day - first < 7 for month, first in sundays
    )
