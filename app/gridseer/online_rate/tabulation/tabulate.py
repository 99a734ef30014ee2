"""Build the daily table of meters expected, online, silent and partial from raw readings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import pairwise
from statistics import mode
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from gridseer.arrays import BoolArray, FloatArray, IntArray
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.online_rate.tabulation.attendance import Attendance, attendance, own_step
from gridseer.online_rate.tabulation.options import RosterEntry, TabulateOptions
from gridseer.readings import Readings
from gridseer.timeline.units import DAY_SECONDS

MAX_METER_DAYS = 50_000_000
MAX_ROWS = 200_000
UNASSIGNED = "unassigned"


class DailyRow(TypedDict):
    """Of the meters `expected`, the `online` sent the whole day, the `partial` some of it and the `silent` nothing.

    `online_rate` is a fraction, and null on a day with no meters expected.
    """

    date: str
    group: NotRequired[str]
    expected: int
    online: int
    silent: int
    partial: int
    online_rate: float | None


class DailyTable(TypedDict):
    """A row for each day, or each day and district. The rows train and serve as a history as they are."""

    rows: list[DailyRow]
    findings: list[Finding]


def tabulate(
    readings: Sequence[Readings],
    options: TabulateOptions,
    roster: Sequence[RosterEntry] = (),
    groups: Mapping[str, str] | None = None,
    timezone: str | None = None,
) -> DailyTable:
    """Count each meter once, by the fullest of its channels. Estimated and suspect values are not readings.

    `groups` gives the district of the meters for which the roster has none.
    """
    meters = _attendances(readings, options, timezone)
    days, findings = _days([channel for channels in meters.values() for channel in channels], options)
    stays = _stays(roster)
    homes = {meter_id: (groups or {}).get(meter_id, UNASSIGNED) for meter_id in meters.keys() | stays.keys()}
    unlisted = meters.keys() - stays.keys()
    names = {entry.group or homes[entry.meter_id] for entry in roster} | {homes[meter_id] for meter_id in unlisted}
    _check_size(len(unlisted) + len(roster), len(names), len(days))
    counts = {name: np.zeros((3, len(days)), dtype=np.int64) for name in sorted(names)}
    for meter_id, home in homes.items():
        completeness = _completeness(meters.get(meter_id, []), days)
        online = completeness >= options.min_completeness - 1e-9
        for group, expected in _expected(stays.get(meter_id), meters.get(meter_id, []), days, options):
            counts[group or home] += expected & np.array([expected, online, completeness == 0])
    findings += _about_meters(meters, stays)
    return DailyTable(rows=list(_rows(days, counts)), findings=findings)


def _attendances(
    readings: Sequence[Readings], options: TabulateOptions, timezone: str | None
) -> dict[str, list[Attendance]]:
    stamped = [channel for channel in readings if len(channel.timestamps)]
    if not stamped:
        raise InvalidInput("There are no readings. Send at least one, with its meter and its time.", "empty_table")
    given = options.step_minutes and 60 * options.step_minutes
    steps = [channel.step_seconds or given or own_step(channel) for channel in stamped]
    usual = mode([step for step in steps if step] or [DAY_SECONDS])
    meters: dict[str, list[Attendance]] = {channel.meter_id.strip(): [] for channel in readings}
    for channel, step in zip(stamped, steps, strict=True):
        if (channel.step_seconds or usual) > 1.5 * DAY_SECONDS:
            raise InvalidInput(
                f"Meter {channel.meter_id!r} is read less than once a day, so it has no daily rate. Leave such meters "
                "out, or set `step_minutes` if readings are missing.",
                "not_daily",
                fields=["step_minutes"],
            )
        # Spacings of several days are the gaps of a meter that seldom gets through.
        step = step if step and step <= 1.5 * DAY_SECONDS else usual
        meters[channel.meter_id.strip()].append(attendance(channel, min(step, DAY_SECONDS), timezone))
    return meters


def _days(channels: list[Attendance], options: TabulateOptions) -> tuple[IntArray, list[Finding]]:
    """A day that the export covers in part would read as an outage, so it is left out unless it is asked for."""
    touched = min(one.touched[0] for one in channels), max(one.touched[1] for one in channels)
    first, last = min(one.covered[0] for one in channels), max(one.covered[1] for one in channels)
    if first > last:
        first, last = touched
    findings = [
        Finding(code="partial_day", message=f"The readings cover only part of {day}, so it was left out.", at=day)
        for edge, whole, asked in zip(touched, (first, last), (options.first_day, options.last_day), strict=True)
        if edge != whole and not asked and (day := str(np.datetime64(edge, "D")))
    ]
    first, last = _number(options.first_day, first), _number(options.last_day, last)
    if first > last:
        start, end = np.array([first, last], "datetime64[D]")
        raise InvalidInput(
            f"The table would run from {start} back to {end}. Correct `first_day` or `last_day`.",
            fields=["first_day", "last_day"],
        )
    return np.arange(first, last + 1), findings


def _number(day: date | None, otherwise: int) -> int:
    return int(np.datetime64(day, "D").astype(np.int64)) if day else otherwise


def _stays(roster: Sequence[RosterEntry]) -> dict[str, list[RosterEntry]]:
    stays = defaultdict(list)
    for entry in sorted(roster, key=lambda entry: (entry.installed or date.min, entry.removed or date.max)):
        stays[entry.meter_id].append(entry)
    for meter_id, entries in stays.items():
        if any((one.removed or date.max) > (later.installed or date.min) for one, later in pairwise(entries)):
            raise InvalidInput(
                f"`roster` lists meter {meter_id!r} twice for the same days. Keep one entry, or end the first with "
                "`removed`.",
                "conflicting_rows",
                fields=["roster", "removed"],
            )
    return dict(stays)


def _check_size(meters: int, groups: int, days: int) -> None:
    if meters * days > MAX_METER_DAYS or groups * days > MAX_ROWS:
        raise TooLarge(
            f"There are {meters:,} meters in {groups:,} groups over {days:,} days. The limits are {MAX_METER_DAYS:,} "
            f"meter-days and {MAX_ROWS:,} rows. Look for a mistyped date, or set `first_day` and `last_day`.",
            "too_many_days",
            fields=["first_day", "last_day"],
        )


def _completeness(channels: list[Attendance], days: IntArray) -> FloatArray:
    completeness = np.zeros(len(days))
    for channel in channels:
        inside = (days[0] <= channel.days) & (channel.days <= days[-1])
        np.maximum.at(completeness, channel.days[inside] - days[0], channel.completeness[inside])
    return completeness


def _expected(
    stays: list[RosterEntry] | None, channels: list[Attendance], days: IntArray, options: TabulateOptions
) -> Iterator[tuple[str | None, BoolArray]]:
    """Without a roster, only a meter's past decides, so that later readings never change a day's row."""
    for stay in stays or []:
        first, end = _number(stay.installed, days[0]), _number(stay.removed, days[-1] + 1)
        yield stay.group, (first <= days) & (days < end)
    if not stays:
        heard = np.unique(np.concatenate([[-np.inf], *(channel.days for channel in channels)]))
        yield None, days - heard[np.searchsorted(heard, days, "right") - 1] <= options.retire_after_days


def _about_meters(meters: dict[str, list[Attendance]], stays: dict[str, list[RosterEntry]]) -> list[Finding]:
    heard = {meter_id for meter_id, channels in meters.items() if any(len(channel.days) for channel in channels)}
    kinds = {
        "not_in_roster": (heard - stays.keys() if stays else set(), "The roster lacks these; their readings date them"),
        "never_reported": (stays.keys() - heard, "These are in the roster and sent nothing, so they count as silent"),
        "never_expected": (meters.keys() - heard - stays.keys(), "These sent no value and have no roster entry"),
    }
    return [
        Finding(code=code, message=f"{text}: {', '.join(sorted(names)[:5])} ({len(names):,} in all).")
        for code, (names, text) in kinds.items()
        if names
    ]


def _rows(days: IntArray, counts: dict[str, IntArray]) -> Iterator[DailyRow]:
    grouped = list(counts) != [UNASSIGNED]
    for place, day in enumerate(days.astype("datetime64[D]").astype(str).tolist()):
        for group, table in counts.items():
            expected, online, silent = table[:, place].tolist()
            row = DailyRow(
                date=day,
                expected=expected,
                online=online,
                silent=silent,
                partial=expected - online - silent,
                online_rate=online / expected if expected else None,
            )
            yield {**row, "group": group} if grouped else row
