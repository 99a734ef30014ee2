"""Screen a register: audit its readings, then screen the load between them as any other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.methods.days import Days
from gridseer.gaps.result import CodeArray, Flag, flag_set
from gridseer.gaps.screen.declared import Declared, without_float_noise
from gridseer.gaps.screen.register_faults import audit_register
from gridseer.gaps.screen.suspects import Screening, screen_load
from gridseer.readings import Quality
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS

SHORTEST_STANDSTILL_SECONDS = DAY_SECONDS
SHORTEST_OTHER_COUNT = 6  # distrusted readings that keep moving one way are a count, and no glitch
ONE_WAY_SHARE = 0.5
# Flags on a step's load that also mark the reading at its end. A lone spike is the audit's to judge.
MARKS_READING = flag_set(Flag.SCALE_CHANGE, Flag.LEVEL_SHIFT, Flag.STANDBY_RUN, Flag.REGISTER_STANDSTILL)
DOUBTED_RISE = flag_set(Flag.REGISTER_SURGE, Flag.REGISTER_JUMP, Flag.METER_EXCHANGE)


@dataclass(frozen=True)
class Dial:
    """A register's trusted readings. They divide it into stretches: one before the first, and one from each."""

    readings: FloatArray  # counting on across the exchanges that the caller declared
    offsets: FloatArray  # what was added for that
    flags: CodeArray
    anchors: IntArray
    used: FloatArray  # for each stretch; the first and last lie outside the anchors and have none
    wraps_at: FloatArray

    @cached_property
    def stretch(self) -> IntArray:
        """For each reading, the stretch that starts at it or that it lies in."""
        return np.searchsorted(self.anchors, np.arange(len(self.flags)), "right")

    @property
    def magnitude(self) -> float:
        return float(np.abs(self.readings[self.anchors]).max(initial=0))

    @property
    def load(self) -> FloatArray:
        """The advance from each reading to the next, where both are trusted."""
        load, is_single = np.full(len(self.flags), np.nan), np.diff(self.anchors) == 1
        load[self.anchors[:-1][is_single]] = self.used[1:-1][is_single]
        return load

    def without(self, dropped: BoolArray) -> "Dial":
        """Stop trusting these readings, and join the stretches on their two sides."""
        kept = ~dropped[self.anchors]
        if kept.all() or not kept.any():
            return self
        firsts = np.flatnonzero(np.r_[True, kept])
        used, wraps_at = np.add.reduceat(self.used, firsts), np.minimum.reduceat(self.wraps_at, firsts)
        wraps_at[[0, -1]] = np.inf
        return replace(self, anchors=self.anchors[kept], used=used, wraps_at=wraps_at)


def screen_register(grid: MeterGrid, days: Days, declared: Declared) -> tuple[Dial, Screening]:
    """The dial's flags concern readings, and the screening's the steps that start at them."""
    dial = _audited(grid, declared)
    no_flags, load = np.zeros(len(dial.flags), np.uint8), declared.multiplied(dial.load)
    screening = screen_load(load, no_flags, np.zeros(len(load), bool), days, declared, "register")
    zeros = flag_runs(screening.flags == Flag.ZERO_RUN, load)
    standstill = zeros.where(zeros.lengths * days.step_seconds >= SHORTEST_STANDSTILL_SECONDS).mask(len(load))
    screening.flags[standstill & ~np.isnan(load)] = Flag.REGISTER_STANDSTILL
    short_zeros = screening.flags == Flag.ZERO_RUN
    screening.flags[short_zeros], screening.load[short_zeros] = Flag.NONE, 0

    flags, ending = dial.flags, np.roll(screening.flags, 1)
    # The reading at which a dial went over to another scale is on that scale too.
    flags[(screening.flags == Flag.SCALE_CHANGE) & DOUBTED_RISE[flags]] = Flag.SCALE_CHANGE
    marked = MARKS_READING[ending] & (flags == Flag.NONE)
    flags[marked] = ending[marked]
    caught_up = screening.catch_ups.ends
    flags[screening.catch_ups.mask(len(load)) & (ending == Flag.POSSIBLE_CATCH_UP)] = Flag.POSSIBLE_CATCH_UP
    flags[caught_up[flags[caught_up] == Flag.REGISTER_SURGE]] = Flag.NONE
    return _within_maximum(dial, declared), screening


def flag_runs(flagged: BoolArray, measured: FloatArray) -> Runs:
    """Return the runs of flagged steps, reaching across the gaps inside them."""
    at = np.flatnonzero(~np.isnan(measured))
    runs = Runs.of(flagged[at])
    return Runs(at[runs.starts], at[runs.ends - 1] + 1 - at[runs.starts])


def _audited(grid: MeterGrid, declared: Declared) -> Dial:
    flags, is_read, axis = grid.flags.copy(), ~np.isnan(grid.values), grid.axis
    accepted = declared.accepted | np.r_[False, declared.accepted[:-1]]
    flags[is_read & (grid.quality == Quality.SUSPECT) & ~accepted] = Flag.SOURCE_SUSPECT
    flags[grid.values >= (declared.capacity or np.inf)] = Flag.REGISTER_SPIKE
    sent = np.where((grid.quality != Quality.ESTIMATED) & (flags == Flag.NONE), grid.values, np.nan)
    for exchange in declared.facts.exchanges:
        at = axis.clock.instant(exchange.at)
        if axis.edges[0] < at <= axis.edges[-2] and not is_read[edge := np.searchsorted(axis.edges, at)]:
            sent[edge] = exchange.opening
    offsets = declared.exchange_offsets(axis, np.arange(len(sent)), sent)
    readings, read = sent + offsets, np.flatnonzero(~np.isnan(sent))
    audit = audit_register(read, readings[read], axis.step.seconds, declared.capacity)
    flags[read] = audit.flags
    anchors, used = read[audit.trusted], audit.used
    is_real = accepted[anchors[1:]] & np.isin(flags[anchors[1:]], [Flag.REGISTER_SURGE, Flag.REGISTER_JUMP])
    used[is_real], flags[anchors[1:][is_real]] = np.diff(readings[anchors])[is_real], Flag.NONE
    used = without_float_noise(used, float(np.abs(readings[anchors]).max(initial=0)))
    _flag_other_counts(flags, readings)
    return Dial(readings, offsets, flags, anchors, np.r_[np.nan, used, np.nan], np.r_[np.inf, audit.wraps_at, np.inf])


def _flag_other_counts(flags: CodeArray, readings: FloatArray) -> None:
    """Tell a spell in another unit, or a dial that runs backwards, from passing glitches."""
    runs = flag_runs((flags == Flag.REGISTER_SPIKE) | (flags == Flag.REGISTER_BACKWARD_STEP), readings)
    runs = runs.where(runs.lengths >= SHORTEST_OTHER_COUNT)
    for start, end in zip(runs.starts, runs.ends, strict=True):
        at = start + np.flatnonzero(~np.isnan(readings[start:end]))
        earlier, later, enough = readings[at[:-1]], readings[at[1:]], max(ONE_WAY_SHARE * len(at), 2)
        if (later < earlier).sum() > enough:
            flags[at] = Flag.SIGN_CHANGE
        elif (later > earlier).any() and (flags[at] == Flag.REGISTER_SPIKE).all():
            flags[at] = Flag.SCALE_CHANGE


def _within_maximum(dial: Dial, declared: Declared) -> Dial:
    """A rise that the supply can't carry, and that the dial keeps, is no consumption."""
    if declared.facts.max_power is None or len(dial.anchors) <= 1:
        return dial
    most = np.diff(np.r_[0, np.cumsum(declared.most / declared.multipliers)][dial.anchors])
    opening, closing = dial.anchors[:-1], dial.anchors[1:]
    is_explained = declared.accepted[opening] | (dial.flags[opening] == Flag.POSSIBLE_CATCH_UP)
    over = (dial.used[1:-1] > most * (1 + 1e-9)) & ~is_explained & (dial.flags[closing] != Flag.SCALE_CHANGE)
    dial.used[1:-1][over], dial.flags[closing[over]] = np.nan, Flag.REGISTER_JUMP
    return dial
