"""Check that the readings are of the kind that the caller says."""

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.error_codes import ABSURD
from gridseer.findings import Finding
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.options import MeterOptions
from gridseer.readings import Quality
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

# Readings are no register when this many fall, and those are these shares of the changes and of the readings.
FEWEST_DROPS, DROPS_AMONG_CHANGES, DROPS_AMONG_READINGS, MAX_DROPS = 4, 0.25, 0.05, 2000
FEWEST_DAILY_RESETS = 3
RETURNED_SHARE = 0.9  # of a drop, which a rise must make up to undo it
# Intervals are a dial when they hardly ever fall, and either start high or rise unevenly.
FEWEST_RISES, RARE_FALL_SHARE = 6, 0.02
DIAL_HEAD_START_STEPS = 200
FEWEST_UNEVEN_RISES, FEWEST_TURNS, TURN_SHARE = 23, 4, 0.01
NOTICEABLE_BEND = 0.01  # of the typical rise


def check_kind(grid: MeterGrid, options: MeterOptions) -> Finding | None:
    is_measured = ~np.isnan(grid.values) & (grid.quality == Quality.MEASURED)
    measured = grid.values[is_measured]
    if options.kind == "register" and runs_both_ways(measured):
        message = (
            "The values fall too often for a cumulative register, so nothing was filled. If they are the energy of "
            "each step, set `kind` to `interval`; send a net meter's import and export registers separately."
        )
        return Finding(code="wrong_kind", message=message, fields=["kind"])
    if options.kind == "register" and resets_daily(grid.axis.instants[is_measured], measured):
        message = (
            "The values start again every day, which a cumulative register doesn't, so nothing was filled. Send the "
            "lifetime count, or each step's energy with `kind` set to `interval`."
        )
        return Finding(code="wrong_kind", message=message, fields=["kind"])
    if options.kind != "register" and looks_like_register(measured):
        message = (
            f"The values only ever rise, like a cumulative register's, but `kind` is `{options.kind}`, so nothing "
            "was filled. Set `kind` to `register`."
        )
        return Finding(code="wrong_kind", message=message, fields=["kind"])
    return None


def runs_both_ways(dial: FloatArray) -> bool:
    """Whether supposed register readings fall too often to be a dial with faults."""
    dial = dial[(dial != 0) & (np.abs(dial) < ABSURD)]
    rises, drops = int((np.diff(dial) > 0).sum()), int((np.diff(dial) < 0).sum())
    falls_often = drops > DROPS_AMONG_CHANGES * (rises + drops) and drops > DROPS_AMONG_READINGS * len(dial)
    return drops > MAX_DROPS or (drops >= FEWEST_DROPS and falls_often)


def resets_daily(seconds: IntArray, dial: FloatArray) -> bool:
    """Whether it is a count of the day so far, as inverters keep. Unlike after a passing zero, it doesn't return."""
    changes = np.diff(dial.clip(-ABSURD, ABSURD))
    resets = np.flatnonzero((changes < 0) & (dial[1:] < dial[:-1] / 2))
    if len(resets) < FEWEST_DAILY_RESETS or abs(np.median(np.diff(seconds[resets])) - DAY_SECONDS) > HOUR_SECONDS:
        return False
    returns = changes > -RETURNED_SHARE * np.median(changes[resets])
    return bool(returns.sum() < len(resets) / 2)


def looks_like_register(values: FloatArray) -> bool:
    """Whether supposed interval values climb like a dial. A smooth ramp from near zero may be real, and passes."""
    known = values[np.abs(values) < ABSURD]
    rises = np.diff(known)
    rises = rises[rises != 0]
    if len(rises) < FEWEST_RISES or np.count_nonzero(rises < 0) > RARE_FALL_SHARE * len(rises):
        return False
    typical_rise, bends = np.median(rises), np.diff(rises)
    turns = np.count_nonzero(np.diff(np.sign(bends[np.abs(bends) > NOTICEABLE_BEND * typical_rise])))
    starts_high = known[0] > DIAL_HEAD_START_STEPS * typical_rise
    rises_unevenly = len(rises) >= FEWEST_UNEVEN_RISES and turns >= max(FEWEST_TURNS, TURN_SHARE * len(rises))
    return bool(starts_high or rises_unevenly)
