"""Turn one meter's records into channels, with their stamps still as the file has them."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import BoolArray, FloatArray, IntArray, TimeArray
from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind, Readings
from gridseer.tables.meters.decode.channels import group_series, with_zeros_in_turns
from gridseer.tables.meters.decode.periods import stated_periods
from gridseer.tables.meters.records import ABSENT, ALL_CHANNELS, Codebook, Records
from gridseer.timeline.clock import Clock
from gridseer.timeline.starts import numbered_starts, padding, with_late_midnights
from gridseer.timeline.units import DAY_SECONDS, MINUTE_SECONDS


@dataclass(frozen=True)
class Transcriber:
    book: Codebook
    day_numbers: IntArray  # for each of the book's days
    update_days: TimeArray
    are_dials: BoolArray  # for each of the book's channels: whether it is a dial beside interval readings
    kind: Kind | None
    timezone: str | None
    asked_step_seconds: int | None

    @property
    def are_summed(self) -> bool:
        """Whether channels may be parts of one another. A standard says what each is."""
        return self.kind != "register" and not self.book.is_standard

    def channels(self, records: Records, meter: str) -> tuple[list[Readings], list[Readings]]:
        """The channels of the kind asked for, and the dials beside them."""
        is_dial = self.are_dials[records["channel"]]
        if not is_dial.any():
            return self._channels(records, meter, self.are_summed), []
        return self._channels(records[~is_dial], meter, self.are_summed), self._channels(records[is_dial], meter, False)

    def values(self, records: Records) -> FloatArray:
        return np.ascontiguousarray(records["with_point" if self.book.decimal == "." else "with_comma"])

    def _channels(self, records: Records, meter: str, are_summed: bool) -> list[Readings]:
        if not len(records):
            return []
        seconds, values = self.day_numbers[records["day"]] * DAY_SECONDS + records["clock"], self.values(records)
        series, findings = group_series(records["channel"], self.book.channels.keys, seconds, values, are_summed)
        channels = []
        for key, at in series.items():
            own, notes = with_zeros_in_turns(key, series, records, seconds, values) if are_summed else (records[at], [])
            codes = int(records["meter"][0]), int(records["channel"][at[0]])
            channels.append(self._readings(own, meter, *key, codes, notes))
        channels[0].findings.extend(findings)
        return channels

    def _readings(
        self, records: Records, meter: str, channel: str, unit: str, codes: tuple[int, int], findings: list[Finding]
    ) -> Readings:
        book, has_offset = self.book, records["offset_minutes"] != ABSENT
        if has_offset.any() and not has_offset.all():
            raise InvalidInput(
                f"Some times of meter {shown(meter)} have a UTC offset and some have none. Write them all in one way.",
                "mixed_offsets",
            )
        clock = Clock(None if has_offset[0] else self.timezone)
        days, clocks = self.day_numbers[records["day"]], records["clock"].astype(np.int64)
        spans: IntArray | None = None
        if book.is_standard:
            seconds = days * DAY_SECONDS + clocks
            spans = records["span"].astype(np.int64) if records["span"].any() else None
        elif step := book.numbered_step_seconds:
            kept = ~padding(days, clocks, self.values(records), step, self.timezone)
            records, seconds = records[kept], numbered_starts(days[kept], clocks[kept], step, clock.zone)
        else:
            seconds, spans = stated_periods(records, with_late_midnights(days, clocks), self.day_numbers, clock)
        offsets = records["offset_minutes"].astype(np.int64) * MINUTE_SECONDS if has_offset[0] else None
        return Readings(
            meter,
            seconds.astype("datetime64[s]"),
            self.values(records),
            offsets,
            records["quality"].copy() if records["quality"].any() else None,
            self.asked_step_seconds,
            channel,
            unit,
            findings + book.channel_findings.get(codes, []),
            span_seconds=spans,
            updated=self._updated(records, offsets, clock) if len(self.update_days) else None,
            final=records["final"].copy() if records["final"].any() else None,
            power_cut=records["power_cut"].copy() if records["power_cut"].any() else None,
            multiplier=book.multipliers.get(codes) or book.multipliers.get((codes[0], ALL_CHANNELS)),
            group=book.groups.get(codes[0], ""),
        )

    def _updated(self, records: Records, offsets: IntArray | None, clock: Clock) -> TimeArray | None:
        """An update time with no UTC offset of its own is on the meter's clock."""
        known = records["updated_day"] >= 0
        updated = self.update_days[np.where(known, records["updated_day"], 0)] + records["updated_clock"]
        known &= ~np.isnat(updated)
        if not known.any():
            return None
        if not self.book.updates_are_utc:
            updated -= clock.offsets(np.where(known, updated.astype(np.int64), 0)) if offsets is None else offsets
        return np.where(known, updated, np.datetime64("NaT"))
