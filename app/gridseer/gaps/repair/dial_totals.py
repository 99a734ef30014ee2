"""Make the fills of an interval series add up to what its register recorded, for as long as the two agree."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.error_codes import ABSURD
from gridseer.findings import Finding
from gridseer.gaps.methods.estimate import Estimates
from gridseer.gaps.notes import MAX_FINDINGS_PER_CODE, flag_findings
from gridseer.gaps.screen.declared import Declared, without_float_noise
from gridseer.gaps.screen.kinds import runs_both_ways
from gridseer.gaps.screen.register_faults import audit_register
from gridseer.readings import Readings
from gridseer.timeline.axis import Axis, check_years
from gridseer.timeline.clock import resolve_stamps

MISMATCH_SHARE = 0.02
# How far the energy left for the fills may lie beyond the sum of their own bounds, as a factor. A register that
# agrees with whole days nearby is believed further.
UNPROVEN_RATIO, PROVEN_RATIO = 3, 20


@dataclass(frozen=True)
class DialCheck:
    span: IntArray  # for each step, the number of the pair of readings that anchors it, or −1
    left: FloatArray  # for each pair, the energy that its unknown steps share
    mismatched: BoolArray  # for each step
    findings: list[Finding]


@dataclass(frozen=True)
class DialTotals:
    span: IntArray  # for each step, the number of the pair of trusted readings around it, or −1
    used: FloatArray  # for each pair
    resolution: float = 0.0  # by which a dial can differ from the intervals
    magnitude: float = 0.0
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of(cls, register: Readings | None, axis: Axis, declared: Declared) -> Self:
        if register is None or not len(register.values):
            return cls(np.full(len(axis), -1), np.empty(0))
        edges, dial = _on_edges(register, axis)
        dial = dial + declared.exchange_offsets(axis, edges, dial)
        findings = []
        if runs_both_ways(dial):
            edges, dial = edges[:0], dial[:0]
        if left_out := len(register.values) - len(dial):
            message = (
                f"{left_out} of the {len(register.values)} register readings were not used. They must rise, agree "
                "where repeated, and be taken where one of the series' steps starts or ends."
            )
            findings.append(Finding(code="register_readings_unused", message=message))
        audit = audit_register(edges, dial, axis.step.seconds, declared.capacity)
        flags, readings = np.zeros(len(axis) + 1, np.uint8), np.full(len(axis) + 1, np.nan)
        flags[edges], readings[edges] = audit.flags, dial
        findings += flag_findings(flags, readings, axis, slice(0, len(flags)))
        edges, magnitude = edges[audit.trusted], float(np.abs(dial[audit.trusted]).max(initial=0))
        # A pair says nothing of the energy if the multiplier changed between its readings.
        opening, closing = declared.multipliers[edges[:-1]], declared.multipliers[edges[1:] - 1]
        used, largest = np.where(opening == closing, audit.used * opening, np.nan), np.abs(opening).max(initial=0)
        pair = np.searchsorted(edges, np.arange(len(axis)), "right") - 1
        pair[np.isnan(np.append(used, np.nan)[pair])] = -1
        return cls(pair, used, _resolution(audit.used, magnitude) * largest, magnitude * largest, findings)

    @property
    def covered(self) -> BoolArray:
        return self.span >= 0

    def check(
        self, values: FloatArray, unknown: BoolArray, estimates: Estimates, axis: Axis, exports: bool
    ) -> DialCheck:
        """Compare the register with the intervals, whose `unknown` steps have been estimated without it."""
        if not self.covered.any():
            return DialCheck(self.span, self.used, self.covered, self.findings)
        values = np.where(~unknown & (np.abs(values) < ABSURD), values, 0)
        guesses = np.where(unknown, estimates.values, 0)
        dial, was_stale = self._without_stale(values + guesses)
        measured, has_unknown = dial._sums(values), dial._sums(unknown.astype(float)) > 0
        left = without_float_noise(dial.used - measured, self.magnitude)
        tolerance = MISMATCH_SHARE * np.abs(dial.used) + self.resolution
        agrees = np.abs(left) <= tolerance
        is_proven, is_disproven = _verdicts_nearby(agrees, ~has_unknown & ~np.isnan(left))

        bounds = np.where(unknown, guesses + estimates.errors, 0).clip(-ABSURD, ABSURD)
        ratio = np.where(is_proven & ~was_stale, PROVEN_RATIO, UNPROVEN_RATIO)
        least, most = dial._sums(bounds[0] if exports else bounds[0].clip(0)), dial._sums(bounds[1].clip(0))
        is_plausible = left >= np.minimum(least / ratio, least * ratio) - tolerance
        is_plausible &= left <= most * ratio + np.abs(values).max() + tolerance
        stood_still = was_stale & (dial.used == 0)
        wrong = np.where(has_unknown, is_disproven | stood_still | ~is_plausible, ~agrees) & ~np.isnan(left)
        mismatched = np.append(wrong, False)[dial.span]
        reported = np.flatnonzero(wrong)[-MAX_FINDINGS_PER_CODE:].tolist()
        totals = measured + dial._sums(guesses)
        findings = [*self.findings, *(dial._mismatch(pair, totals[pair], axis) for pair in reported)]
        return DialCheck(np.where(mismatched, -1, dial.span), left, mismatched, findings)

    def _sums(self, amounts: FloatArray) -> FloatArray:
        return np.bincount(self.span[self.covered], amounts[self.covered], len(self.used)).astype(float)

    def _without_stale(self, energy: FloatArray) -> tuple["DialTotals", BoolArray]:
        """Pass over readings that repeat the one before although energy was used, and say which pairs had any."""
        is_stale = (self.used == 0) & (self._sums(energy) > 2 * self.resolution)
        joins_next = is_stale[:-1] & ~np.isnan(self.used[1:])
        pair = np.r_[0, np.cumsum(~joins_next)]
        joined = replace(self, span=np.append(pair, -1)[self.span], used=np.bincount(pair, self.used).astype(float))
        return joined, np.bincount(pair, is_stale) > 0

    def _mismatch(self, pair: int, total: float, axis: Axis) -> Finding:
        steps = np.flatnonzero(self.span == pair)
        message = (
            f"The register advanced by {self.used[pair]:.10g} up to {axis.iso(steps[-1] + 1)}, and the intervals come "
            f"to {total:.10g}. The two disagree here or nearby, so the register anchors no fill. Check that both are "
            "in the same unit, from the same meter and up to date."
        )
        return Finding(code="register_mismatch", message=message, at=axis.iso(steps[0]))


def _verdicts_nearby(agrees: BoolArray, is_whole: BoolArray) -> tuple[BoolArray, BoolArray]:
    """Say of each pair whether the nearest wholly measured pairs on its two sides all agree, or all disagree."""
    whole = np.flatnonzero(is_whole)
    if not whole.size:
        return is_whole, is_whole
    following = np.searchsorted(whole, np.arange(len(agrees)))
    before, after = agrees[whole.take([following - 1, following], mode="clip")]
    return before & after, ~before & ~after


def _on_edges(register: Readings, axis: Axis) -> tuple[IntArray, FloatArray]:
    """Return the step boundaries that have one clear reading, and those readings."""
    check_years(register.timestamps.astype("datetime64[s]").astype(np.int64))
    if axis.clock.is_plain:
        register = replace(register, utc_offset_seconds=None)
    stamps = resolve_stamps(register, axis.clock.zone)
    instants = axis.clock.passes(stamps.instants)[0] if stamps.clock.is_plain else stamps.instants
    edges, on_edge = axis.locate(instants)
    usable = on_edge & stamps.usable & ~np.isnan(register.values)
    edges, dial = np.unique(np.stack([edges[usable], register.values[usable]]), axis=1)
    alone = (np.diff(edges, prepend=-1) > 0) & (np.diff(edges, append=np.inf) > 0)
    return edges[alone].astype(np.int64), dial[alone]


def _resolution(used: FloatArray, magnitude: float) -> float:
    """A dial read to whole units can differ from the intervals by one."""
    used = without_float_noise(used[~np.isnan(used)], magnitude)
    return next((10.0**-places for places in range(6) if (used.round(places) == used).all()), 1e-6)
