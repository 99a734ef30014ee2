"""What the database forgets when a meter, a fleet or old days are erased."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection, func, select

from gridseer.db.database import Database
from gridseer.db.schema import fleet_decisions, fleet_deliveries, fleet_files, fleet_meters, fleet_runs, fleets, now
from gridseer.events.feed import erase_fleet_events
from gridseer.fleets.layers.layout import StoredFile, plain_midnight
from gridseer.jobs.fleet_results import RewriteResult


def names(content: Any, meter_id: str) -> bool:
    """Whether some text in this JSON has the meter's id as a word of its own."""
    if isinstance(content, str):
        return re.search(rf"(?<![\w-]){re.escape(meter_id)}(?![\w-])", content) is not None
    parts = content.values() if isinstance(content, dict) else content if isinstance(content, list) else ()
    return any(names(part, meter_id) for part in parts)


def may_predate(file: StoredFile, day: date) -> bool:
    """No clock is a whole day behind UTC, so a file that starts later holds nothing from before this day."""
    return file["layer"] != "series" and file["first_instant"] < plain_midnight(day + timedelta(days=1))


def worklists(db: Database, fleet: str, after: date = date.min, until: date = date.max) -> list[dict[str, Any]]:
    query = select(*fleet_runs.c["number", "path", "sha256"]).filter_by(fleet=fleet)
    return [dict(row) for row in db.all(query.where(fleet_runs.c.as_of > after, fleet_runs.c.as_of <= until))]


def replace_worklists(connection: Connection, fleet: str, rewritten: Sequence[dict[str, Any]]) -> None:
    """Each old file is listed as retired, so that it is removed even if this job gets no further."""
    for new in rewritten:
        run = fleet_runs.update().filter_by(fleet=fleet, number=new["old"]["number"])
        connection.execute(run.values(path=new["path"], sha256=new["sha256"]))
        file = dict.fromkeys(StoredFile.__annotations__, 0) | {name: new["old"][name] for name in ("path", "sha256")}
        connection.execute(
            fleet_files.insert().values(file | {"fleet": fleet, "layer": "worklist", "retired_at": now()})
        )


def forget_meter(connection: Connection, fleet: str, meter_id: str) -> None:
    connection.execute(fleet_meters.delete().filter_by(fleet=fleet, meter_id=meter_id))
    _blank_decisions(connection, fleet, fleet_decisions.c.meter_id == meter_id)
    for row in connection.execute(select(fleet_deliveries).filter_by(fleet=fleet)).mappings().all():
        summary, request = row["summary"], row["request"]
        if names([summary, request["filename"]], meter_id):
            findings = [finding for finding in summary["findings"] if not names(finding, meter_id)]
            filename = "" if names(request["filename"], meter_id) else request["filename"]
            own = fleet_deliveries.update().filter_by(fleet=fleet, number=row["number"])
            connection.execute(
                own.values(summary=summary | {"findings": findings}, request=request | {"filename": filename})
            )


def forget_days(connection: Connection, fleet: str, kept_from: date) -> None:
    connection.execute(fleets.update().filter_by(name=fleet).values(kept_from=kept_from))
    _blank_decisions(connection, fleet, fleet_decisions.c.end < plain_midnight(kept_from - timedelta(days=1)))


def _blank_decisions(connection: Connection, fleet: str, which: Any) -> None:
    """An erased decision keeps its number, which must never come to mean another one."""
    blank = {"meter_id": "", "channel": "", "entered": [], "reason": "", "revoked_reason": "erased", "revoked_by": ""}
    revoked = {"revoked_at": now(), "revoked_run": func.coalesce(fleet_decisions.c.revoked_run, 0)}
    own = fleet_decisions.update().filter_by(fleet=fleet).where(which, fleet_decisions.c.meter_id != "")
    connection.execute(own.values(blank | revoked))


def forget_fleet(connection: Connection, fleet: str) -> RewriteResult:
    files = connection.execute(select(func.count()).where(fleet_files.c.fleet == fleet)).scalar_one()
    connection.execute(fleets.delete().filter_by(name=fleet))
    erase_fleet_events(connection, fleet)
    return RewriteResult(files_replaced=files, files_written=0)
