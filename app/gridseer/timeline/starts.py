"""When intervals start, and how long they last, from stamps that end them, bound them or number them."""

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.timeline.axis import keep_to_step
from gridseer.timeline.clock import Clock
from gridseer.timeline.clock_changes import needs_timezone
from gridseer.timeline.spans import spans_until_next
from gridseer.timeline.steps import LONGEST_STEP_SECONDS, after_spans, infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS

# Ends written as 00:14:59, or with a stray second, are this near to a whole minute. 00:14 is a minute short of five.
STRAY_SECONDS, ROUND_SECONDS = 2, 5 * MINUTE_SECONDS
FEW_STAMPS = 13
_BLANK, _ZERO, _ENERGY = range(3)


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


def run_like_ends(seconds: IntArray) -> bool:
    """Whether sorted stamps start one step past midnight, and stop at midnight or in the middle of a later day."""
    step = infer_step_seconds(seconds)
    if not 0 < step < DAY_SECONDS:
        return False
    seconds = whole_ends(seconds, step)
    # The step may change along the way.
    first_step, last_step = infer_step_seconds(seconds[:FEW_STAMPS]), infer_step_seconds(seconds[-FEW_STAMPS:])
    first, last = seconds[0] % DAY_SECONDS, seconds[-1] % DAY_SECONDS
    stops_like_starts = (
        DAY_SECONDS - last in (step, last_step) or seconds[0] // DAY_SECONDS == seconds[-1] // DAY_SECONDS
    )
    return bool(first in (step, first_step) and not stops_like_starts)


def whole_ends(ends: IntArray, step: int) -> IntArray:
    """An interval may be said to end at 00:14:59 or 00:14."""
    for short in (1, MINUTE_SECONDS):
        if step > MINUTE_SECONDS and ((ends + short) % step == 0).all():
            return ends + short
    return ends


def starts_from_ends(ends: IntArray, spans: IntArray, clock: Clock) -> IntArray:
    """The start of each interval, on the same clock."""
    starts = ends - spans
    if clock.zone:
        # The interval that ends as the clocks change may be stamped on the new clock, but it began on the old one.
        newest_first = np.sign(np.diff(ends)).sum() < 0
        repeated = pd.Series(ends).duplicated("last" if newest_first else "first").to_numpy()
        after_hole = ~np.isin(starts, ends)
        at = np.flatnonzero((repeated | after_hole) & (ends % (HOUR_SECONDS // 2) == 0) & (spans <= HOUR_SECONDS))
        at_start, at_end = clock.moves(starts[at]), clock.moves(ends[at])
        went_forward = (at_start < 0) & (at_end >= 0)
        went_back = repeated[at] & (at_start == 0) & (at_end > 0)
        starts[at] += np.where(went_forward | went_back, at_start + at_end, 0)
    return starts


def elapsed_periods(starts: IntArray, ends: IntArray, clock: Clock) -> tuple[IntArray, IntArray]:
    """The starts and lengths of periods that are given on the wall clock. A length that makes no sense is 0."""
    lengths = ends - starts
    stray = (lengths + STRAY_SECONDS) % MINUTE_SECONDS - STRAY_SECONDS
    lengths -= np.where(stray <= STRAY_SECONDS, stray, 0)
    is_minute_short = (lengths + MINUTE_SECONDS) % ROUND_SECONDS == 0
    if 2 * is_minute_short.sum() > len(lengths):
        lengths[is_minute_short] += MINUTE_SECONDS
    # An end with no date of its own may lie past midnight.
    lengths[(lengths < -HOUR_SECONDS) | ((lengths == 0) & (starts % DAY_SECONDS == 0))] += DAY_SECONDS
    odd = np.flatnonzero((lengths != np.median(lengths)) & (lengths < DAY_SECONDS - HOUR_SECONDS))
    if clock.zone and odd.size:
        starts, ends = starts.copy(), starts[odd] + lengths[odd]
        choices = np.array([end - start for start in clock.passes(starts[odd])[:2] for end in clock.passes(ends)[:2]])
        shortest = np.where(choices > 0, choices, LONGEST_STEP_SECONDS).min(axis=0)
        # "02:00 to 01:15" starts on the old clock as it goes back.
        moved = np.where((choices <= 0).all(axis=0) & (lengths[odd] <= 0), clock.moves(ends).clip(0), 0)
        starts[odd] -= moved
        lengths[odd] = np.where((choices > 0).any(axis=0), shortest, lengths[odd] + moved)
    return starts, lengths.clip(0)


def are_bill_dates(times: IntArray, named_so: bool) -> bool:
    """Whether dates end periods of many days, as they do if they keep to no step."""
    if np.ptp(times) <= DAY_SECONDS * len(times) or (step := infer_step_seconds(times)) <= DAY_SECONDS:
        return False
    return named_so or not keep_to_step(times, step, Clock(), HOUR_SECONDS).all()


def bill_periods(
    ends: IntArray, energies: FloatArray | None, stated: IntArray, step: int
) -> tuple[IntArray, IntArray | None]:
    """The starts of periods of many days, and their lengths unless each is one step."""
    next_days = (ends // DAY_SECONDS + 1).astype("datetime64[D]")
    if (next_days == next_days.astype("datetime64[M]")).all():  # a month's last day is part of it
        ends = next_days.astype(np.int64) * DAY_SECONDS
    if not stated.all() and keep_to_step(ends, step, Clock(), HOUR_SECONDS).all():
        return after_spans(ends, np.full(len(ends), -step)), None
    spans = (
        np.where(stated > 0, stated, spans_until_next(-ends, energies)) if np.ptp(ends) else np.maximum(stated, step)
    )
    return after_spans(ends, -spans), spans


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
