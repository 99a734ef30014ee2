"""Turn one meter's records into readings, once the whole file has been seen."""

from dataclasses import dataclass

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.readings import Kind, Quality, Readings
from gridseer.tables.meters.decode.channels import group_series, zero_while_others_count
from gridseer.tables.meters.records import NO_END, NO_OFFSET, Codebook, Records
from gridseer.timeline.clock_changes import refuse_repeated_hour
from gridseer.timeline.starts import keep_to_a_step, numbered_starts, padding, starts_from_ends, with_late_midnights
from gridseer.timeline.steps import infer_step_seconds
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS

_LONGEST_BILL_DAYS = 200


@dataclass(frozen=True)
class Decoder:
    book: Codebook
    day_numbers: IntArray  # for each of the book's days
    stamps_end: bool
    file_step_seconds: int
    kind: Kind | None
    timezone: str | None

    def readings(self, records: Records) -> list[Readings]:
        meter = self.book.meters.keys[records["meter"][0]]
        seconds = self._seconds(records)
        summed = self.kind != "register" and not self.book.is_standard
        series, findings = group_series(
            records["channel"], self.book.channels.keys, seconds, self._values(records), summed
        )
        channels = [
            self._series(meter, name, unit, records.take(at), len(series) > 1) for (name, unit), at in series.items()
        ]
        channels = [channel for channel in channels if not np.isnan(channel.values).all()] or channels[:1]
        channels[0].findings.extend(findings)
        return zero_while_others_count(channels) if summed else channels

    def _values(self, records: Records) -> FloatArray:
        return np.ascontiguousarray(records["with_point" if self.book.decimal == "." else "with_comma"])

    def _series(self, meter: str, channel: str, unit: str, records: Records, has_siblings: bool) -> Readings:
        findings: list[Finding] = []
        if step := self.book.numbered_step_seconds:
            days, ends = self.day_numbers[records["day"]], records["clock"].astype(np.int64)
            records = records[~padding(days, ends, self._values(records), step, self.timezone)]
        if has_siblings and self._has_longer_step(records):
            records = records[~np.isnan(self._values(records))]
            message = "This channel has a longer step than the rows of the file, so its blanks between are no gaps."
            findings.append(Finding(code="longer_step", message=message))
        elif ((records["end_day"] != NO_END) | (records["end_clock"] != NO_END)).all():
            records = self._without_long_periods(records, findings)
        values, stated = self._values(records), records["offset_minutes"] != NO_OFFSET
        if stated.any() and not stated.all():
            raise InvalidInput(
                f"Some times of meter {shown(meter)} have a UTC offset and some have none. Write them all in one way.",
                "mixed_offsets",
            )
        offsets = records["offset_minutes"].astype(np.int64) * 60 if stated.any() else None
        seconds = self._starts(records, offsets)
        moments = seconds if offsets is None else seconds - offsets
        if not (np.diff(moments) > 0).all() and self.kind:
            _refuse_mixed_series(meter, moments, values)
            if offsets is None and not self.timezone and self.kind != "register":
                refuse_repeated_hour(seconds, np.nan_to_num(values) != 0)
        quality = np.ascontiguousarray(records["quality"]) if records["quality"].any() else None
        key = int(records["meter"][0]), int(records["channel"][0])
        findings += self.book.channel_findings.get(key, [])
        updated = np.where(records["updated"], records["updated"].astype("datetime64[s]"), np.datetime64("NaT"))
        return Readings(
            meter,
            seconds.astype("datetime64[s]"),
            values,
            offsets,
            quality,
            channel=channel,
            unit=unit,
            findings=findings,
            span_seconds=records["span_seconds"].astype(np.int64) if records["span_seconds"].any() else None,
            updated=updated if records["updated"].any() else None,
            final=records["final"].copy() if records["final"].any() else None,
            power_cut=records["power_cut"].copy() if records["power_cut"].any() else None,
            multiplier=self.book.multipliers.get(key),
        )

    def _has_longer_step(self, records: Records) -> bool:
        """As an hourly sum has in a table of quarter-hours."""
        seconds, known = self._seconds(records), ~np.isnan(self._values(records))
        if not 4 <= known.sum() <= len(known) / 2 + 1:
            return False
        step = infer_step_seconds(seconds[known])
        return infer_step_seconds(seconds) < step <= DAY_SECONDS and not np.ptp(seconds[known] % step)

    def _seconds(self, records: Records) -> IntArray:
        return np.asarray(self.day_numbers[records["day"]] * DAY_SECONDS + records["clock"])

    def _starts(self, records: Records, offsets: IntArray | None) -> IntArray:
        days, clocks = self.day_numbers[records["day"]], records["clock"].astype(np.int64)
        zone = self.timezone if offsets is None else None
        if step := self.book.numbered_step_seconds:
            return numbered_starts(days, clocks, step, zone)
        seconds = with_late_midnights(days, clocks)
        if self.kind == "register" or not self.stamps_end:  # a dial is read at an instant
            return seconds
        return starts_from_ends(seconds, infer_step_seconds(seconds) or self.file_step_seconds, zone)

    def _without_long_periods(self, records: Records, findings: list[Finding]) -> Records:
        """Drop a row that spans all the others, and spread one that spans a few, lest its steps be filled again."""
        starts = self._seconds(records)
        end_days = np.where(records["end_day"] == NO_END, records["day"], records["end_day"])
        lengths = self.day_numbers[end_days] * DAY_SECONDS + np.maximum(records["end_clock"], 0) - starts
        lengths[(records["end_day"] == NO_END) & (lengths <= 0)] += DAY_SECONDS
        step = infer_step_seconds(starts)
        if not step:
            return records
        total = (starts == starts.min()) & (starts + lengths >= starts.max()) & (lengths > 2 * step)
        if total.any() and not total.all():
            findings.append(
                Finding(code="rows_skipped", message="A row that spans the whole series was left out as a total.")
            )
            records, starts, lengths = records[~total], starts[~total], lengths[~total]
        if self.kind == "interval" and step > DAY_SECONDS:
            return _even_periods(records, starts, lengths, findings)
        steps = np.rint(lengths / step).astype(np.int64)
        ordered = np.sort(starts)
        alone = np.searchsorted(ordered, starts + lengths - step // 2) - np.searchsorted(ordered, starts) == 1
        # An hour too many is what a clock change looks like.
        long = (steps > 1) & alone & (lengths != step + HOUR_SECONDS) & (steps <= len(records))
        if self.kind != "interval" or not long.any() or long.mean() > 0.1:
            return records
        message = f"{long.sum():,} readings that each span several steps were spread evenly over them, as estimates."
        findings.append(Finding(code="long_periods_spread", message=message))
        return _spread(records, np.where(long, steps, 1), step)


def _even_periods(records: Records, starts: IntArray, lengths: IntArray, findings: list[Finding]) -> Records:
    """Spread billing periods that keep to no step over their days. On a grid, some would be lost or filled again."""
    ends = starts + lengths
    names_last_day = np.isin(ends + DAY_SECONDS, starts).sum() > np.isin(ends, starts).sum()
    days = np.rint(lengths / DAY_SECONDS).astype(np.int64) + names_last_day
    are_bills = days.min() > 0 and days.max() <= _LONGEST_BILL_DAYS
    overlap_throughout = days.sum() * DAY_SECONDS > 2 * (ends.max() - starts.min())
    if not are_bills or overlap_throughout or keep_to_a_step(starts, days * DAY_SECONDS):
        return records
    message = "The periods keep to no regular step, so each reading was spread evenly over its days, as estimates."
    findings.append(Finding(code="long_periods_spread", message=message))
    return _spread(records, days, DAY_SECONDS)


def _spread(records: Records, counts: IntArray, step: int) -> Records:
    spread, shares = np.repeat(records, counts), np.repeat(counts, counts)
    spread["clock"] += (np.arange(len(spread)) - np.repeat(np.cumsum(counts) - counts, counts)) * step
    spread["with_point"] /= shares
    spread["with_comma"] /= shares
    spread["quality"][shares > 1] = Quality.ESTIMATED
    return spread


def _refuse_mixed_series(meter: str, moments: IntArray, values: FloatArray) -> None:
    known = ~np.isnan(values)
    order = np.argsort(moments[known], kind="stable")
    clashes = (np.diff(moments[known][order]) == 0) & (np.diff(values[known][order]) != 0)
    if clashes.sum() > max(12, known.sum() / 4):
        raise InvalidInput(
            f"Meter {shown(meter)} has different readings for the same time, again and again. Name the column that "
            "tells them apart in `meter_column`, `channel_column` or `time_column`.",
            "mixed_series",
            fields=["meter_column", "channel_column", "time_column"],
        )
