"""How much of each day one meter's channel reported."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.readings import Quality, Readings
from gridseer.timeline.clock import Clock
from gridseer.timeline.steps import infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

FEWEST_SPACINGS = 3
EARLY_SECONDS = 30  # a meter's clock may stamp midnight a little before it


@dataclass(frozen=True)
class Attendance:
    """Days count from 1970, on the meter's local clock."""

    touched: tuple[int, int]  # the first and last day with a stamp, whether or not it has a value
    covered: tuple[int, int]  # the first and last day that the stamps span from end to end
    days: IntArray  # those with any value, even the source's own estimate
    completeness: FloatArray  # for each of them, the share of the readings due that were measured


def own_step(readings: Readings) -> int | None:
    """Return the seconds between readings, or None if there are too few to tell."""
    if readings.step_seconds:
        return readings.step_seconds
    seconds = np.unique(_seconds(readings))
    return infer_step_seconds(seconds) if len(seconds) > FEWEST_SPACINGS else None


def attendance(readings: Readings, step_seconds: int, timezone: str | None) -> Attendance:
    written, offsets = _seconds(readings), readings.utc_offset_seconds
    instants = written if offsets is None else written - offsets
    local = instants + Clock(timezone).offsets(instants) if timezone and offsets is not None else written
    day_of = (local + EARLY_SECONDS) // DAY_SECONDS
    has_value = np.isfinite(readings.values)
    measured = has_value if readings.quality is None else has_value & (readings.quality == Quality.MEASURED)
    days = np.unique(day_of[has_value])
    # A reading that was sent twice counts once.
    slots = np.rint((instants - instants.min()) / min(step_seconds, DAY_SECONDS / 24)).astype(np.int64)
    distinct = np.unique(slots[measured], return_index=True)[1]
    counts = np.bincount(np.searchsorted(days, day_of[measured][distinct]), minlength=len(days))
    due = np.maximum(_day_seconds(days, local, instants, timezone, offsets is not None) // step_seconds, 1)
    start, end = int(local.min()) - step_seconds + EARLY_SECONDS, int(local.max()) + step_seconds + EARLY_SECONDS
    covered = (start // DAY_SECONDS + 1, end // DAY_SECONDS - 1)
    touched = (int(day_of.min()), int(day_of.max()))
    return Attendance(touched, touched if step_seconds == DAY_SECONDS else covered, days, np.minimum(counts / due, 1.0))


def _seconds(readings: Readings) -> IntArray:
    return readings.timestamps.astype("datetime64[s]").astype(np.int64)


def _day_seconds(days: IntArray, local: IntArray, instants: IntArray, timezone: str | None, stated: bool) -> IntArray:
    """A day has 23 or 25 hours when the clocks change. Stamps without offsets can't show the 25th."""
    if timezone:
        lengths = Clock(timezone).day_seconds(days)
        return lengths if stated else np.minimum(lengths, DAY_SECONDS)
    midnights = np.concatenate([days, days + 1]) * DAY_SECONDS
    # A change at midnight may belong to either day, so both are given the shorter length.
    order = np.argsort(local)
    after = np.searchsorted(local[order], midnights)
    at_start, at_end = np.split((local - instants)[order].take([after - 1, after], mode="clip"), 2, axis=1)
    return np.asarray(DAY_SECONDS - (at_end.max(axis=0) - at_start.min(axis=0)).clip(-HOUR_SECONDS, HOUR_SECONDS))
