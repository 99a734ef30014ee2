"""A fleet's record of who was in service and which meter-days lacked readings. Rates and work lists come from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from gridseer.arrays import FloatArray, IntArray
from gridseer.columns.cells import identifier_key
from gridseer.errors import InvalidInput
from gridseer.findings import Finding
from gridseer.online_rate.tabulation.answers import UNASSIGNED
from gridseer.online_rate.tabulation.options import RosterEntry
from gridseer.timeline.units import day_number

MOST_NAMED_METERS = 5


@dataclass(frozen=True)
class Stays:
    """Each time that a meter spent in one group, within the log's days, in the order of meters and days."""

    meters: IntArray
    groups: IntArray
    starts: IntArray
    ends: IntArray  # the first day no longer in service


@dataclass(frozen=True)
class MissedLog:
    """Days count from 1970. Any day in service that has no row was complete."""

    first_day: int
    last_day: int
    meter_ids: list[str]
    group_names: list[str]
    stays: Stays
    # One row for each missed meter-day, in the order of meters and days.
    stay_of_row: IntArray
    days: IntArray
    completeness: FloatArray
    findings: list[Finding] = field(default_factory=list)

    def between(self, first_day: int, last_day: int) -> Self:
        rows = (first_day <= self.days) & (self.days <= last_day)
        starts, ends = (days.clip(first_day, last_day + 1) for days in (self.stays.starts, self.stays.ends))
        return replace(
            self,
            first_day=first_day,
            last_day=last_day,
            stays=replace(self.stays, starts=starts, ends=ends),
            stay_of_row=self.stay_of_row[rows],
            days=self.days[rows],
            completeness=self.completeness[rows],
        )


def missed_log(roster: Sequence[RosterEntry], missed: pd.DataFrame, first_day: date, last_day: date) -> MissedLog:
    """`missed` has `meter_id`, `date` and `completeness`. A meter that the roster lacks is in service all along."""
    first, last = day_number(first_day), day_number(last_day)
    days = missed["date"].to_numpy().astype("datetime64[D]").astype(np.int64)
    completeness = missed["completeness"].to_numpy(float)
    codes, named = pd.factorize(missed["meter_id"])
    spellings = roster_spellings(set(named), roster)
    named = pd.Index([spellings.get(name, name) for name in named], dtype=object)
    unlisted = set(named) - {entry.meter_id for entry in roster}
    entries = in_order([*roster, *(RosterEntry(meter_id=name) for name in unlisted)])
    meters, meter_ids = pd.factorize(pd.Index([entry.meter_id for entry in entries], dtype=object))
    groups, group_names = pd.factorize(pd.Index([one.group or UNASSIGNED for one in entries], dtype=object), sort=True)
    starts = np.array([day_number(entry.installed or first_day) for entry in entries], np.int64).clip(first, last + 1)
    ends = np.array([day_number(entry.removed or date.max) for entry in entries], np.int64).clip(first, last + 1)

    # Of two rows for one meter-day the fuller counts, as readings arrive late but never leave.
    span = last + 2 - first
    within = np.flatnonzero((first <= days) & (days <= last))
    keys = meter_ids.get_indexer(named)[codes[within]] * span + days[within] - first
    fullest_first = np.argsort(-completeness[within], kind="stable")
    keys, kept = np.unique(keys[fullest_first], return_index=True)
    rows = within[fullest_first[kept]]
    stay = np.searchsorted(meters * span + starts - first, keys, "right") - 1
    in_service = (stay >= 0) & (meters[stay] == keys // span) & (days[rows] < ends[stay])
    counted = in_service & (completeness[rows] < 1)

    findings = about_meters(
        "not_in_roster", "The roster lacks these, so they have no district", unlisted if roster else ()
    )
    if outside := len(days) - len(within):
        message = f"Rows from before {first_day} or after {last_day} were left out: {outside:,}."
        findings.append(Finding(code="outside_period", message=message, fields=["since", "as_of"]))
    not_serving = set(meter_ids[keys[~in_service] // span])
    findings += about_meters("not_in_service", "Days on which these were not in service were left out", not_serving)
    stays, rows = Stays(meters, groups, starts, ends), rows[counted]
    return MissedLog(
        first, last, list(meter_ids), list(group_names), stays, stay[counted], days[rows], completeness[rows], findings
    )


def roster_spellings(names: set[str], roster: Sequence[RosterEntry]) -> dict[str, str]:
    """Match the meters that only one side names, where they differ in case or width alone."""
    listed = {entry.meter_id for entry in roster}
    if names <= listed:
        return {}
    unmatched = {identifier_key(name): name for name in listed - names}
    return {name: own for name in names - listed if (own := unmatched.get(identifier_key(name)))}


def in_order(roster: Sequence[RosterEntry]) -> list[RosterEntry]:
    """Sort by meter and day, and refuse a meter that is in two places at once."""
    entries = sorted(roster, key=lambda one: (one.meter_id, one.installed or date.min, one.removed or date.max))
    for one, later in pairwise(entries):
        if one.meter_id == later.meter_id and (one.removed or date.max) > (later.installed or date.min):
            raise InvalidInput(
                f"`roster` lists meter {one.meter_id!r} twice for the same days. Keep one entry, or end the first "
                "with `removed`.",
                "conflicting_rows",
                fields=["roster", "removed"],
            )
    return entries


def about_meters(code: str, text: str, names: Collection[str], fields: Sequence[str] = ()) -> list[Finding]:
    if not names:
        return []
    message = f"{text}: {', '.join(sorted(names)[:MOST_NAMED_METERS])} ({len(names):,} in all)."
    return [Finding(code=code, message=message, fields=list(fields)) if fields else Finding(code=code, message=message)]
