"""What a meter usually measures in a day, from its latest readings."""

from collections.abc import Sequence

import numpy as np

from gridseer.online_rate.tabulation.attendance import measured_readings, reading_steps
from gridseer.online_rate.worklist.worklist import DailyEnergy
from gridseer.readings import Kind, Readings
from gridseer.timeline.steps import infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

LATEST_DAYS = 28
FEWEST_READINGS = 3
# A dial falls only where it is reset or misread, while use in an interval falls about as often as it rises.
MOST_FALLS_FOR_EACH_RISE = 0.02
FEWEST_RISES = 5


def daily_energy(channels: Sequence[Readings], kind: Kind | None) -> DailyEnergy | None:
    """Take the meter's first channel of energy, or else of no stated unit, or else of power."""
    for has_unit in (lambda unit: unit.endswith("wh"), lambda unit: not unit, lambda unit: unit.endswith("w")):
        for channel in channels:
            if has_unit(channel.unit.lower()) and (energy := _of_channel(channel, kind)):
                return energy
    return None


def _of_channel(channel: Readings, kind: Kind | None) -> DailyEnergy | None:
    readings = channel.take(measured_readings(channel))
    seconds, first = np.unique(readings.timestamps.astype("datetime64[s]").astype(np.int64), return_index=True)
    if len(seconds) < FEWEST_READINGS:
        return None
    latest = seconds >= min(seconds[-1] - LATEST_DAYS * DAY_SECONDS, seconds[-FEWEST_READINGS])
    seconds, values = seconds[latest], readings.values[first][latest]
    changes, spacings = np.diff(values), np.diff(seconds)
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    is_power_unit = channel.unit.lower().endswith("w")
    if kind == "power" or is_power_unit:
        unit = channel.unit + "h" if is_power_unit else channel.unit
        return DailyEnergy(float(values.mean()) * DAY_SECONDS / HOUR_SECONDS, unit)
    if kind == "register" or (kind is None and rises >= FEWEST_RISES and falls <= MOST_FALLS_FOR_EACH_RISE * rises):
        # A fall is a reset or a misreading, and so is the rise that follows it.
        sound = (changes >= 0) & (np.r_[0, changes[:-1]] >= 0) & (np.r_[changes[1:], 0] >= 0)
        return DailyEnergy(float(changes[sound].sum() / max(spacings[sound].sum(), 1)) * DAY_SECONDS, channel.unit)
    if kind is None and not falls and values[-1] > 0:
        return None  # it may be a dial that stands still
    steps = reading_steps(seconds, infer_step_seconds(seconds) or int(spacings.min()))
    if readings.span_seconds is not None:
        spans = readings.span_seconds[first][latest]
        steps = np.where(spans > 0, spans, steps)
    return DailyEnergy(float(values.sum() / steps.sum()) * DAY_SECONDS, channel.unit)
