"""Choose the grid for a series' stamps, and say which readings are exactly one of its steps."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.errors import InvalidInput
from gridseer.timeline.axis import Axis, axis_over, axis_through, keep_to_step
from gridseer.timeline.clock import Clock
from gridseer.timeline.periods import Period
from gridseer.timeline.spans import infer_spans, spans_until_next
from gridseer.timeline.steps import (
    TOLERANCE_PARTS,
    Step,
    infer_step_seconds,
    log_step_seconds,
    shortest_step_seconds,
    snap,
    stated_step_seconds,
)
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS

LEAST_ON_GRID = 2 / 3  # stamps keep to a step if this share of them is on its grid
# A dial is a log if more of its reads are off the grid than this share, or than so many and the lesser share.
STRAY_SHARE, FEW_STRAYS, FEW_STRAYS_SHARE = 0.1, 12, 0.01
COMMON_STEPS = (300, 600, 900, 1800, 3600)  # a whole series at one of these needs no search
NEAR_STEPS = 2  # between dial readings further apart than this lies a gap


@dataclass(frozen=True)
class GridPlan:
    axis: Axis
    index: IntArray  # each reading's nearest step
    fits: BoolArray  # the reading is that step
    starts: IntArray
    ends: IntArray | None = None  # None where all readings fit, or are a dial's
    is_log: bool = False  # a dial that was read at odd times


def plan_intervals(
    instants: IntArray,
    energies: FloatArray | None,
    stated: IntArray | None,
    asked: int | None,
    clock: Clock,
    period: Period | None,
) -> GridPlan:
    """Plan for energy, or for power where `energies` is None. `stated` are the source's own lengths."""
    if stated is not None and stated.all():
        own, spans, is_regular = _stated_step(instants, stated, clock)
    else:
        own, spans, is_regular = _inferred_step(instants, energies, asked, clock)
        spans = spans if stated is None else np.where(stated > 0, stated, spans)
    step = Step(asked or own)
    is_one_step = spans == step.seconds
    if is_one_step.all():
        plan = _plain(instants, step, clock, period, closed=False)
        if plan.fits.all():
            return plan
    starts = snap(instants, own) if is_regular else instants
    ends = clock.after(starts, spans)
    if is_regular and is_one_step.any():
        like = starts[is_one_step]
    else:
        like = starts if is_regular and step.seconds == own else None

    wide = axis_over(int(starts.min()), int(ends.max()), like, step, clock, None)
    tolerance = min(int(spans.min()) // TOLERANCE_PARTS, step.tolerance_seconds, HOUR_SECONDS)
    (first, on_grid), (stop, _) = wide.locate(starts), wide.locate(ends)
    is_whole_step = is_one_step & on_grid & (first < len(wide))
    starts = np.where(is_whole_step | (np.abs(wide.edges[first] - starts) <= tolerance), wide.edges[first], starts)
    ends = np.where(np.abs(wide.edges[stop] - ends) <= tolerance, wide.edges[stop], ends)
    ends[is_whole_step] = wide.edges[first[is_whole_step] + 1]

    axis = axis_over(int(starts.min()), int(ends.max()), like, step, clock, period)
    index = axis.locate(starts)[0].clip(max=len(axis) - 1)
    return GridPlan(axis, index, (axis.edges[index] == starts) & (axis.edges[index + 1] == ends), starts, ends)


def plan_dial(instants: IntArray, asked: int | None, clock: Clock, period: Period | None) -> GridPlan:
    own = asked or _known(infer_step_seconds(instants))
    longest_move = None if asked else DAY_SECONDS
    most_strays = min(STRAY_SHARE * len(instants), max(FEW_STRAYS, FEW_STRAYS_SHARE * len(instants)))
    if own >= MINUTE_SECONDS and (~keep_to_step(instants, own, clock, longest_move)).sum() <= most_strays:
        return _plain(instants, Step(own), clock, period, closed=True)
    step, times = Step(asked or log_step_seconds(instants)), np.unique(instants)
    is_near = np.diff(times) <= NEAR_STEPS * step.seconds
    # The grid takes in all of the consumption, but a reading on its own goes to the nearest time.
    first = times[0] if is_near[:1].all() else times[0] + step.seconds // 2
    last = times[-1] if is_near[-1:].all() else times[-1] - step.seconds // 2
    axis = axis_over(int(first), int(last), None, step, clock, period, closed=True)
    index = axis.locate(instants)[0].clip(max=len(axis) - 1)
    return GridPlan(axis, index, np.zeros(len(instants), bool), instants, is_log=True)


def _plain(instants: IntArray, step: Step, clock: Clock, period: Period | None, closed: bool) -> GridPlan:
    axis = axis_through(instants, step, clock, period, closed)
    index, on_grid = axis.locate(instants)
    return GridPlan(axis, index, on_grid & (index < len(axis)), instants)


def _stated_step(instants: IntArray, spans: IntArray, clock: Clock) -> tuple[int, IntArray, bool]:
    """Return the step that the readings keep to or else days, their lengths, and whether they keep to it."""
    own = stated_step_seconds(spans)
    if own < DAY_SECONDS - HOUR_SECONDS:
        is_regular = keep_to_step(instants, own, clock).mean() >= LEAST_ON_GRID
        return own if is_regular else log_step_seconds(instants), spans, is_regular
    edges = np.r_[instants, clock.after(instants, spans)]
    own = DAY_SECONDS if own <= DAY_SECONDS + HOUR_SECONDS else infer_step_seconds(edges)
    is_regular = bool(keep_to_step(edges, own, clock, HOUR_SECONDS).all())
    return own if is_regular else DAY_SECONDS, spans, is_regular


def _inferred_step(
    instants: IntArray, energies: FloatArray | None, asked: int | None, clock: Clock
) -> tuple[int, IntArray, bool]:
    spacings = np.diff(instants)
    is_whole = spacings.size and not np.ptp(spacings) and (energies is None or not np.isnan(energies).any())
    if is_whole and spacings[0] in ([asked] if asked else COMMON_STEPS):
        return int(spacings[0]), np.full(len(instants), spacings[0]), True
    own = _known(shortest_step_seconds(instants, asked))
    spans = infer_spans(instants, energies, own)
    if own == asked or (own < MINUTE_SECONDS and not asked):
        return own, spans, True
    if own > DAY_SECONDS:  # no bill's date is moved by more than a day
        is_regular = bool(keep_to_step(instants, own, clock, DAY_SECONDS).all())
    else:
        is_regular = (keep_to_step(instants, own, clock) | (spans > own)).mean() >= LEAST_ON_GRID
    if is_regular:
        return own, spans, True
    return log_step_seconds(instants), spans_until_next(instants, energies), False


def _known(step_seconds: int) -> int:
    if not step_seconds:
        raise InvalidInput(
            "All readings have the same timestamp, so their step is unknown. Send more of them, or give `step`.",
            "unknown_step",
            fields=["step"],
        )
    return step_seconds
