"""Read a dial at regular times, from a log that was written on each change or at odd times."""

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.placing.plan import NEAR_STEPS
from gridseer.timeline.axis import Axis

STILL_RISES = 1.5  # a long silence is no gap if the dial rose by no more than this many of its usual rises


def dial_at(axis: Axis, instants: IntArray, values: FloatArray) -> tuple[FloatArray, BoolArray]:
    """Return the dial at each time of the grid, or NaN in a gap, and whether it was worked out and not read."""
    dial, moments = np.full(len(axis), np.nan), axis.instants
    times, lasts = np.unique(instants[::-1], return_index=True)
    if not times.size:
        return dial, np.zeros(len(axis), bool)
    values = values[::-1][lasts]
    rises, is_near = np.diff(values), np.diff(times) <= NEAR_STEPS * axis.step.seconds
    near_rises = rises[is_near & (rises > 0)]
    is_still = (rises >= 0) & (rises <= (STILL_RISES * np.median(near_rises) if near_rises.size else 0))

    inside = np.flatnonzero((moments >= times[0]) & (moments < times[-1]))
    before = np.searchsorted(times, moments[inside], "right") - 1
    elapsed = (moments[inside] - times[before]) / (times[before + 1] - times[before])
    # A fall is a rollover or a fault, and nothing lies halfway along it.
    moved = np.where(is_near[before], elapsed * rises[before].clip(0), 0)
    dial[inside] = np.where(is_near[before] | is_still[before], values[before] + moved, np.nan)
    is_worked_out = np.zeros(len(axis), bool)
    is_worked_out[inside] = moved != 0

    nearest = axis.locate(times)[0].clip(max=len(axis) - 1)
    if is_near[:1].all():
        nearest[0] = np.searchsorted(moments, times[0], "right") - 1
    if is_near[-1:].all():
        nearest[-1] = min(np.searchsorted(moments, times[-1]), len(axis) - 1)
    distances = np.abs(moments[nearest] - times)
    distances[[0, -1]] = -1  # the first and last reading bound the consumption
    anchors = np.flatnonzero(np.isnan(dial[nearest]))
    anchors = anchors[np.argsort(-distances[anchors], kind="stable")]
    dial[nearest[anchors]] = values[anchors]
    is_worked_out[nearest[anchors]] = moments[nearest[anchors]] != times[anchors]
    return dial, is_worked_out
