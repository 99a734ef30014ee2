"""Make the fills of an interval series add up to what its register recorded."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.findings import Finding
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.methods.estimate import scale_to_totals
from gridseer.gaps.notes import MAX_FINDINGS_PER_CODE, flag_findings
from gridseer.gaps.repair.base import without_float_noise
from gridseer.gaps.screen.register_faults import audit_register, runs_both_ways
from gridseer.gaps.screen.suspects import ABSURD
from gridseer.readings import Readings
from gridseer.timeline.axis import Axis, check_years
from gridseer.timeline.clock import resolve_stamps
from gridseer.timeline.runs import Runs

MISMATCH_SHARE = 0.02
MOST_STRETCH = 5  # fills that must grow more than this to meet the dial hint at a multiplier or another unit


@dataclass(frozen=True)
class DialTotals:
    span: IntArray  # for each step, the number of the pair of trusted readings around it, or −1
    used: FloatArray  # for each pair
    magnitude: float = 0.0
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of(cls, register: Readings | None, axis: Axis) -> Self:
        none = cls(np.full(len(axis), -1), np.empty(0))
        if register is None or not len(register.values):
            return none
        edges, dial = _on_edges(register, axis)
        findings = []
        if runs_both_ways(dial):
            edges, dial = edges[:0], dial[:0]
        if left_out := len(register.values) - len(dial):
            message = (
                f"{left_out} of the {len(register.values)} register readings were not used. They must rise, agree "
                "where repeated, and be taken where one of the series' steps starts or ends."
            )
            findings.append(Finding(code="register_readings_unused", message=message))
        audit = audit_register(edges, dial, axis.step.seconds)
        flags, readings = np.zeros(len(axis) + 1, np.uint8), np.full(len(axis) + 1, np.nan)
        flags[edges], readings[edges] = audit.flags, dial
        findings += flag_findings(flags, readings, axis, slice(0, len(flags)))
        pair = np.searchsorted(edges[audit.trusted], np.arange(len(axis)), "right") - 1
        pair[np.isnan(np.append(audit.used, np.nan)[pair])] = -1
        return cls(pair, audit.used, float(np.abs(dial[audit.trusted]).max(initial=0)), findings)

    @property
    def covered(self) -> BoolArray:
        return self.span >= 0

    def reconcile(
        self,
        fills: FloatArray,
        bounds: FloatArray,
        sharing: BoolArray,
        grid: MeterGrid,
        exports: bool,
        decimals: int | None,
    ) -> list[Finding]:
        """Scale the sharing steps' fills and bounds in place, and report where intervals and dial disagree."""
        if not self.covered.any():
            return list(self.findings)
        kept = self.covered & ~sharing & (np.abs(grid.values) < ABSURD)
        measured = np.bincount(self.span[kept], grid.values[kept], len(self.used)).astype(float)
        left = without_float_noise(self.used - measured, self.magnitude)
        at = np.flatnonzero(sharing)
        expected = np.bincount(self.span[at], fills[at], len(self.used))
        if at.size:
            fills[at], bounds[:, at] = _share(left, self.span[at], fills[at], bounds[:, at], exports, decimals)
        tolerance = MISMATCH_SHARE * np.abs(self.used) + _resolution(self.used, self.magnitude)
        has_fills = np.isin(np.arange(len(left)), self.span[at])
        too_much = left > MOST_STRETCH * np.abs(expected) + 5 * tolerance
        wrong = np.where(has_fills, ((left < 0) & (not exports)) | too_much, np.abs(left) > tolerance)
        reported = np.flatnonzero(wrong)[:MAX_FINDINGS_PER_CODE].tolist()
        return [*self.findings, *(self._mismatch(pair, measured, grid) for pair in reported)]

    def _mismatch(self, pair: int, measured: FloatArray, grid: MeterGrid) -> Finding:
        steps = np.flatnonzero(self.span == pair)
        message = (
            f"The register advanced by {self.used[pair]:.10g} up to {grid.axis.iso(steps[-1] + 1)}, and the measured "
            f"intervals add up to {measured[pair]:.10g}. Any fills there bring the total as near to the register's "
            "as they can. Check that both are in the same unit and from the same meter."
        )
        return Finding(code="register_mismatch", message=message, at=grid.axis.iso(steps[0]))


def _share(
    left: FloatArray, spans: IntArray, fills: FloatArray, bounds: FloatArray, exports: bool, decimals: int | None
) -> tuple[FloatArray, FloatArray]:
    """Share what is left of each span's total among its fills."""
    runs = Runs(*np.unique(spans, return_index=True, return_counts=True)[1:])
    lowest = -np.inf if exports else 0
    totals = left[spans].clip(lowest)
    scaled = scale_to_totals(fills, runs, totals).clip(lowest)
    # A step can be no more wrong than the others of its span can make up for, and alone it is exact.
    errors = (bounds - fills).clip(-ABSURD, ABSURD) * np.sqrt(1 - 1 / np.repeat(runs.lengths, runs.lengths))
    bounds = scaled + errors if exports else np.minimum(scaled + errors, totals)
    return scaled if decimals is None else _round_keeping_totals(scaled, runs, totals, decimals), bounds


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


def _round_keeping_totals(fills: FloatArray, runs: Runs, totals: FloatArray, decimals: int) -> FloatArray:
    """Round running sums, so that rounding errors don't add up. A total with finer digits keeps them."""
    scale, firsts = 10.0**decimals, runs.firsts
    whole = np.floor(np.round(totals * scale, 4))
    running = np.round(runs.running_sums(fills) * scale)
    running = np.where(runs.sums((fills < 0).astype(float)) > 0, running, np.minimum(running, whole))
    running[firsts + runs.lengths - 1] = whole[firsts]
    units = np.diff(running, prepend=0)
    units[firsts] = running[firsts]
    largest = np.lexsort((-np.abs(fills), np.repeat(firsts, runs.lengths)))[firsts]
    units[largest] += np.round(totals * scale - whole, 9)[firsts]
    return units / scale
