"""From stamps as written to instants, and back, through clock changes. All times are seconds since 1970."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.findings import Finding
from gridseer.readings import Readings
from gridseer.timeline.runs import Runs
from gridseer.timeline.steps import after_spans
from gridseer.timeline.units import DAY_SECONDS, EPOCH, MONTH_SECONDS

PASSES = 2  # of the hour that is repeated when clocks go back
STEADY_SPACING_RATIO = 1.4  # a spacing under this many usual ones has no reading missing


@dataclass(frozen=True)
class Clock:
    """A zone's rules, or else the offsets that the source stated from each instant on, or else a plain clock."""

    zone: str | None = None
    stated_from: tuple[int, ...] = ()
    stated_offsets: tuple[int, ...] = ()

    @classmethod
    def fixed(cls, offset_seconds: int) -> "Clock":
        return cls(None, (0,), (offset_seconds,))

    @classmethod
    def stated(cls, zone: str | None, instants: IntArray, offsets: IntArray) -> "Clock":
        """The instants are in order."""
        changes = Runs.of_equal(offsets).starts
        return cls(zone, tuple(instants[changes].tolist()), tuple(offsets[changes].tolist()))

    @property
    def is_plain(self) -> bool:
        return self.zone is None and not self.stated_offsets

    def offsets(self, instants: IntArray) -> IntArray:
        if self.zone:
            local = pd.DatetimeIndex(instants.astype("datetime64[s]"), tz=UTC).tz_convert(ZoneInfo(self.zone))
            return local.tz_localize(None).to_numpy("datetime64[s]").astype(np.int64) - instants
        if not self.stated_offsets:
            return np.zeros(instants.shape, np.int64)
        return np.take(self.stated_offsets, np.searchsorted(self.stated_from, instants, "right") - 1, mode="clip")

    def passes(self, wall: IntArray) -> tuple[IntArray, IntArray, BoolArray]:
        """Return the first and last instant at which the clock shows each time, and whether it ever does."""
        before, after = self.offsets(wall - DAY_SECONDS), self.offsets(wall + DAY_SECONDS)
        first, last, exists = wall - before, wall - after, np.ones(len(wall), bool)
        near = np.flatnonzero(before != after)
        fits_before, fits_after = self.offsets(first[near]) == before[near], self.offsets(last[near]) == after[near]
        first[near] = np.where(fits_after & ~fits_before, last[near], first[near])
        last[near] = np.where(fits_after, last[near], first[near])
        exists[near] = fits_before | fits_after
        return first, last, exists

    def moves(self, wall: IntArray) -> IntArray:
        """Return how far the clock moves around each time: positive if it comes twice, negative if it never comes."""
        first, last, exists = self.passes(wall)
        return np.where(exists, last - first, self.offsets(wall - DAY_SECONDS) - self.offsets(wall + DAY_SECONDS))

    def day_seconds(self, days: IntArray) -> IntArray:
        """Return the length of each day, counted from 1970. A day has 23 or 25 hours when the clocks change."""
        return self.passes((days + 1) * DAY_SECONDS)[0] - self.passes(days * DAY_SECONDS)[0]

    def after(self, instants: IntArray, spans: IntArray) -> IntArray:
        """Return the instants at which spans end. Whole days and months follow the wall clock."""
        ends = instants + spans
        at = np.flatnonzero((spans % DAY_SECONDS == 0) | (spans % MONTH_SECONDS == 0))
        ends[at] = self.passes(after_spans(instants[at] + self.offsets(instants[at]), spans[at]))[0]
        return ends

    def instant(self, moment: datetime) -> int:
        wall, offset = wall_seconds(moment), moment.utcoffset()
        if offset is None:
            return int(self.passes(np.array([wall]))[0][0])
        return wall if self.is_plain else wall - int(offset.total_seconds())

    def iso(self, instant: int) -> str:
        offset = timedelta(seconds=int(self.offsets(np.array([instant]))[0]))
        local = EPOCH + timedelta(seconds=int(instant)) + offset
        return (local if self.is_plain else local.replace(tzinfo=timezone(offset))).isoformat()


@dataclass(frozen=True)
class Stamps:
    clock: Clock
    instants: IntArray
    usable: BoolArray
    # The second pass of a repeated hour that the source gave only once: filling it might count energy twice.
    unreported: IntArray = field(default_factory=lambda: np.empty(0, np.int64))
    findings: list[Finding] = field(default_factory=list)


def wall_seconds(moment: datetime) -> int:
    return round((moment.replace(tzinfo=None) - EPOCH).total_seconds())


def resolve_stamps(readings: Readings, zone: str | None) -> Stamps:
    wall = readings.timestamps.astype("datetime64[s]").astype(np.int64)
    everything = np.ones(len(wall), bool)
    if readings.utc_offset_seconds is not None:
        offsets = readings.utc_offset_seconds.astype(np.int64)
        order = np.argsort(wall - offsets, kind="stable")
        return Stamps(Clock.stated(zone, (wall - offsets)[order], offsets[order]), wall - offsets, everything)
    return _on_zone(wall, readings.values, Clock(zone)) if zone else Stamps(Clock(), wall, everything)


def _on_zone(wall: IntArray, values: FloatArray, clock: Clock) -> Stamps:
    first, last, exists = clock.passes(wall)
    instants, unreported = first.copy(), np.empty(0, np.int64)
    repeated = np.flatnonzero(first != last)
    if (np.diff(wall) < 0).sum() > (np.diff(wall) > 0).sum():
        repeated = repeated[::-1]
    nights = (wall[repeated] + DAY_SECONDS // 2) // DAY_SECONDS
    seen_twice = False
    for night in np.unique(nights):
        rows = repeated[nights == night]
        second = _second_pass(wall[rows], values[rows])
        instants[rows[second]] = last[rows[second]]
        seen_twice |= bool(second.any())
        if not second.any():
            unreported = np.r_[unreported, last[rows]]
    if exists.all():
        return Stamps(clock, instants, exists, unreported)

    # A skipped time is read on the clock before the change, unless another stamp already names that instant.
    clash = ~exists & np.isin((instants + 30) // 60, (instants[exists] + 30) // 60)
    holds_energy = clash & (np.nan_to_num(values) != 0)
    at = str(wall[~exists].min().astype("datetime64[s]"))
    if holds_energy.any() and not seen_twice and _runs_through(wall, holds_energy):
        standard = int((wall - first)[holds_energy][0])
        message = (
            f"The readings run on through {at}, which {clock.zone} skips, so their clock has no daylight saving. "
            "They were read as standard time throughout and all are kept. Check `timezone`."
        )
        finding = Finding(code="stamps_do_not_fit_zone", message=message, at=at, fields=["timezone"])
        return Stamps(Clock.fixed(standard), wall - standard, np.ones(len(wall), bool), findings=[finding])
    message = f"{(~exists).sum()} stamps from {at} name times that {clock.zone} skips. Check `timezone`."
    if moved := (~exists & ~clash).sum():
        message += f" {moved} were moved past the clock change."
    if clash.any():
        total = np.nansum(values[clash].clip(-1e300, 1e300))
        message += f" {clash.sum()} would double other readings and were left out; they add up to {total:.10g}."
    return Stamps(
        clock,
        instants,
        ~clash,
        unreported,
        [Finding(code="stamps_do_not_fit_zone", message=message, at=at, fields=["timezone"])],
    )


def _second_pass(wall: IntArray, values: FloatArray) -> BoolArray:
    """Tell the passes of one repeated hour apart by the order of its rows."""
    rows = pd.DataFrame({"minute": (wall + 30) // 60, "value": np.nan_to_num(values, nan=np.inf)})
    same_time = rows.groupby("minute")["value"]
    count, is_repeat = same_time.transform("size").to_numpy(), same_time.cumcount().to_numpy() > 0
    after_turning_back = np.logical_or.accumulate(np.diff(rows["minute"], prepend=rows["minute"].iloc[0]) < 0)
    # Where rows were also sent twice over, the value shows which pass each one repeats.
    by_value = (count > PASSES) & (same_time.transform("nunique").to_numpy() > 1)
    differs = (rows["value"] != same_time.transform("first")).to_numpy()
    return np.where(count == 1, after_turning_back, np.where(by_value, differs, is_repeat))


def _runs_through(wall: IntArray, skipped: BoolArray) -> bool:
    """Whether the stamps keep their usual spacing across a skipped time, unlike a stray one."""
    ordered = np.unique(wall)
    spacing, at = np.diff(ordered), np.searchsorted(ordered, wall[skipped])
    around = np.r_[spacing.take(at - 1, mode="clip"), spacing.take(at, mode="clip")]
    return bool(np.median(around) < STEADY_SPACING_RATIO * np.median(spacing))
