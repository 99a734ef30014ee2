"""How much of each day one meter's channel reported."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.error_codes import no_data_codes
from gridseer.readings import Quality, Readings
from gridseer.timeline.clock import Clock, resolve_stamps
from gridseer.timeline.runs import Runs
from gridseer.timeline.steps import STEADY_REPEATS, infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS

FEWEST_SPACINGS = 3
EARLY_SECONDS = 30  # a meter's clock may stamp midnight a little before it
# Readings at a longer step are a change of step once they keep to it for this long. Before that they are gaps.
STEADY_SECONDS = 12 * HOUR_SECONDS


@dataclass(frozen=True)
class Attendance:
    """Days count from 1970, on the meter's local clock."""

    touched: tuple[int, int]  # the first and last day with a stamp, whether or not it has a value
    covered: tuple[int, int]  # the first and last day that the stamps span from end to end
    days: IntArray  # those with any value, even the source's own estimate or a code
    completeness: FloatArray  # for each of them, the share of the readings due that were measured
    sent_codes: bool


def stated_step(readings: Readings) -> int | None:
    spans = readings.span_seconds
    if spans is not None and spans.any():
        return int(np.median(spans[spans > 0]))
    return readings.step_seconds


def own_step(readings: Readings) -> int | None:
    """Return the shortest step that the stamps keep to, or None if there are too few to tell."""
    seconds = np.unique(readings.timestamps.astype("datetime64[s]").astype(np.int64))
    return infer_step_seconds(seconds) if len(seconds) > FEWEST_SPACINGS else None


def measured_readings(readings: Readings) -> BoolArray:
    measured = np.isfinite(readings.values) & ~no_data_codes(readings.values)
    return measured if readings.quality is None else measured & (readings.quality == Quality.MEASURED)


def attendance(readings: Readings, step_seconds: int, timezone: str | None, may_change_step: bool) -> Attendance:
    stamps = resolve_stamps(readings, timezone)
    local = stamps.instants + stamps.clock.offsets(stamps.instants)
    day_of = (local + EARLY_SECONDS) // DAY_SECONDS
    steps = reading_steps(stamps.instants, step_seconds) if may_change_step else np.full(len(local), step_seconds)
    if readings.span_seconds is not None:
        steps = np.where(readings.span_seconds > 0, np.minimum(readings.span_seconds, DAY_SECONDS), steps)
    days = np.unique(day_of[np.isfinite(readings.values)])

    # A reading that was sent twice counts once.
    measured = np.flatnonzero(measured_readings(readings) & stamps.usable)
    slots = np.rint((stamps.instants - stamps.instants.min()) / min(steps.min(), HOUR_SECONDS))
    counted = measured[np.unique(slots[measured], return_index=True)[1]]
    places = np.searchsorted(days, day_of[counted])
    lengths = _day_seconds(stamps.clock, days, has_offsets=readings.utc_offset_seconds is not None)
    due = np.maximum(lengths[places] // steps[counted], 1)
    completeness = np.minimum(np.bincount(places, 1 / due, minlength=len(days)).round(9), 1.0)

    touched = (int(day_of.min()), int(day_of.max()))
    first, last = local.argmin(), local.argmax()
    start, end = int(local[first] - steps[first]) + EARLY_SECONDS, int(local[last] + steps[last]) + EARLY_SECONDS
    covered = touched if step_seconds == DAY_SECONDS else (start // DAY_SECONDS + 1, end // DAY_SECONDS - 1)
    return Attendance(touched, covered, days, completeness, bool(no_data_codes(readings.values).any()))


def reading_steps(instants: IntArray, shortest: int) -> IntArray:
    """Return each reading's step: that of the latest stretch of evenly spaced stamps."""
    times = np.unique(instants)
    spacings = (np.diff(times) + MINUTE_SECONDS // 2) // MINUTE_SECONDS * MINUTE_SECONDS
    runs = Runs.of(spacings[1:] == spacings[:-1])
    runs = runs.where(runs.lengths >= STEADY_REPEATS)
    steps: IntArray = spacings[runs.starts]
    lasting = (shortest < steps) & (steps <= DAY_SECONDS) & (steps * (runs.lengths + 1) >= STEADY_SECONDS)
    # A meter may start out with a few readings a day. One that falls back to so few is failing to get through.
    before_shortest = ~np.logical_or.accumulate(steps == shortest)
    kept = (steps == shortest) | (lasting & ((steps <= HOUR_SECONDS) | before_shortest))
    if not kept.any():
        return np.full(len(instants), shortest)
    return np.asarray(steps[kept].take(np.searchsorted(times[runs.starts[kept]], instants, "right") - 1, mode="clip"))


def _day_seconds(clock: Clock, days: IntArray, has_offsets: bool) -> IntArray:
    """Stamps without offsets needn't show the 25th hour of the day on which the clocks go back."""
    lengths = clock.day_seconds(days)
    return lengths if has_offsets else np.minimum(lengths, DAY_SECONDS)
