"""From raw readings to the log of missed days."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import mode

import numpy as np
import pandas as pd

from gridseer.arrays import FloatArray, IntArray
from gridseer.errors import InvalidInput, TooLarge
from gridseer.findings import Finding
from gridseer.online_rate.tabulation.attendance import Attendance, attendance, own_step, stated_step
from gridseer.online_rate.tabulation.missed import (
    MissedLog,
    about_meters,
    in_order,
    missed_log,
    roster_spellings,
)
from gridseer.online_rate.tabulation.options import RosterEntry, TabulateOptions
from gridseer.readings import Readings
from gridseer.timeline.units import DAY_SECONDS, date_of, day_number

MAX_METER_DAYS = 50_000_000
MAX_MISSED_DAYS = 10_000_000
LONGEST_STEP_SECONDS = DAY_SECONDS * 3 // 2
LONG_SILENCE_DAYS = 30
COMPLETENESS_ROUNDING = 1e-9

Channels = dict[str, list[Attendance]]


def log_of_readings(
    readings: Sequence[Readings],
    options: TabulateOptions,
    roster: Sequence[RosterEntry] = (),
    groups: Mapping[str, str] | None = None,
    timezone: str | None = None,
) -> MissedLog:
    """Count each meter once, by the fullest of its channels. Estimates, suspect values and codes are not readings.

    A meter's district is the roster's, or else that in `groups`, or else the one that its readings carry.
    """
    spellings = roster_spellings({one.meter_id.strip() for one in readings}, roster)
    readings = [replace(one, meter_id=spellings.get(one.meter_id.strip(), one.meter_id)) for one in readings]
    meters = attendances(readings, options, timezone)
    first, last, findings = _period([channel for channels in meters.values() for channel in channels], options)
    listed = {entry.meter_id for entry in roster}
    if (len(meters.keys() - listed) + len(roster)) * (last + 1 - first) > MAX_METER_DAYS:
        raise _too_many(f"{len(meters.keys() | listed):,} meters over {last + 1 - first:,} days")
    heard = {name: np.unique(np.concatenate([one.days for one in own])) for name, own in meters.items() if own}
    heard = {name: days for name, days in heard.items() if len(days)}
    homes = {one.meter_id.strip(): one.group for one in readings if one.group}
    homes |= {spellings.get(name, name): group for name, group in (groups or {}).items()}
    entries = [
        entry.model_copy(update={"group": entry.group or homes.get(entry.meter_id)}) for entry in in_order(roster)
    ]
    for name in meters.keys() - listed:
        entries += _service(name, homes.get(name), heard.get(name), first, options.retire_after_days)
    log = missed_log(entries, _missed(entries, meters, first, last, options), date_of(first), date_of(last))
    return replace(log, findings=findings + _about(meters, heard, listed, last, options))


def attendances(readings: Sequence[Readings], options: TabulateOptions, timezone: str | None) -> Channels:
    stamped = [channel for channel in readings if len(channel.timestamps)]
    if not stamped:
        raise InvalidInput("There are no readings. Send at least one, with its meter and its time.", "empty_table")
    given = options.step_minutes and 60 * options.step_minutes
    steps = [stated_step(channel) or given or own_step(channel) for channel in stamped]
    usual = mode([step for step in steps if step] or [DAY_SECONDS])
    meters: Channels = {channel.meter_id.strip(): [] for channel in readings}
    for channel, step in zip(stamped, steps, strict=True):
        if (stated_step(channel) or usual) > LONGEST_STEP_SECONDS:
            raise InvalidInput(
                f"Meter {channel.meter_id!r} is read less than once a day, so it has no daily rate. Leave such meters "
                "out, or set `step_minutes` if readings are missing.",
                "not_daily",
                fields=["step_minutes"],
            )
        # Spacings of several days are the gaps of a meter that seldom gets through.
        step = step if step and step <= LONGEST_STEP_SECONDS else usual
        is_inferred = not (channel.step_seconds or given)
        meters[channel.meter_id.strip()].append(attendance(channel, min(step, DAY_SECONDS), timezone, is_inferred))
    return meters


def _period(channels: list[Attendance], options: TabulateOptions) -> tuple[int, int, list[Finding]]:
    """A day that the export covers in part would read as an outage, so it is left out unless it is asked for."""
    touched = min(one.touched[0] for one in channels), max(one.touched[1] for one in channels)
    first, last = min(one.covered[0] for one in channels), max(one.covered[1] for one in channels)
    if first > last:
        first, last = touched
    findings = [
        Finding(code="partial_day", message=f"The readings cover only part of {day}, so it was left out.", at=day)
        for edge, whole, asked in zip(touched, (first, last), (options.first_day, options.last_day), strict=True)
        if edge != whole and not asked and (day := date_of(edge).isoformat())
    ]
    first = day_number(options.first_day) if options.first_day else first
    last = day_number(options.last_day) if options.last_day else last
    if first > last:
        raise InvalidInput(
            f"The table would run from {date_of(first)} back to {date_of(last)}. Correct `first_day` or `last_day`.",
            fields=["first_day", "last_day"],
        )
    return first, last, findings


def _service(
    meter_id: str, group: str | None, heard: IntArray | None, first: int, retire_after_days: int | None
) -> list[RosterEntry]:
    """Without a roster, only a meter's past decides, so that later readings never change a day's row."""
    if heard is None:
        return [RosterEntry(meter_id=meter_id, group=group, installed=date_of(first), removed=date_of(first))]
    if retire_after_days is None:
        return [RosterEntry(meter_id=meter_id, group=group, installed=date_of(heard[0]))]
    spells = np.split(heard, np.flatnonzero(np.diff(heard) > retire_after_days + 1) + 1)
    return [
        RosterEntry(
            meter_id=meter_id,
            group=group,
            installed=date_of(days[0]),
            removed=date_of(days[-1] + retire_after_days + 1),
        )
        for days in spells
    ]


def _missed(
    entries: Iterable[RosterEntry], meters: Channels, first: int, last: int, options: TabulateOptions
) -> pd.DataFrame:
    names, days, shares, total = [], [], [], 0
    for entry in entries:
        start = max(first, day_number(entry.installed)) if entry.installed else first
        end = min(last + 1, day_number(entry.removed)) if entry.removed else last + 1
        completeness = _completeness(meters.get(entry.meter_id, []), start, max(start, end))
        lacking = np.flatnonzero(completeness < options.min_completeness - COMPLETENESS_ROUNDING)
        if (total := total + len(lacking)) > MAX_MISSED_DAYS:
            raise _too_many(f"more than {MAX_MISSED_DAYS:,} meter-days without all their readings")
        names.append(entry.meter_id)
        days.append(start + lacking)
        shares.append(completeness[lacking])
    return pd.DataFrame(
        {
            "meter_id": pd.Categorical(names).repeat(list(map(len, days))),
            "date": np.concatenate(days).astype("datetime64[D]"),
            "completeness": np.concatenate(shares),
        }
    )


def _completeness(channels: list[Attendance], start: int, end: int) -> FloatArray:
    completeness = np.zeros(end - start)
    for channel in channels:
        inside = (start <= channel.days) & (channel.days < end)
        np.maximum.at(completeness, channel.days[inside] - start, channel.completeness[inside])
    return completeness


def _too_many(what: str) -> TooLarge:
    return TooLarge(
        f"There are {what}. The limits are {MAX_METER_DAYS:,} meter-days, and {MAX_MISSED_DAYS:,} missed ones. Look "
        "for a mistyped date, or set `first_day` and `last_day`.",
        "too_many_days",
        fields=["first_day", "last_day"],
    )


def _about(
    meters: Channels, heard: dict[str, IntArray], listed: set[str], last: int, options: TabulateOptions
) -> list[Finding]:
    unlisted = heard.keys() - listed
    long_silent = [name for name in unlisted if last - heard[name][-1] > LONG_SILENCE_DAYS]
    coded = [name for name, channels in meters.items() if any(channel.sent_codes for channel in channels)]
    return [
        *about_meters("not_in_roster", "The roster lacks these; their readings date them", unlisted if listed else ()),
        *about_meters(
            "never_reported", "These are in the roster and sent nothing, so they count as silent", listed - heard.keys()
        ),
        *about_meters(
            "never_expected", "These sent no value and have no roster entry", meters.keys() - heard.keys() - listed
        ),
        *about_meters("no_data_code", "These sent codes such as 65535, which don't count as readings", coded),
        *about_meters(
            "long_silent",
            f"These have sent nothing for over {LONG_SILENCE_DAYS} days and still count as expected. If they were "
            "removed, say so in `roster` or set `retire_after_days`",
            long_silent if options.retire_after_days is None else (),
            ["roster", "retire_after_days"],
        ),
    ]
