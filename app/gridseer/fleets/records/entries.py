"""What deliveries, decisions, runs and closed periods share: each fleet numbers its own from 1."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, RowMapping, Select, Table, func, select
from typing_extensions import TypedDict

from gridseer.db.database import Database
from gridseer.db.schema import fleet_decisions, fleet_deliveries, fleet_periods, fleet_runs, now
from gridseer.errors import NotFound

EntryKind = Literal["delivery", "decision", "run", "period"]
TABLES: dict[EntryKind, Table] = {
    "delivery": fleet_deliveries,
    "decision": fleet_decisions,
    "run": fleet_runs,
    "period": fleet_periods,
}


class Revocation(TypedDict):
    """Who withdrew or undid it. `run` is the first run to do without it, and null until there is one."""

    at: datetime
    by: str
    reason: str
    run: int | None


def newest_first(kind: EntryKind, fleet: str) -> Select[*tuple[Any, ...]]:
    table = TABLES[kind]
    return select(table).where(table.c.fleet == fleet).order_by(table.c.number.desc())


def last_number(connection: Connection, kind: EntryKind, fleet: str) -> int:
    table = TABLES[kind]
    return connection.scalar(select(func.max(table.c.number)).where(table.c.fleet == fleet)) or 0


def add_entry(connection: Connection, kind: EntryKind, fleet: str, **columns: Any) -> RowMapping:
    """Add the next entry, within `Database.changing`."""
    table, number = TABLES[kind], last_number(connection, kind, fleet) + 1
    insertion = table.insert().values(fleet=fleet, number=number, **columns)
    return connection.execute(insertion.returning(table)).mappings().one()


def entry_row(db: Database, kind: EntryKind, fleet: str, number: int) -> RowMapping:
    if row := db.first(newest_first(kind, fleet).filter_by(number=number)):
        return row
    raise NotFound(f"Fleet '{fleet}' has no {kind} {number}. Check the fleet's list of them.", f"unknown_{kind}")


def revoke(db: Database, kind: EntryKind, fleet: str, number: int, by: str, reason: str) -> RowMapping:
    """Mark an entry, so that the next run does without it. One that is marked already stays as it is."""
    table = TABLES[kind]
    standing = table.update().where(table.c.fleet == fleet, table.c.number == number, table.c.revoked_at.is_(None))
    db.write(standing.values(revoked_at=now(), revoked_by=by, revoked_reason=reason))
    return entry_row(db, kind, fleet, number)


def revocation_of(row: RowMapping) -> Revocation | None:
    if not row["revoked_at"]:
        return None
    return Revocation(at=row["revoked_at"], by=row["revoked_by"], reason=row["revoked_reason"], run=row["revoked_run"])


def mark_taken_in(connection: Connection, kind: EntryKind, fleet: str, run: int, last: int, revoked: list[int]) -> None:
    """Record that a run saw the entries up to `last`, and these revocations."""
    table = TABLES[kind]
    own = table.update().where(table.c.fleet == fleet)
    connection.execute(own.where(table.c.number <= last, table.c.run.is_(None)).values(run=run))
    connection.execute(own.where(table.c.number.in_(revoked)).values(revoked_run=run))
