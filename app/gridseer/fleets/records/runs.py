"""The record of a fleet's runs, and of the online rates that they counted."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

import orjson
from sqlalchemy import RowMapping, func, select, tuple_

from gridseer.db.database import Database
from gridseer.db.paging import FIRST_PAGE, Page, Paging, read_page
from gridseer.db.schema import fleet_rates, fleet_runs
from gridseer.errors import NotFound
from gridseer.fleets.records.entries import entry_row, newest_first
from gridseer.fleets.records.fleets import fleet_row
from gridseer.fleets.scorecard.answers import Scorecard
from gridseer.jobs.fleet_results import RunSummary
from gridseer.online_rate.tabulation.answers import UNASSIGNED, DailyRow
from gridseer.storage.files import Files

COUNTS = ("expected", "online", "silent", "partial")
NO_GROUP = ""


class Run(RunSummary):
    """A run, which settled the days from `first_day` to the one before `as_of`."""

    run: int
    as_of: date
    first_day: date
    created_at: datetime
    by: str


class FleetRate(DailyRow):
    """A day as its first run counted it, as `tabulate` gives it. `final_rate` also counts what arrived since."""

    final_rate: float | None


def as_run(row: RowMapping) -> Run:
    summary: RunSummary = row["summary"]
    return Run(
        run=row["number"],
        as_of=row["as_of"],
        first_day=row["first_day"],
        created_at=row["created_at"],
        by=row["by"],
        **summary,
    )


def latest_run(db: Database, fleet: str) -> RowMapping | None:
    return db.first(newest_first("run", fleet).limit(1))


def run_row(db: Database, fleet: str, run: int | None) -> RowMapping:
    """Return the run of this number, or else the latest."""
    fleet_row(db, fleet)
    if row := entry_row(db, "run", fleet, run) if run else latest_run(db, fleet):
        return row
    raise NotFound(f"Fleet '{fleet}' has published nothing yet. Deliver readings, and start a run.", "no_run_yet")


def list_runs(db: Database, fleet: str, paging: Paging = FIRST_PAGE) -> Page[Run]:
    fleet_row(db, fleet)
    return read_page(db, newest_first("run", fleet), paging, as_run)


def runs_since(db: Database, fleet: str, since: date) -> list[dict[str, Any]]:
    """Return what these runs said, oldest first."""
    query = select(*fleet_runs.c["number", "as_of", "outlook", "replaced", "path", "sha256"]).filter_by(fleet=fleet)
    return [dict(row) for row in db.all(query.where(fleet_runs.c.as_of >= since).order_by(fleet_runs.c.number))]


def latest_scorecards(db: Database) -> dict[str, Scorecard]:
    latest = select(fleet_runs.c.fleet, func.max(fleet_runs.c.number)).group_by(fleet_runs.c.fleet)
    query = select(*fleet_runs.c["fleet", "scorecard"]).where(tuple_(*fleet_runs.c["fleet", "number"]).in_(latest))
    return {row["fleet"]: row["scorecard"] for row in db.all(query)}


def read_worklist(files: Files, run: Mapping[Any, Any]) -> Any:
    return orjson.loads(files.read_checked(run["path"], run["sha256"], f"the work list of run {run['number']}"))


def read_outlook(run: RowMapping) -> Any:
    if run["outlook"]:
        return run["outlook"]
    reasons = [found["message"] for found in run["summary"]["findings"] if found["code"] == "no_outlook"]
    raise NotFound(" ".join([f"Run {run['number']} has no outlook.", *reasons]), "no_outlook")


def stored_counts(
    db: Database, fleet: str, run: int, start: date = date.min, end: date = date.max
) -> list[dict[str, Any]]:
    """Return every count that the runs up to this one made, oldest first."""
    query = select(*fleet_rates.c["day", "group", "run", *COUNTS]).filter_by(fleet=fleet)
    query = query.where(fleet_rates.c.run <= run, fleet_rates.c.day >= start, fleet_rates.c.day < end)
    rows = db.all(query.order_by(fleet_rates.c.run))
    return [{**row, "day": row["day"].isoformat()} for row in rows]


def as_rates(counts: list[dict[str, Any]]) -> list[FleetRate]:
    """Join each day's first count with its latest. A group that the day's first run lacked had no meters then."""
    first_runs: dict[str, int] = {}
    rates: dict[tuple[str, str], Any] = {}
    for count in counts:
        rate = count["online"] / count["expected"] if count["expected"] else None
        row = rates.setdefault((count["day"], count["group"]), {**dict.fromkeys(COUNTS, 0), "online_rate": None})
        if first_runs.setdefault(count["day"], count["run"]) == count["run"]:
            row.update({name: count[name] for name in COUNTS}, online_rate=rate)
        row["final_rate"] = rate
    has_groups = any(group != NO_GROUP for _, group in rates)
    named: list[Any] = [
        {"date": day, **({"group": group or UNASSIGNED} if has_groups else {}), **rates[day, group]}
        for day, group in sorted(rates)
    ]
    return named
