"""Make the work list from a log of missed days, or straight from a meter export."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import IO

import numpy as np
import pandas as pd
from pydantic import Field

from gridseer.columns.options import ReadOptions
from gridseer.errors import InvalidInput
from gridseer.online_rate.tabulation.from_readings import log_of_readings
from gridseer.online_rate.tabulation.missed import missed_log, roster_spellings
from gridseer.online_rate.tabulation.options import AttendanceOptions, MissedDay, RosterEntry, TabulateOptions, Zoned
from gridseer.online_rate.worklist.answers import Worklist
from gridseer.online_rate.worklist.energy import daily_energy
from gridseer.online_rate.worklist.options import WorklistOptions
from gridseer.online_rate.worklist.worklist import DailyEnergy, worklist
from gridseer.readings import Kind
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.read import read_meters
from gridseer.timeline.periods import CalendarDay
from gridseer.timeline.units import date_of, day_number
from gridseer.workflows.dispatch.lists import is_missed_log, read_missed, read_roster
from gridseer.workflows.dispatch.tabulating import clock_change

DAY = timedelta(days=1)


class FileWorklistOptions(WorklistOptions, AttendanceOptions, Zoned, MeterFileOptions):
    as_of: CalendarDay | None = Field(
        default=None, description="The morning of the list. By default, the one after the file's last whole day."
    )
    since: CalendarDay | None = Field(default=None, description="The first day to learn from. By default, the file's.")
    kind: Kind | None = Field(
        default=None, description="What the readings are, for the energy figures. Told from the file when left out."
    )


def worklist_of_log(
    roster: Sequence[RosterEntry], missed: Sequence[MissedDay], since: date, as_of: date, options: WorklistOptions
) -> Worklist:
    _check_period(since, as_of)
    frame = pd.DataFrame(
        {
            "meter_id": [row.meter_id for row in missed],
            "date": np.array([day_number(row.date) for row in missed], "datetime64[D]"),
            "completeness": [row.completeness for row in missed],
        }
    )
    return worklist(missed_log(roster, frame, since, as_of - DAY), options, _stated_energy(roster))


def worklist_of_file(source: IO[bytes], options: FileWorklistOptions, roster: IO[bytes] | None = None) -> Worklist:
    """`source` is a meter export, or a log with the columns `meter_id`, `date` and `completeness`."""
    entries = read_roster(roster, options.day_first) if roster else []
    read_options = ReadOptions(**options.model_dump(include=set(ReadOptions.model_fields)))
    is_log = is_missed_log(source, read_options)
    source.seek(0)
    if not is_log:
        return _of_export(source, options, entries)
    missed = read_missed(source, read_options)
    since, as_of = min(row.date for row in missed), max(row.date for row in missed) + DAY
    lacking = [row for row in missed if row.completeness < options.min_completeness]
    return worklist_of_log(entries, lacking, options.since or since, options.as_of or as_of, options)


def _of_export(source: IO[bytes], options: FileWorklistOptions, roster: list[RosterEntry]) -> Worklist:
    meters = read_meters(source, options, options.kind, options.timezone)
    counting = TabulateOptions(**options.model_dump(include=set(AttendanceOptions.model_fields)))
    log = log_of_readings(meters.readings, counting, roster, timezone=options.timezone)
    morning = date_of(log.last_day + 1)
    as_of, since = options.as_of or morning, max(options.since or date.min, date_of(log.first_day))
    if as_of > morning:
        raise InvalidInput(
            f"The file's last whole day is {morning - DAY}, so every meter would look offline on {as_of - DAY}. Send "
            "a later export, or leave out `as_of`.",
            "stale_history",
            fields=["as_of"],
        )
    _check_period(since, as_of)
    findings = meters.findings + clock_change(meters.readings, options.timezone) + log.findings
    log = replace(log.between(day_number(since), day_number(as_of) - 1), findings=findings)
    offline = {log.meter_ids[meter] for meter in log.stays.meters[log.stay_of_row[log.days == log.last_day]]}
    spellings = roster_spellings({channel.meter_id.strip() for channel in meters.readings}, roster)
    channels = defaultdict(list)
    for channel in meters.readings:
        if (name := spellings.get(channel.meter_id.strip(), channel.meter_id.strip())) in offline:
            channels[name].append(channel.take(channel.timestamps < np.datetime64(as_of)))
    energy = {name: usual for name, own in channels.items() if (usual := daily_energy(own, options.kind))}
    return worklist(log, options, energy | _stated_energy(roster))


def _stated_energy(roster: Sequence[RosterEntry]) -> dict[str, DailyEnergy]:
    return {entry.meter_id: DailyEnergy(entry.daily_energy) for entry in roster if entry.daily_energy is not None}


def _check_period(since: date, as_of: date) -> None:
    if since >= as_of:
        raise InvalidInput(
            f"The record starts on {since}, and so has no day before `as_of`, {as_of}. Correct `since` or `as_of`.",
            fields=["since", "as_of"],
        )
