"""Validate and estimate one series with the code of `POST /v1/impute`, and apply people's decisions."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.fleets.layers.columns import FLAG_OF_MARK, DeliveredMark
from gridseer.fleets.run.plan import PlannedDecision
from gridseer.fleets.run.scope import facts_of
from gridseer.fleets.run.steps import Steps, blank_steps, filled_steps
from gridseer.fleets.run.window import Window
from gridseer.gaps.facts import FactSpan, Multiplier
from gridseer.gaps.fill import fill_grid, screen
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.result import Flag, Method, Status
from gridseer.gaps.screen.kinds import check_kind
from gridseer.readings import Quality
from gridseer.timeline.axis import Axis
from gridseer.timeline.periods import Period
from gridseer.timeline.runs import Runs


@dataclass(frozen=True)
class Decided:
    """What the decisions in force say of each step."""

    number: IntArray  # 0 for none
    accepted: BoolArray
    replaced: BoolArray
    entered: FloatArray  # NaN for none

    @classmethod
    def of(cls, decisions: list[PlannedDecision], instants: IntArray, deliveries: IntArray) -> "Decided":
        number, action = np.zeros(len(instants), np.int64), np.full(len(instants), "", "U7")
        entered = np.full(len(instants), np.nan)
        for one in (decision for decision in decisions if decision["stands"]):
            inside = np.flatnonzero((one["start"] <= instants) & (instants < one["end"]))
            # A reading that came after the decision is news that the person didn't have.
            holding = inside[deliveries[inside] <= one["last_delivery"]]
            number[holding], action[holding], entered[holding] = one["number"], one["action"], np.nan
            if one["entered"]:
                own_instants, values = np.array(one["entered"]).T
                entered[holding] = values[np.searchsorted(own_instants, instants[holding])]
        return cls(number, action == "accept", action == "replace", entered)


def passes_screen(window: Window, at: int, used: slice) -> bool:
    """Whether the full screen finds nothing in the complete new days of a series without facts. It fits nothing."""
    values, options = window.values[at, used], window.part.options
    quality, no_flags = window.column("quality", (at, used), Quality.MEASURED), np.zeros(len(values), np.uint8)
    grid = MeterGrid("", _axis_of(window, used), values, quality, no_flags)
    # A register's faults are in its readings as well as in its steps, so it gets the whole examination.
    if window.part.days.closed or check_kind(grid, options):
        return False
    screening = screen(grid, options)
    return not screening.lasting and not screening.flags[window.first_new_step - used.start :].any()


def _axis_of(window: Window, used: slice) -> Axis:
    return Axis(window.axis.clock, window.axis.step, window.axis.edges[used.start : used.stop + 1])


def examine(window: Window, at: int, meter_id: str, channel: str, used: slice, first_shown: int) -> Steps:
    """Return a series' steps from `first_shown` to the end of `used`, which are the steps to learn from."""
    part, where = window.part, (at, used)
    axis = _axis_of(window, used)
    sent, deliveries = window.values[where], window.column("number", where, 0)
    decided = Decided.of(part.decisions.get((meter_id, channel), []), axis.instants, deliveries)
    is_entered = ~np.isnan(decided.entered)
    is_vouched_for = (decided.accepted & ~np.isnan(sent)) | is_entered
    marks, multipliers = window.column("mark", where, DeliveredMark.NONE), window.column("multiplier", where, 1.0)
    flags = np.select([marks == mark for mark in FLAG_OF_MARK], list(FLAG_OF_MARK.values()), Flag.NONE)
    quality = window.column("quality", where, Quality.MEASURED)
    is_cleared = is_entered | (is_vouched_for & (quality == Quality.SUSPECT))
    grid = MeterGrid(
        meter_id,
        axis,
        np.where(is_entered, decided.entered, np.where(decided.replaced, np.nan, sent)),
        np.where(is_cleared, Quality.MEASURED, quality).astype(np.uint8),
        np.where(decided.replaced | is_entered, Flag.NONE, flags).astype(np.uint8),
        channel=channel,
        power_cut=marks == DeliveredMark.POWER_CUT,
        multiplier=float(multipliers[multipliers != 1][-1]) if (multipliers != 1).any() else None,
        spread=(marks == DeliveredMark.SPREAD) & ~is_entered & ~decided.replaced,
        register=window.dials.get(at),
    )
    facts = facts_of(part.known(meter_id, "facts"), meter_id, channel)
    facts = facts.model_copy(update={"accepted": facts.accepted + _spans(axis, is_vouched_for)})
    if part.options.multiplier_applied is False and grid.multiplier and not facts.multipliers:
        facts = facts.model_copy(update={"multipliers": _stated_multipliers(axis, multipliers, deliveries > 0)})
    shown = slice(first_shown - used.start, None)
    if len(axis) <= part.days.closed:
        return _lone_reading(axis, sent, deliveries)
    end = axis.instants[-1] if part.days.closed else axis.edges[-1]
    # A register's last reading may be all that is asked for, which a caller's period can't say.
    period = Period.model_construct(start=_moment(axis.instants[shown][0]), end=_moment(end))
    filled = fill_grid(grid, part.options.for_filling().model_copy(update={"period": period}), facts=facts)
    steps = filled_steps(axis.instants[shown], filled)
    steps["original"], steps["delivery"], steps["decision"] = sent[shown], deliveries[shown], decided.number[shown]
    steps["holds"] |= window.column("holds", where, 0)[shown]
    _apply(steps, is_entered[shown])
    return steps


def _lone_reading(axis: Axis, sent: FloatArray, deliveries: IntArray) -> Steps:
    """A register's first reading, at the run's last midnight, only opens its count."""
    steps = blank_steps(axis.instants)
    steps["value"], steps["original"], steps["delivery"], steps["in_service"] = sent, sent, deliveries, True
    steps["status"] = np.where(np.isnan(sent), Status.MISSING, Status.MEASURED)
    return steps


def _apply(steps: Steps, is_entered: BoolArray) -> None:
    """A step that a person has decided holds no bill, unless it is still empty."""
    is_settled = (steps["decision"] > 0) & ~np.isnan(steps["value"])
    steps["holds"][is_settled] = 0
    steps["status"][is_settled & (steps["status"] == Status.SUSPECT)] = Status.MEASURED
    steps["status"][is_entered], steps["method"][is_entered] = Status.ESTIMATED, Method.ENTERED
    steps["estimated"][is_entered] = True


def _stated_multipliers(axis: Axis, multipliers: FloatArray, is_delivered: BoolArray) -> list[Multiplier]:
    """Each delivery's multiplier applies to its own readings, and on across the gaps after them."""
    at = np.flatnonzero(is_delivered)
    first, *changes = at[np.diff(multipliers[at], prepend=np.nan) != 0]
    dated = [Multiplier(start=_moment(axis.instants[step]), value=multipliers[step]) for step in changes]
    return [Multiplier(value=multipliers[first]), *dated]


def _spans(axis: Axis, chosen: BoolArray) -> list[FactSpan]:
    runs = Runs.of(chosen)
    edges = zip(axis.edges[runs.starts], axis.edges[runs.ends], strict=True)
    return [FactSpan(start=_moment(start), end=_moment(end)) for start, end in edges]


def _moment(instant: int) -> datetime:
    return datetime.fromtimestamp(int(instant), UTC)
