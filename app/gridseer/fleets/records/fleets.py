"""Fleets and their options."""

import uuid
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, and_, func, select
from typing_extensions import TypedDict

from gridseer.db.database import Database
from gridseer.db.paging import FIRST_PAGE, Page, Paging, read_page
from gridseer.db.schema import fleet_meters, fleet_runs, fleets, jobs, now
from gridseer.errors import Conflict, NotFound
from gridseer.fleets.options import FleetOptions
from gridseer.fleets.records.entries import last_number, newest_first
from gridseer.jobs.records import OPEN

FIXED_BY_DELIVERIES = ("kind", "step", "timezone")


class FleetInfo(TypedDict):
    """A fleet. `run` and `as_of` are those of its latest run, and null before the first."""

    name: str
    created_at: datetime
    options: FleetOptions
    meters: int
    run: int | None
    as_of: date | None


def unknown_fleet(name: str) -> NotFound:
    return NotFound(f"There is no fleet named '{name}'. Create it, or check the list of fleets.", "unknown_fleet")


def fleet_row(db: Database, name: str) -> RowMapping:
    if row := db.first(select(fleets).where(fleets.c.name == name)):
        return row
    raise unknown_fleet(name)


def options_of(row: RowMapping) -> FleetOptions:
    """Return a fleet's options, or those that a run used."""
    return FleetOptions.model_validate(row["options"])


def job_request(fleet: RowMapping) -> dict[str, Any]:
    """Return what every job's request says of its fleet."""
    return {"fleet": fleet["name"], "folder": fleet["folder"]}


def fleet_of_job(connection: Connection, request: dict[str, Any]) -> RowMapping:
    """Return a job's fleet, unless it has been erased since the job was accepted."""
    query = select(fleets).where(fleets.c.name == request["fleet"], fleets.c.folder == request["folder"])
    if row := connection.execute(query).mappings().first():
        return row
    raise unknown_fleet(request["fleet"])


def jobs_of(name: str) -> ColumnElement[bool]:
    return and_(jobs.c.kind.startswith("fleet-"), jobs.c.request["fleet"].as_string() == name)


def _is_being_delivered_to(connection: Connection, name: str) -> bool:
    query = select(jobs.c.id).where(jobs.c.status.in_(OPEN), jobs.c.kind == "fleet-delivery", jobs_of(name))
    return connection.scalar(query.limit(1)) is not None


def count_meters(db: Database, name: str) -> int:
    return int(db.all(select(func.count().label("meters")).where(fleet_meters.c.fleet == name))[0]["meters"])


def _describe(db: Database, row: RowMapping) -> FleetInfo:
    latest = db.first(newest_first("run", row["name"]).with_only_columns(*fleet_runs.c["number", "as_of"]).limit(1))
    return FleetInfo(
        name=row["name"],
        created_at=row["created_at"],
        options=options_of(row),
        meters=count_meters(db, row["name"]),
        run=latest["number"] if latest else None,
        as_of=latest["as_of"] if latest else None,
    )


def get_fleet(db: Database, name: str) -> FleetInfo:
    return _describe(db, fleet_row(db, name))


def list_fleets(db: Database, paging: Paging = FIRST_PAGE) -> Page[FleetInfo]:
    return read_page(db, select(fleets).order_by(fleets.c.name), paging, lambda row: _describe(db, row))


def put_fleet(db: Database, name: str, options: FleetOptions) -> FleetInfo:
    new = options.model_dump(mode="json")
    with db.changing() as connection:
        old = connection.scalar(select(fleets.c.options).where(fleets.c.name == name))
        if old is None:
            connection.execute(fleets.insert().values(name=name, folder=uuid.uuid4().hex, options=new))
        else:
            _check_grid_stays(connection, name, old, new)
            rescheduled = {} if old["run_at"] == new["run_at"] else {"scheduled_at": now()}
            connection.execute(fleets.update().where(fleets.c.name == name).values(options=new, **rescheduled))
    return get_fleet(db, name)


def _check_grid_stays(connection: Connection, name: str, old: dict[str, Any], new: dict[str, Any]) -> None:
    changed = [field for field in FIXED_BY_DELIVERIES if old[field] != new[field]]
    if not changed:
        return
    if _is_being_delivered_to(connection, name) or last_number(connection, "delivery", name):
        raise Conflict(
            f"Fleet '{name}' has deliveries, so its `{changed[0]}` must stay {old[changed[0]] or 'unset'}. Send that "
            "again with the other fields, or create another fleet.",
            "fleet_in_use",
            changed,
        )
