"""The record of a fleet's deliveries."""

from collections.abc import Collection
from datetime import date, datetime
from typing import Any

from sqlalchemy import RowMapping, func, select

from gridseer.db.database import Database
from gridseer.db.paging import FIRST_PAGE, Page, Paging, read_page
from gridseer.db.schema import fleet_deliveries
from gridseer.errors import InvalidInput
from gridseer.fleets.records.entries import Revocation, entry_row, newest_first, revocation_of, revoke
from gridseer.fleets.records.fleets import fleet_row
from gridseer.jobs.fleet_results import DeliverySummary
from gridseer.readings import Kind


class Delivery(DeliverySummary):
    """A file that was taken in. `run` is the first run that saw it, and null until there is one."""

    delivery: int
    created_at: datetime
    by: str
    filename: str
    sha256: str
    kind: Kind
    first_day: date
    last_day: date
    run: int | None
    withdrawn: Revocation | None


def as_delivery(row: RowMapping) -> Delivery:
    summary: DeliverySummary = row["summary"]
    return Delivery(
        delivery=row["number"],
        created_at=row["created_at"],
        by=row["by"],
        filename=row["request"]["filename"],
        sha256=row["data_sha256"],
        kind=row["request"]["kind"],
        first_day=row["first_day"],
        last_day=row["last_day"],
        run=row["run"],
        withdrawn=revocation_of(row),
        **summary,
    )


def list_deliveries(db: Database, fleet: str, paging: Paging = FIRST_PAGE) -> Page[Delivery]:
    fleet_row(db, fleet)
    return read_page(db, newest_first("delivery", fleet), paging, as_delivery)


def get_delivery(db: Database, fleet: str, number: int) -> Delivery:
    fleet_row(db, fleet)
    return as_delivery(entry_row(db, "delivery", fleet, number))


def withdraw_delivery(db: Database, fleet: str, number: int, by: str, reason: str) -> Delivery:
    fleet_row(db, fleet)
    return as_delivery(revoke(db, "delivery", fleet, number, by, reason))


def earlier_delivery(db: Database, request: dict[str, Any]) -> RowMapping | None:
    """Return the delivery of which this would be a duplicate.

    A withdrawn file may come back on purpose, or to be read in another way, but not by a sender's retry.
    """
    for row in db.all(newest_first("delivery", request["fleet"]).filter_by(data_sha256=request["data_sha256"])):
        earlier = row["request"]
        if row["revoked_at"]:
            is_same = not request["again"] and all(earlier[name] == request[name] for name in _READ_BY)
        else:
            is_same = earlier["kind"] == request["kind"] and _taken_from(earlier) == _taken_from(request)
        if is_same:
            return row
    return None


_READ_BY = ("kind", "channel", "options")


def _taken_from(request: dict[str, Any]) -> list[Any]:
    """One file can hold several deliveries, on its sheets or in its columns."""
    return [request["options"].get(name) for name in ("sheet", "value_columns")]


def delivered_days(db: Database, fleet: str, kind: Kind) -> tuple[date, date] | None:
    """Return the first and last day with a reading of this kind, in the deliveries that stand."""
    ends = func.min(fleet_deliveries.c.first_day).label("first"), func.max(fleet_deliveries.c.last_day).label("last")
    standing = select(*ends).where(fleet_deliveries.c.fleet == fleet, fleet_deliveries.c.revoked_at.is_(None))
    row = db.all(standing.where(fleet_deliveries.c.request["kind"].as_string() == kind))[0]
    return (row["first"], row["last"]) if row["first"] else None


def delivered_habits(db: Database, fleet: str, kind: Kind) -> tuple[list[str], list[str]]:
    """Return the channels of the deliveries that stand, and how those of this kind were stamped."""
    summary, request = fleet_deliveries.c["summary", "request"]
    columns = summary["channels"].label("channels"), summary["finding_counts"].label("codes"), request
    rows = db.all(select(*columns).filter_by(fleet=fleet, revoked_at=None))
    stamps = {stamps_of(row["request"], row["codes"]) for row in rows if row["request"]["kind"] == kind}
    return sorted({channel for row in rows for channel in row["channels"]}), sorted(stamps)


def stamps_of(request: dict[str, Any], finding_codes: Collection[str]) -> str:
    return request["options"].get("stamps") or ("end" if "stamps_end_interval" in finding_codes else "start")


def check_stamps(request: dict[str, Any], finding_codes: Collection[str], usual: Collection[str]) -> None:
    """A short file gives little evidence, and a wrong guess would move each of its readings onto its neighbour."""
    guessed = stamps_of(request, finding_codes)
    if usual and guessed not in usual and "stamps" not in request["options"] and request["kind"] != "register":
        raise InvalidInput(
            f"This file's times seem to {guessed} their intervals, unlike those of the earlier deliveries. Set "
            "`stamps` for this delivery, or once for the fleet.",
            "stamps_unclear",
            ["stamps"],
        )
