"""Decide which of a register's readings can be trusted, and which differences between them are consumption."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.error_codes import ABSURD
from gridseer.gaps.result import CodeArray, Flag
from gridseer.timeline.units import DAY_SECONDS

LONGEST_HIGH_RUN, LONGEST_SPIKE = 200, 5  # in readings
OUTLIER_RATIO = 4  # a rate this many times the next lower one is not the meter's peak
SPARE_STEPS = 3  # at the peak rate, allowed beyond the time that passed
FEWEST_RATES, FEWEST_RATES_FOR_PACE = 5, 2
THIN_EVIDENCE_MARGIN = 3  # with fewer than FEWEST_RATES
SMALL_DROP_SHARE = 1e-4  # of the reading
# A dial that has stood still for this many readings may rise by this share of itself, or by this many units.
STILL_READINGS, STILL_DIAL_SHARE, STILL_DIAL_RISE = 20, 0.05, 100
SURGE_RATIO = 3  # times the plausible advance
JUMP_EXTRA_STEPS, JUMP_EXTRA_DAYS = 9, 30  # beyond a surge: steps of plausible advance, and days of mean use
LAST_RISE_RATIO = 12  # a last reading has no later one to bear it out
IDLE_ROLLOVER_SHARE = 0.01  # of the capacity, which a dial with no known pace may advance as it wraps


@dataclass(frozen=True)
class Audit:
    flags: CodeArray  # for each reading
    trusted: IntArray
    used: FloatArray  # between each trusted reading and the next; NaN across a change of meter
    wraps_at: FloatArray  # for the same pairs: the dial's capacity where it rolled over, else infinity


@dataclass(frozen=True)
class Pace:
    """How fast this register usually moves. Times are in steps."""

    peak: float
    mean: float
    moving: float  # the mean while it moves; a tariff register stands still for hours
    steps_per_day: float
    evidence: int

    @classmethod
    def of(cls, times: IntArray, dial: FloatArray, step_seconds: int) -> Self:
        rates = np.diff(dial) / np.diff(times)
        falls = np.r_[False, rates < 0, False]
        rates = rates[~(falls[:-2] | falls[1:-1] | falls[2:])]
        moving = np.sort(rates[rates > 0])
        top = moving[-min(3 + falls.sum() + len(moving) // 100, (len(moving) + 1) // 2 + 1) :]
        peak = float(top[:-1][top[1:] > OUTLIER_RATIO * top[:-1]].min(initial=moving.max(initial=0)))
        total, count = float(moving[moving <= peak].sum()), int((moving <= peak).sum())
        return cls(peak, total / max(len(rates), 1), total / max(count, 1), DAY_SECONDS / step_seconds, count)

    def allowed(self, steps: IntArray) -> FloatArray:
        """The most that it could plausibly advance."""
        return self.peak * (SPARE_STEPS + steps) * (1 if self.evidence >= FEWEST_RATES else THIN_EVIDENCE_MARGIN)

    def small_drop(self, reading: float) -> float:
        a_days_use = self.mean * self.steps_per_day
        return min(max(2 * self.peak, a_days_use, SMALL_DROP_SHARE * abs(reading)), abs(reading) / 2)


def audit_register(times: IntArray, dial: FloatArray, step_seconds: int, capacity: float | None = None) -> Audit:
    """Check readings taken at rising `times`, counted in steps. `capacity` is where the dial wraps, if known."""
    flags = np.where(np.abs(dial) >= ABSURD, Flag.REGISTER_SPIKE, Flag.NONE).astype(np.uint8)
    sound = (flags == Flag.NONE) & (dial != 0)
    pace = Pace.of(times[sound], dial[sound], step_seconds)
    flags[_passing_zeros(times, dial, sound, pace)] = Flag.REGISTER_ZERO
    rest = np.flatnonzero(flags == Flag.NONE)
    scan = _Scan(times[rest], dial[rest], pace, capacity)
    scan.explain_drops()
    scan.explain_rises()
    flags[rest] = scan.flags
    trusted = rest[scan.trusted]
    wraps_at = np.where(flags[trusted[1:]] == Flag.REGISTER_ROLLOVER, capacity or _capacity(dial[trusted[:-1]]), np.inf)
    used = np.diff(dial[trusted]) + np.where(np.isinf(wraps_at), 0, wraps_at)
    used[np.isin(flags[trusted[1:]], [Flag.METER_EXCHANGE, Flag.REGISTER_JUMP])] = np.nan
    return Audit(flags, trusted, used, wraps_at)


def _passing_zeros(times: IntArray, dial: FloatArray, sound: BoolArray, pace: Pace) -> IntArray:
    """Zeros after which the dial is back where it was. A new or rolled-over dial climbs from its zero instead."""
    zeros, others = np.flatnonzero(dial == 0), np.flatnonzero(sound)
    if not others.size:
        return others
    following = np.searchsorted(others, zeros)
    before, after = others.take(following - 1, mode="clip"), others.take(following, mode="clip")
    too_far = dial[after] > SURGE_RATIO * pace.allowed(times[after] - times[zeros])
    return zeros[np.where(following == 0, too_far & (pace.evidence > 0), dial[after] >= dial[before] / 2)]


def _capacity(readings: FloatArray) -> FloatArray:
    capacity: FloatArray = 10.0 ** (np.floor(np.log10(np.maximum(readings, 1))) + 1)
    return capacity


class _Scan:
    def __init__(self, times: IntArray, dial: FloatArray, pace: Pace, capacity: float | None) -> None:
        self.times, self.dial, self.pace, self.capacity = times, dial, pace, capacity
        self.flags, self.trusted = np.zeros(len(dial), np.uint8), np.ones(len(dial), bool)
        self.dial_start = 0  # the first reading since the last rollover or exchange

    def explain_drops(self) -> None:
        for at in (np.flatnonzero(np.diff(self.dial) < 0) + 1).tolist():
            if self.trusted[at]:
                self._distrust(self._high_readings(at), Flag.REGISTER_SPIKE)
                earlier = self._earlier(at)
                if earlier.size and self.dial[at] < self.dial[earlier[-1]]:
                    self._explain_drop(int(earlier[-1]), at)

    def explain_rises(self) -> None:
        """Flag rises that no load explains and that the dial never takes back."""
        at, pace = np.flatnonzero(self.trusted), self.pace
        rises, allowed = np.diff(self.dial[at]), pace.allowed(np.diff(self.times[at]))
        has_pace = pace.evidence >= FEWEST_RATES_FOR_PACE
        if not has_pace:
            if len(at) < STILL_READINGS:
                return
            # A dial that has stood still shows no pace, so only its own size can put a steep rise in question.
            pace, allowed = replace(pace, mean=0.0), np.maximum(STILL_DIAL_SHARE * self.dial[at[:-1]], STILL_DIAL_RISE)
        steep = np.r_[False, rises > allowed, False]
        lone = steep[1:-1] & ~steep[:-2] & ~steep[2:]
        # A logger that froze catches up on all the time it stood still.
        moved = np.maximum.accumulate(np.where(np.r_[True, rises != 0], self.times[at], self.times[0]))[:-1]
        still_steps = self.times[at[1:]] - moved
        beyond_a_month = rises > pace.mean * (JUMP_EXTRA_DAYS * pace.steps_per_day + SURGE_RATIO * still_steps)
        # No load keeps to its peak through a long outage, so there the margin above it is narrower.
        one_step = pace.allowed(np.array(1)) if has_pace else allowed
        surges_alone = lone & (rises > SURGE_RATIO * allowed)
        surges_in_outage = ~steep[1:-1] & (rises > SURGE_RATIO * one_step) & beyond_a_month
        jumps = lone & (rises > SURGE_RATIO * allowed + JUMP_EXTRA_STEPS * one_step) & beyond_a_month
        self.flags[at[1:][surges_alone | surges_in_outage]] = Flag.REGISTER_SURGE
        self.flags[at[1:][jumps]] = Flag.REGISTER_JUMP
        if len(rises) > 1 and (lone[-1] or rises[-1] > LAST_RISE_RATIO * max(allowed[-1], rises[-2])):
            self._distrust(at[-1:], Flag.IMPLAUSIBLE_LAST_READING)

    def _earlier(self, at: int) -> IntArray:
        first = max(self.dial_start, at - LONGEST_HIGH_RUN)
        return first + np.flatnonzero(self.trusted[first:at])

    def _high_readings(self, at: int) -> IntArray:
        """Return the readings before a drop that rose out of line, if the drop merely takes that rise back."""
        earlier, reading = self._earlier(at), self.dial[at]
        below = np.flatnonzero(self.dial[earlier] <= reading + self.pace.small_drop(reading))
        if below.size:
            since = earlier[below[-1] :]
            steep = np.flatnonzero(np.diff(self.dial[since]) > self.pace.allowed(np.diff(self.times[since])))
            if steep.size:
                return since[steep[0] + 1 :]
            # After an outage almost any rise looks plausible, but no new meter starts just where the old one was.
            if 1 < len(since) <= 1 + LONGEST_SPIKE:
                return since[1:]
        # One reading above its neighbours, and above the next one too, is likelier wrong than all of those.
        fits_without = len(earlier) > 1 and self.dial[earlier[-2]] <= reading
        is_first = at == 1 and reading > self.dial[0] / 2
        excess = self.dial[at - 1] - self.dial[min(at + 1, len(self.dial) - 1)]
        if (fits_without or is_first) and excess > 0 and self.dial[at - 1] - reading > 2 * self.pace.moving:
            return earlier[-1:]
        return earlier[:0]

    def _explain_drop(self, before: int, at: int) -> None:
        high, low, size = self.dial[before], self.dial[at], len(self.dial)
        is_small = high - low <= self.pace.small_drop(high)
        back = self._end_of_dip(high, at, is_small)
        returns_at_once = back < size and self.dial[back] - self.dial[back - 1] > (high - low) / 2
        if is_small or returns_at_once:
            self._distrust(np.arange(at, back), Flag.REGISTER_BACKWARD_STEP if is_small else Flag.REGISTER_SPIKE)
        elif self._is_rollover(before, at):
            self.flags[at], self.dial_start = Flag.REGISTER_ROLLOVER, at
        elif at + 1 < size and self.dial[at + 1] < low and self._is_rollover(before, at + 1):
            self._distrust(np.array([at]), Flag.REGISTER_SPIKE)
        elif (risen := self._rise_taken_back(at)).size:
            self._distrust(risen[1:], Flag.REGISTER_SPIKE)
            if self.dial[risen[0]] > low:
                self.flags[at], self.dial_start = Flag.REGISTER_ROLLOVER, at
        elif at == size - 1:
            self._distrust(np.array([at]), Flag.IMPLAUSIBLE_LAST_READING)
        else:
            self.flags[at], self.dial_start = Flag.METER_EXCHANGE, at

    def _end_of_dip(self, high: float, at: int, is_small: bool) -> int:
        """Return the first reading that is past a drop from `high`, or the number of readings if none is."""
        over = self.dial[at:] >= high
        if is_small:  # the dial may wrap or be exchanged before it has made up the step
            over |= self.dial[at:] < high - abs(high) / 2
        else:
            # High readings after which the low ones always go on are spikes on a new dial.
            low_goes_on = ~over[1:] & (self.dial[at + 1 :] >= self.dial[at])
            if not (over & np.r_[~low_goes_on, True]).any():
                return len(self.dial)
        return at + int(over.argmax()) if over.any() else len(self.dial)

    def _rise_taken_back(self, at: int) -> IntArray:
        """Return the readings from the one before a steep rise, if the dial now goes on from that one."""
        earlier = self.dial_start + np.flatnonzero(self.trusted[self.dial_start : at])
        dial, times, reading = self.dial[earlier], self.times[earlier], self.dial[at]
        rises = np.diff(dial)
        if not rises.size:
            return earlier[:0]
        base = int(rises.argmax())
        goes_on = 0 <= reading - dial[base] <= self.pace.allowed(self.times[at] - times[base])
        is_steep = rises[base] > max(self.pace.allowed(times[base + 1] - times[base]), (dial[-1] - dial[base]) / 2)
        return earlier[base:] if is_steep and (goes_on or self._is_rollover(earlier[base], at)) else earlier[:0]

    def _is_rollover(self, before: int, at: int) -> bool:
        high, low, pace = self.dial[before], self.dial[at], self.pace
        capacity, steps = self.capacity or float(_capacity(high)), self.times[at] - self.times[before]
        # Over a long outage the peak rate would excuse any exchange, so the mean rate bounds it too.
        plausible = min(float(pace.allowed(steps)), float(pace.allowed(np.array(1))) + SURGE_RATIO * pace.mean * steps)
        return bool(
            low >= 0 and 0 <= low + capacity - high <= min(plausible or IDLE_ROLLOVER_SHARE * capacity, capacity / 2)
        )

    def _distrust(self, at: IntArray, flag: Flag) -> None:
        self.flags[at], self.trusted[at] = flag, False
