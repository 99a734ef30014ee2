"""Build the daily table of meters expected, online, silent and partial."""

from collections.abc import Mapping, Sequence

import numpy as np

from gridseer.errors import TooLarge
from gridseer.online_rate.tabulation.answers import UNASSIGNED, DailyRow, DailyTable
from gridseer.online_rate.tabulation.from_readings import log_of_readings
from gridseer.online_rate.tabulation.missed import MissedLog
from gridseer.online_rate.tabulation.options import RosterEntry, TabulateOptions
from gridseer.readings import Readings
from gridseer.timeline.units import date_of

MAX_ROWS = 200_000


def tabulate(
    readings: Sequence[Readings],
    options: TabulateOptions,
    roster: Sequence[RosterEntry] = (),
    groups: Mapping[str, str] | None = None,
    timezone: str | None = None,
) -> DailyTable:
    log = log_of_readings(readings, options, roster, groups, timezone)
    return DailyTable(rows=count_days(log), findings=log.findings)


def count_days(log: MissedLog) -> list[DailyRow]:
    """Return a row for each of the log's days, or for each day and group."""
    shape = (log.last_day + 1 - log.first_day, len(log.group_names))
    if shape[0] * shape[1] > MAX_ROWS:
        raise TooLarge(
            f"There are {shape[1]:,} groups over {shape[0]:,} days, and the limit is {MAX_ROWS:,} rows. Look for a "
            "mistyped date, or set `first_day` and `last_day`.",
            "too_many_days",
            fields=["first_day", "last_day"],
        )
    joined = np.zeros((shape[0] + 1, shape[1]), np.int64)
    np.add.at(joined, (log.stays.starts - log.first_day, log.stays.groups), 1)
    np.add.at(joined, (log.stays.ends - log.first_day, log.stays.groups), -1)
    silent, partial = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    places = (log.days - log.first_day, log.stays.groups[log.stay_of_row])
    np.add.at(silent, places, log.completeness == 0)
    np.add.at(partial, places, log.completeness > 0)
    expected = joined.cumsum(axis=0)
    rows = []
    for day, group in np.ndindex(shape):
        due, online = int(expected[day, group]), int(expected[day, group] - silent[day, group] - partial[day, group])
        row = DailyRow(
            date=date_of(log.first_day + day).isoformat(),
            expected=due,
            online=online,
            silent=int(silent[day, group]),
            partial=int(partial[day, group]),
            online_rate=online / due if due else None,
        )
        if log.group_names != [UNASSIGNED]:
            row["group"] = log.group_names[group]
        rows.append(row)
    return rows
