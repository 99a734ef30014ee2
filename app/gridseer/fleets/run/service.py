"""When each series is in service, which is when its steps are published."""

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, IntArray
from gridseer.fleets.layers.layout import NEVER
from gridseer.fleets.run.window import Window
from gridseer.timeline.units import DAY_SECONDS


def service_dates(window: Window) -> pd.DataFrame:
    """Return the window's series with the dates of their service as they are now."""
    series, instants = window.series.copy(), window.axis.instants
    has_value = ~np.isnan(window.values)
    is_heard = has_value.any(axis=1)
    first_here = np.where(is_heard, instants[has_value.argmax(axis=1)], NEVER)
    last_here = np.where(is_heard, instants[-1 - has_value[:, ::-1].argmax(axis=1)], NEVER)
    before = series["first_reading"].to_numpy()
    first = np.where(before < instants[0], before, first_here)
    series["first_reading"] = first
    # The roster dates the channels that a meter began with. One that was added later starts with its readings.
    meter_first = series.groupby("meter_id")["first_reading"].transform("min").to_numpy()
    is_original = (first - DAY_SECONDS <= meter_first) & ((first < NEVER) | (series["channel"] == "").to_numpy())
    expected = np.where(is_original, series["expected_from"].to_numpy(), NEVER)
    series["first_step"] = np.minimum(first, expected)
    series["ended_at"] = np.where(is_heard, _successions(series, last_here, window), series["ended_at"])
    removals = [_removal(window, meter_id) for meter_id in series["meter_id"]]
    read_until = np.where(is_heard, last_here + 1, 0)
    unchanged = (series["out_from"] < instants[0]) & ~series["is_rostered_anew"] & ~is_heard
    out_from = np.maximum(np.minimum(removals, series["ended_at"]), read_until)
    series["out_from"] = np.where(unchanged, series["out_from"], out_from)
    return series


def _removal(window: Window, meter_id: str) -> int:
    stays = window.part.known(meter_id, "roster")
    if not stays or not stays[-1]["removed"]:
        return NEVER
    return window.part.midnight(stays[-1]["removed"]) + window.part.days.closed


def _successions(series: pd.DataFrame, last_readings: IntArray, window: Window) -> IntArray:
    """A channel has ended if another of its meter began right after its last reading, as at a change of meter."""
    ended = np.full(len(series), NEVER)
    stops_early = last_readings < window.axis.instants[-1]
    for at in np.flatnonzero(stops_early & series["meter_id"].duplicated(keep=False).to_numpy()).tolist():
        firsts = series["first_reading"][series["meter_id"] == series["meter_id"].iat[at]].to_numpy()
        after = firsts - last_readings[at]
        ended[at] = firsts[(after > 0) & (after <= DAY_SECONDS + window.axis.step.seconds)].min(initial=NEVER)
    return ended


def in_service(window: Window, at: int, meter_id: str, first_step: int, ended_at: int) -> BoolArray:
    """A reading always counts, whatever the roster says: its energy was used."""
    part, instants = window.part, window.axis.instants
    serving = (first_step <= instants) & (instants < ended_at)
    if stays := part.known(meter_id, "roster"):
        is_placed = np.zeros(len(instants), bool)
        for stay in stays:
            start = part.midnight(stay["installed"]) if stay["installed"] else -NEVER
            end = part.midnight(stay["removed"]) + part.days.closed if stay["removed"] else NEVER
            is_placed |= (start <= instants) & (instants < end)
        serving &= is_placed
    with_readings: BoolArray = serving | ~np.isnan(window.values[at])
    return with_readings
