"""Readings that a file gives more than once for the same time."""

from dataclasses import replace

import numpy as np

from gridseer.arrays import BoolArray, IntArray
from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Readings
from gridseer.timeline.clock import Clock
from gridseer.timeline.units import DAY_SECONDS

# More clashes than both of these are two series, and no stray duplicates.
MOST_CLASHES, MOST_CLASHING_SHARE = 12, 0.25
MOST_LENGTHS = 8


def latest_only(readings: Readings, clock: Clock) -> Readings:
    """Leave out each reading whose time a later update covers."""
    if readings.updated is None:
        return readings
    moments, updated = readings.moments(), readings.updated.astype(np.int64)
    spans = np.zeros_like(moments) if readings.span_seconds is None else readings.span_seconds
    has_value, is_old = ~np.isnan(readings.values), np.zeros(len(moments), bool)
    for span in np.unique(spans[has_value])[:MOST_LENGTHS].tolist():
        at = np.flatnonzero(has_value & (spans == span))
        covered = _has_later(moments, updated, moments[at], updated[at], max(span, 1))
        # A day's total is no new version of its quarter-hours, nor they of it.
        is_old |= covered & ((spans == span) | (np.maximum(spans, span) < DAY_SECONDS))
    if readings.utc_offset_seconds is None and is_old.any():
        is_old[is_old] = clock.moves(moments[is_old]) <= 0  # the other pass of a repeated hour is no new version either
    if not is_old.any():
        return readings
    message = f"{is_old.sum():,} readings were sent again with a later update time, which counts."
    finding = Finding(code="readings_superseded", message=message, at=str(readings.timestamps[is_old].min()))
    return replace(readings.take(~is_old), findings=[*readings.findings, finding])


def refuse_mixed_series(readings: Readings, has_columns: bool) -> None:
    known = ~np.isnan(readings.values)
    moments, values = readings.moments()[known], readings.values[known]
    spans = np.zeros_like(moments) if readings.span_seconds is None else readings.span_seconds[known]
    order = np.lexsort((moments, spans))
    clashes = (np.diff(moments[order]) == 0) & (np.diff(spans[order]) == 0) & (np.diff(values[order]) != 0)
    if clashes.sum() > max(MOST_CLASHES, MOST_CLASHING_SHARE * known.sum()):
        fault = f"Meter {shown(readings.meter_id)} has different readings for the same time, again and again"
        if not has_columns:
            raise InvalidInput(f"{fault}, and no update time says which count. Export it again.", "mixed_series")
        raise InvalidInput(
            f"{fault}. Name the column that tells them apart in `meter_column`, `channel_column` or `time_column`.",
            "mixed_series",
            fields=["meter_column", "channel_column", "time_column"],
        )


def _has_later(
    moments: IntArray, updated: IntArray, starts: IntArray, starts_updated: IntArray, span: int
) -> BoolArray:
    order = np.lexsort((starts_updated, starts))
    latest = order[np.searchsorted(starts[order], moments, "right") - 1]
    return (starts[latest] <= moments) & (moments < starts[latest] + span) & (starts_updated[latest] > updated)
