"""Turn one meter's records into readings: each at its start, once, and checked against any dial beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gridseer.columns.cells import shown
from gridseer.findings import Finding
from gridseer.readings import Readings
from gridseer.tables.meters.decode import dials, periods
from gridseer.tables.meters.decode.channels import with_totals_joined
from gridseer.tables.meters.decode.revisions import latest_only, refuse_mixed_series
from gridseer.tables.meters.decode.written import Transcriber
from gridseer.tables.meters.records import Records
from gridseer.timeline.clock import Clock
from gridseer.timeline.clock_changes import refuse_repeated_hour
from gridseer.timeline.starts import are_bill_dates

MULTIPLIER_TOLERANCE = 0.01


@dataclass(frozen=True)
class Decoder:
    written: Transcriber
    file_step_seconds: int
    stamps_end: bool | None = None  # None where nothing says

    def meters(self, records: Records) -> Iterator[list[Readings]]:
        """One meter's channels; or those of several, if names that differ only in case or width prove to be so."""
        spellings = self.written.book.meters.spellings[int(records["meter"][0])]
        if len(spellings) == 1:
            yield self._channels(records, spellings[0], [])
        elif self._spellings_clash(records):
            for number in np.unique(records["spelling"]).tolist():
                yield self._channels(records[records["spelling"] == number], spellings[number], [])
        else:
            message = f"{', '.join(map(shown, spellings))} differ only in case or width, and were taken as one meter."
            yield self._channels(records, spellings[0], [Finding(code="meter_ids_joined", message=message)])

    def _spellings_clash(self, records: Records) -> bool:
        """Whether most readings of some spelling differ from another's for the same time."""
        keys = ["channel", "day", "clock"]
        rows = pd.DataFrame(
            {name: records[name] for name in [*keys, "spelling"]} | {"value": self.written.values(records)}
        )
        channels = self.written.book.channels.keys
        rows["channel"] = rows["channel"].map({code: channels[code].name for code in rows["channel"].unique()})
        rivals = rows.groupby(keys)[["spelling", "value"]].transform("nunique")
        share_clashing = (rivals > 1).all(axis=1)[rows["value"] != 0].groupby(rows["spelling"]).mean()
        return bool((2 * share_clashing > 1).any())

    def _channels(self, records: Records, meter: str, findings: list[Finding]) -> list[Readings]:
        usages, beside = self.written.channels(records, meter)
        if not usages:
            return []
        decoded = [self._decoded(usage, usages, beside) for usage in usages]
        channels = [channel for channel in decoded if not np.isnan(channel.values).all()] or decoded[:1]
        empty = [channel for channel in decoded if channel is not channels[0] and np.isnan(channel.values).all()]
        channels[0].findings.extend([*findings, *(finding for channel in empty for finding in channel.findings)])
        return with_totals_joined(channels) if self.written.are_summed else channels

    def _decoded(self, readings: Readings, usages: list[Readings], beside: list[Readings]) -> Readings:
        book, kind = self.written.book, self.written.kind
        clock = Clock(self.written.timezone if readings.utc_offset_seconds is None else None)
        if kind == "register":  # a dial is read at an instant
            return self._once(replace(readings, span_seconds=None), clock)
        stamps_end = self.stamps_end
        if stamps_end is None:
            stamps_end = kind == "interval" and are_bill_dates(
                readings.timestamps.astype(np.int64), book.dates_are_bills
            )
        if beside and (match := dials.best_match(readings, beside) or dials.sole_dial(readings, usages, beside)):
            match = replace(match, closes=None) if book.is_standard else match  # its reads have their own times
            is_applied = abs(match.scale / (readings.multiplier or np.inf) - 1) <= MULTIPLIER_TOLERANCE
            readings = replace(
                dials.with_blanks_from_dial(readings, match),
                register=dials.as_register(readings, match, stamps_end),
                multiplier=None if is_applied else readings.multiplier,
            )
        if not book.is_standard:
            readings = periods.without_grand_total(periods.without_blanks_between(readings, len(usages) > 1))
        if stamps_end and not book.numbered_step_seconds:
            readings = periods.from_ends(readings, kind != "power", self.file_step_seconds, clock)
        return self._once(readings, clock)

    def _once(self, readings: Readings, clock: Clock) -> Readings:
        """Settle the times that come more than once, or refuse them."""
        moments, kind = readings.moments(), self.written.kind
        if readings.updated is None and (moments[1:] > moments[:-1]).all():
            return readings
        latest = latest_only(readings, clock)
        if kind:
            refuse_mixed_series(latest, has_columns=not self.written.book.is_standard)
        if kind in ("interval", "power") and readings.utc_offset_seconds is None and not clock.zone:
            refuse_repeated_hour(moments, np.nan_to_num(readings.values) != 0)
        is_any_order = self.written.book.is_standard and latest.utc_offset_seconds is not None
        return latest.take(np.argsort(latest.moments(), kind="stable")) if is_any_order else latest
