"""Turn a repair into the caller's answer: the period asked for, each step's status, and the findings."""

import numpy as np

from gridseer.arrays import FloatArray
from gridseer.error_codes import ABSURD
from gridseer.findings import Finding
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.ledger import AMOUNTS, Ledger
from gridseer.gaps.notes import flag_findings
from gridseer.gaps.options import FillOptions
from gridseer.gaps.repair.base import Repair
from gridseer.gaps.result import CodeArray, FilledSeries, Flag, Method, Status, flag_set
from gridseer.gaps.totals import total_of
from gridseer.readings import Quality
from gridseer.timeline.clock_changes import could_be_skipped
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

SHORT_HISTORY_DAYS, SHORT_HISTORY_STEPS = 14, 12
NEARLY_ENOUGH = 0.9
# These mark a reading that is trusted all the same.
EVENTS = flag_set(Flag.NONE, Flag.REGISTER_ROLLOVER, Flag.METER_EXCHANGE, Flag.REGISTER_JUMP, Flag.REGISTER_SURGE)
# These hold a bill whatever became of the reading.
ALWAYS_HOLDS = flag_set(Flag.SCALE_CHANGE, Flag.SIGN_CHANGE, Flag.REGISTER_SURGE)


def assemble(grid: MeterGrid, repair: Repair, options: FillOptions, findings: list[Finding]) -> FilledSeries:
    axis, is_filled = grid.axis, ~np.isnan(repair.fills)
    shown = axis.within(options.period, closed=options.kind == "register")
    status = np.where(grid.quality == Quality.ESTIMATED, Status.SOURCE_ESTIMATED, Status.MEASURED).astype(np.uint8)
    if grid.spread is not None:
        status[grid.spread] = Status.SOURCE_ESTIMATED
    status[~EVENTS[repair.flags]] = Status.SUSPECT
    status[np.isnan(grid.values)] = Status.MISSING
    status[is_filled] = Status.ESTIMATED
    findings = [*findings, *_history_findings(grid, repair, options)]
    cautions = _cautions(grid, repair, options)
    findings += flag_findings(repair.flags, grid.values, axis, shown, repair.screening)
    findings += flag_findings(cautions, grid.values, axis, shown)
    values = np.where(is_filled, repair.fills, repair.values)
    ledger = _ledger(grid, repair, values, status, options, shown)
    total = total_of(ledger, options)
    if "step_spans_bands" in total["holds"]:
        message = (
            f"Steps of {axis.step.iso} reach across the tariff's bands, so their energy was shared by time, and the "
            "bill is held. Send shorter steps, or bands that start and end with them."
        )
        findings.append(Finding(code="step_spans_bands", message=message, fields=["tariff"]))
    lower, upper = np.where(is_filled, repair.bounds, np.nan)[:, shown]
    consumption = None if repair.consumption is None else repair.consumption[shown].copy()
    if consumption is not None:
        consumption[:1] = np.nan  # that energy was used before the period began
    return FilledSeries(
        meter_id=grid.meter_id,
        channel=grid.channel,
        unit=grid.unit,
        step=axis.step.iso,
        timestamps=axis.wall[shown].astype("datetime64[s]"),
        utc_offset_seconds=None if axis.clock.is_plain else axis.offsets[shown],
        values=values[shown],
        lower=lower,
        upper=upper,
        original=grid.values[shown],
        status=status[shown],
        method=np.where(is_filled, repair.methods, Method.NONE)[shown].astype(np.uint8),
        finding=np.where(repair.flags == Flag.NONE, cautions, repair.flags)[shown],
        provisional=repair.provisional[shown],
        consumption=consumption,
        findings=[*grid.findings, *repair.findings, *findings],
        ledger=ledger,
        total=total,
        blends=repair.blends,
        searches=[{**search, "index": search["index"] - shown.start} for search in repair.searches],
    )


def _ledger(
    grid: MeterGrid,
    repair: Repair,
    values: FloatArray,
    status: CodeArray,
    options: FillOptions,
    shown: slice,
) -> Ledger:
    axis = grid.axis
    wall, hours = axis.wall, axis.seconds / HOUR_SECONDS
    if repair.consumption is None:
        is_estimate = (status == Status.ESTIMATED) | (status == Status.SOURCE_ESTIMATED)
        energy = values.clip(-ABSURD, ABSURD) * hours if options.kind == "power" else values
    else:
        before = axis.edges[:1] - axis.step.seconds
        wall, hours = np.r_[before + axis.clock.offsets(before), wall[:-1]], np.roll(hours, 1)
        # A dial worked out between two close readings is as good as read.
        is_estimate = (status == Status.ESTIMATED) | (grid.quality == Quality.ESTIMATED)
        energy, is_estimate = repair.consumption.copy(), is_estimate | np.r_[False, is_estimate[:-1]]
        is_estimate |= repair.uncertainty["gap_share"] > 0
    is_empty = np.isnan(energy)
    held = np.flatnonzero(is_empty | (status == Status.SUSPECT) | ALWAYS_HOLDS[repair.flags])
    reasons = repair.flags[held]
    if repair.consumption is not None:  # a step is empty if the reading at its start is
        reasons = np.where(reasons == Flag.NONE, repair.flags[held - 1], reasons)
    holds = repair.holds.copy()
    holds[held] |= np.uint64(1) << np.where(reasons == Flag.NONE, Flag.NO_READINGS, reasons).astype(np.uint64)
    if repair.consumption is not None:  # the energy up to the first reading was used before the period began
        for column in (hours, energy, is_estimate, holds):
            column[shown][:1] = 0

    uncertainty, starts = repair.uncertainty[shown], wall[shown].astype("datetime64[s]")
    # Gaps are numbered by their time, so that ledgers of different fills can be joined.
    uncertainty["gap"] = axis.edges[uncertainty["gap"]] * (uncertainty["gap_share"] > 0)
    if options.kind == "power":
        for name in AMOUNTS:
            uncertainty[name] *= hours[shown]
    return Ledger.of(starts, hours[shown], energy[shown], is_estimate[shown], holds[shown], uncertainty)


def _history_findings(grid: MeterGrid, repair: Repair, options: FillOptions) -> list[Finding]:
    shown, step = grid.axis.within(options.period, closed=False), grid.axis.step
    if np.isnan(grid.values[shown]).all():
        scope = " in `period`" if options.period else ""
        silence = [
            Finding(code="no_readings", message=f"Meter {grid.meter_id!r} sent no readings{scope}.", fields=["period"])
        ]
    else:
        silence = []
    span = np.flatnonzero(repair.trusted)
    enough = max(SHORT_HISTORY_STEPS, SHORT_HISTORY_DAYS * DAY_SECONDS // step.seconds)
    is_short = span.size and (span[-1] - span[0] + 1 < NEARLY_ENOUGH * enough or len(span) < enough / 2)
    if not is_short or (np.isnan(repair.fills).all() and not options.period):
        return silence
    message = (
        f"There are only {len(span):,} trusted readings to learn from, so fills and bounds are rough. "
        f"Send at least {enough:,} steps of history, and better twice that."
    )
    return [*silence, Finding(code="short_history", message=message)]


def _cautions(grid: MeterGrid, repair: Repair, options: FillOptions) -> CodeArray:
    """Flag values that rest on an assumption which the caller may know to be false."""
    axis, is_filled, flags = grid.axis, ~np.isnan(repair.fills), np.zeros(len(grid.values), np.uint8)
    if axis.clock.is_plain and options.kind != "register":
        gaps = Runs.of(is_filled)
        hours = gaps.where(gaps.lengths * axis.step.seconds == HOUR_SECONDS)
        if hours.starts.size:
            flags[hours.where(could_be_skipped(axis.instants[hours.starts])).members] = Flag.POSSIBLE_CLOCK_CHANGE
    flags[is_filled & ~np.logical_or.accumulate(~np.isnan(grid.values))] = Flag.BEFORE_FIRST_READING
    flags[repair.provisional] = Flag.PROVISIONAL
    return flags
