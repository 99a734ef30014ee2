"""Build the daily table from a meter export."""

from collections.abc import Mapping, Sequence
from typing import IO

import numpy as np

from gridseer.findings import Finding
from gridseer.online_rate.tabulation.answers import DailyTable
from gridseer.online_rate.tabulation.options import RosterEntry, Tabulation
from gridseer.online_rate.tabulation.tabulate import tabulate
from gridseer.readings import Readings
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.tables.meters.read import read_meters
from gridseer.timeline.clock_changes import check_skipped_hour
from gridseer.workflows.dispatch.lists import read_roster


class FileTabulateOptions(Tabulation, MeterFileOptions):
    pass


def tabulate_export(source: IO[bytes], options: FileTabulateOptions, roster: IO[bytes] | None = None) -> DailyTable:
    entries = read_roster(roster, options.day_first) if roster else []
    meters = read_meters(source, options, timezone=options.timezone)
    table = tabulate_channels(meters.readings, options, entries)
    return DailyTable(rows=table["rows"], findings=meters.findings + table["findings"])


def tabulate_channels(
    channels: list[Readings],
    options: Tabulation,
    roster: Sequence[RosterEntry],
    groups: Mapping[str, str] | None = None,
) -> DailyTable:
    findings = clock_change(channels, options.timezone)
    table = tabulate(channels, options, roster, groups, options.timezone)
    return DailyTable(rows=table["rows"], findings=findings + table["findings"])


def clock_change(channels: list[Readings], timezone: str | None) -> list[Finding]:
    """Without a zone, the hour that spring skips would make every meter partial for a day."""
    stamps = [one.timestamps[~np.isnan(one.values)] for one in channels if one.utc_offset_seconds is None]
    if timezone or not stamps:
        return []
    return check_skipped_hour(
        np.unique(np.concatenate(stamps).astype("datetime64[s]").astype(np.int64)), numbered=False
    )
