"""Green Button XML (NAESB REQ.21, ESPI), North America's format for customers' usage.

An IntervalBlock belongs to a MeterReading, which belongs to a UsagePoint and refers to a ReadingType for its unit.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import shown
from gridseer.findings import Finding
from gridseer.readings import Kind, Quality
from gridseer.tables.meters.formats.espi_feed import READING_FIELDS, Resource, resources_of
from gridseer.tables.meters.formats.espi_links import BlockOwner, blocks_by_owner
from gridseer.tables.meters.formats.fields import kind_in, listing, not_valid, read_as
from gridseer.tables.meters.formats.stretch import Stretch
from gridseer.timeline.axis import check_years
from gridseer.timeline.units import DAY_SECONDS, HOUR_SECONDS, day_number

_UNITS = {"72": "Wh", "38": "W", "73": "varh", "63": "var", "71": "VAh", "61": "VA", "31": "J", "132": "BTU"}
_UNITS |= {"169": "therm", "42": "m3", "167": "m3", "119": "ft3", "120": "ft3", "128": "gal", "134": "L", "": ""}
_FLOWS = {"1": "delivered", "19": "received", "4": "net", "20": "total"}
_RESTATING_FLOWS = ("net", "total")
_DIAL_BEHAVIOURS = ("1", "3", "9")  # bulk quantity, cumulative and summation
_RISING_SHARE_OF_A_DIAL = 0.95
# Valid, raw, validated, verified and of revenue quality; then edited, estimated in two ways, derived, forecast, mixed.
_MEASURED, _ESTIMATED = (0, 14, 17, 18, 19), (7, 8, 9, 11, 12, 13)
_LARGEST_POWER_OF_TEN = 12
_SMALLEST_TIME_IN_MILLISECONDS = 1e11
_LONGEST_SPAN_SECONDS = 1000 * DAY_SECONDS
_NO_RULE = 0xFFFFFFFF
_ON_THE_DAY, _ON_OR_AFTER, _FIRST, _LAST = 0, 1, 2, 7  # a rule's operator; 3 to 6 are the second to fifth weekday


def is_start(text: str) -> bool:
    return text.startswith("<") and re.search(r"naesb\.org/espi|<(?:\w+:)?IntervalBlock\b", text) is not None


def read_green_button(blocks: Iterator[str], findings: list[Finding]) -> Iterator[Stretch]:
    resources = resources_of(blocks)
    has_local_time = any(resource.type == "LocalTimeParameters" for resource in resources)
    findings.append(read_as("Green Button XML", "in the local time that it states" if has_local_time else "in UTC"))
    try:
        channels = [_channel(owner, own) for owner, own in blocks_by_owner(resources).items()]
    except (ValueError, OverflowError) as error:
        raise not_valid("Green Button", "`file`", error) from None
    present = {(one.meter, one.unit, one.channel) for one in channels}
    left_out = []
    for one in channels:
        has_both_flows = {(one.meter, one.unit, "delivered"), (one.meter, one.unit, "received")} <= present
        if one.unit not in _UNITS.values() or (one.channel in _RESTATING_FLOWS and has_both_flows):
            left_out.append(f"{one.meter} {one.channel} ({one.unit})")
        else:
            yield one
    findings += listing("channels_left_out", "Channels that are no usage, or restate others, were left out", left_out)


def _channel(owner: BlockOwner, blocks: list[Resource]) -> Stretch:
    reading_type = dict(owner.reading_type)
    step = float(reading_type.get("intervalLength", "nan"))
    starts, spans, values, codes = np.concatenate([_readings(block, step) for block in blocks]).T
    if not ((spans > 0) & (spans <= _LONGEST_SPAN_SECONDS) & (np.abs(starts) < _SMALLEST_TIME_IN_MILLISECONDS)).all():
        raise ValueError("a reading has no start or no duration")
    instants, lengths = starts.astype(np.int64), spans.astype(np.int64)
    check_years(instants)
    power = int(reading_type.get("powerOfTenMultiplier", "0"))
    if abs(power) > _LARGEST_POWER_OF_TEN:
        raise ValueError(f"{power} is no powerOfTenMultiplier")
    code = reading_type.get("uom", "")
    unit = _UNITS.get(code, f"uom {shown(code)}")
    kind: Kind = kind_in(unit)
    if kind == "interval" and _is_dial(reading_type, values[np.argsort(instants, kind="stable")]):
        kind, instants, lengths = "register", instants + lengths, np.zeros_like(lengths)
    offsets = _utc_offsets(instants, dict(owner.local_time))
    codes = np.where(np.isnan(codes), float(reading_type.get("defaultQuality", "0")), codes)
    marks = [np.isin(codes, _MEASURED), np.isin(codes, _ESTIMATED)]
    return Stretch(
        meter=owner.meter,
        channel=_FLOWS.get(flow := reading_type.get("flowDirection", ""), f"flow {flow}" if flow.strip("0") else ""),
        unit=unit,
        kind=kind,
        starts=(instants + offsets).astype("datetime64[s]"),
        span_seconds=lengths,
        values=values * 10.0**power if power >= 0 else values / 10.0**-power,
        utc_offset_seconds=offsets,
        quality=np.select(marks, [Quality.MEASURED, Quality.ESTIMATED], Quality.SUSPECT).astype(np.uint8),
    )


def _readings(block: Resource, step_seconds: float) -> FloatArray:
    """A reading without a time period of its own has its place in the block, at the ReadingType's step."""
    readings = np.array(block.readings).reshape(-1, len(READING_FIELDS))
    starts, spans = readings[:, 0], readings[:, 1]
    spans[~(spans > 0)] = step_seconds
    in_order = float(block.fields.get("start", "nan")) + np.cumsum(spans) - spans
    starts[np.isnan(starts)] = in_order[np.isnan(starts)]
    starts[starts >= _SMALLEST_TIME_IN_MILLISECONDS] /= 1000
    return readings


def _is_dial(reading_type: dict[str, str], values: FloatArray) -> bool:
    """Utilities also call plain usage a summation, so the values must rise too."""
    changes = np.diff(values[~np.isnan(values)])
    rises = (changes > 0).any() and (changes >= 0).mean() >= _RISING_SHARE_OF_A_DIAL
    return reading_type.get("accumulationBehaviour") in _DIAL_BEHAVIOURS and bool(rises)


def _utc_offsets(instants: IntArray, local_time: dict[str, str]) -> IntArray:
    standard, saving = int(local_time.get("tzOffset", "0")), int(local_time.get("dstOffset", "0"))
    if max(abs(standard), abs(saving)) >= DAY_SECONDS:
        raise ValueError("its LocalTimeParameters are more than a day from UTC")
    start_rule, end_rule = (int(local_time.get(name, "0"), 16) or _NO_RULE for name in ("dstStartRule", "dstEndRule"))
    offsets = np.full(len(instants), standard)
    if not saving or _NO_RULE in (start_rule, end_rule):
        return offsets
    wall = instants + standard
    years = wall.astype("datetime64[s]").astype("datetime64[Y]")
    for year in np.unique(years):
        start, end = _change(start_rule, year.item().year), _change(end_rule, year.item().year) - saving
        in_summer = (wall >= start) & (wall < end) if start < end else (wall >= start) | (wall < end)
        offsets[(years == year) & in_summer] += saving
    return offsets


def _change(rule: int, year: int) -> int:
    """When a rule changes the clock. From its lowest bit: seconds, hours, weekday, day, operator and month."""
    seconds, hours, weekday = rule & 0xFFF, rule >> 12 & 0x1F, rule >> 17 & 0x7
    day_of_month, operator, month = rule >> 20 & 0x1F, rule >> 25 & 0x7, rule >> 28
    if operator in (_ON_THE_DAY, _ON_OR_AFTER):
        day = date(year, month, day_of_month)
    elif operator == _LAST:
        day = date(year, month, monthrange(year, month)[1]) - timedelta(days=6)
    else:
        day = date(year, month, 1) + timedelta(weeks=operator - _FIRST)
    if operator != _ON_THE_DAY:
        day += timedelta(days=(weekday - day.isoweekday()) % 7)
    return day_number(day) * DAY_SECONDS + hours * HOUR_SECONDS + seconds
