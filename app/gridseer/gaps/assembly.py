"""Turn a repair into the caller's answer: the period asked for, each step's status, and the findings."""

import numpy as np

from gridseer.findings import Finding
from gridseer.gaps.grid import MeterGrid
from gridseer.gaps.notes import flag_findings
from gridseer.gaps.options import FillOptions
from gridseer.gaps.repair.base import Repair
from gridseer.gaps.result import CodeArray, FilledSeries, Flag, Method, Status
from gridseer.readings import Quality
from gridseer.timeline.clock_changes import could_be_skipped
from gridseer.timeline.runs import Runs
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

SHORT_HISTORY_DAYS, SHORT_HISTORY_STEPS = 14, 12
# These mark a reading that is trusted all the same.
EVENTS = [Flag.NONE, Flag.REGISTER_ROLLOVER, Flag.METER_EXCHANGE, Flag.REGISTER_JUMP, Flag.REGISTER_SURGE]


def assemble(grid: MeterGrid, repair: Repair, options: FillOptions, findings: list[Finding]) -> FilledSeries:
    axis, is_filled = grid.axis, ~np.isnan(repair.fills)
    shown = axis.within(options.period, closed=options.kind == "register")
    status = np.select(
        [is_filled, np.isnan(grid.values), ~np.isin(repair.flags, EVENTS), grid.quality == Quality.ESTIMATED],
        [Status.ESTIMATED, Status.MISSING, Status.SUSPECT, Status.SOURCE_ESTIMATED],
        Status.MEASURED,
    )
    findings = [*findings, *_history_findings(grid, repair, options)]
    cautions = _cautions(grid, repair, options)
    for flags in (repair.flags, cautions):
        findings = findings + flag_findings(flags, grid.values, axis, shown)
    instants = axis.instants[shown]
    offsets, (lower, upper) = axis.clock.offsets(instants), np.where(is_filled, repair.bounds, np.nan)[:, shown]
    consumption = None if repair.consumption is None else repair.consumption[shown].copy()
    if consumption is not None:
        consumption[:1] = np.nan  # that energy was used before the period began
    return FilledSeries(
        meter_id=grid.meter_id,
        channel=grid.channel,
        unit=grid.unit,
        step=axis.step.iso,
        timestamps=(instants + offsets).astype("datetime64[s]"),
        utc_offset_seconds=None if axis.clock.is_plain else offsets,
        values=np.where(is_filled, repair.fills, grid.values)[shown],
        lower=lower,
        upper=upper,
        original=grid.values[shown],
        status=status[shown].astype(np.uint8),
        method=np.where(is_filled, repair.methods, Method.NONE)[shown].astype(np.uint8),
        finding=np.where(repair.flags == Flag.NONE, cautions, repair.flags)[shown],
        provisional=repair.provisional[shown],
        consumption=consumption,
        findings=[*grid.findings, *repair.findings, *findings],
        blends=repair.blends,
        searches=[{**search, "index": search["index"] - shown.start} for search in repair.searches],
    )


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
    is_short = span.size and (span[-1] - span[0] + 1 < 0.9 * enough or len(span) < enough / 2)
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
        flags[hours.where(could_be_skipped(axis.instants[hours.starts])).members] = Flag.POSSIBLE_CLOCK_CHANGE
    flags[is_filled & ~np.logical_or.accumulate(~np.isnan(grid.values))] = Flag.BEFORE_FIRST_READING
    flags[repair.provisional] = Flag.PROVISIONAL
    return flags
