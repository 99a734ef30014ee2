"""A fleet's meters, and what is known of each: its roster entries and its facts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, RowMapping, bindparam, select
from typing_extensions import TypedDict

from gridseer.db.database import Database
from gridseer.db.paging import Page, Paging, read_page
from gridseer.db.schema import fleet_meters
from gridseer.errors import InvalidInput
from gridseer.fleets.records.fleets import fleet_row
from gridseer.gaps.facts import ChannelFacts
from gridseer.online_rate.tabulation.options import RosterEntry


class FleetMeter(TypedDict):
    """A meter. `group` is that of its last roster entry, or else the one that a delivery named."""

    meter_id: str
    group: str | None
    roster: list[RosterEntry]
    facts: list[ChannelFacts]


class MeterSearch(Paging):
    meter_id: str | None = Field(
        default=None, max_length=200, pattern=r"^[^\x00]*$", description="Only the meters whose id starts with this."
    )


class MetersChanged(TypedDict):
    """How many meters were named, and how many of those are new to the fleet. The next run applies the change."""

    meters: int
    joined: int


def _as_meter(row: RowMapping) -> FleetMeter:
    known = row["known"] or {}
    roster = [RosterEntry.model_validate(entry) for entry in known.get("roster", [])]
    facts = [ChannelFacts.model_validate(entry) for entry in known.get("facts", [])]
    return FleetMeter(
        meter_id=row["meter_id"], group=(roster and roster[-1].group) or row["group"], roster=roster, facts=facts
    )


def list_meters(db: Database, fleet: str, search: MeterSearch) -> Page[FleetMeter]:
    fleet_row(db, fleet)
    query = select(fleet_meters).filter_by(fleet=fleet).order_by(fleet_meters.c.meter_id)
    if search.meter_id:
        query = query.where(fleet_meters.c.meter_id.startswith(search.meter_id, autoescape=True))
    return read_page(db, query, search, _as_meter)


def has_meter(db: Database, fleet: str, meter_id: str) -> bool:
    return db.first(select(fleet_meters.c.meter_id).filter_by(fleet=fleet, meter_id=meter_id)) is not None


def describe_meters(
    db: Database, fleet: str, roster: Sequence[RosterEntry], facts: Sequence[ChannelFacts]
) -> MetersChanged:
    """Replace the roster entries, and the facts, of the meters that each list names. `roster` is in order of time."""
    fleet_row(db, fleet)
    stated: defaultdict[str, dict[str, list[Any]]] = defaultdict(dict)
    for stay in roster:
        stated[stay.meter_id].setdefault("roster", []).append(stay.model_dump(mode="json"))
    for entry in facts:
        own, given = (
            stated[entry.meter_id].setdefault("facts", []),
            entry.model_dump(mode="json", exclude_defaults=True),
        )
        if given.keys() - {"meter_id", "channel"}:
            own.append(given)
    if any("\0" in text for text in (*stated, *(stay.group or "" for stay in roster))):
        raise InvalidInput("A meter's id or group holds a NUL character. Remove it.", fields=["roster", "facts"])
    with db.changing() as connection:
        stored = _stored(connection, fleet, "known")
        known = {meter_id: (stored.get(meter_id) or {}) | new for meter_id, new in stated.items()}
        return MetersChanged(meters=len(known), joined=_set(connection, fleet, "known", known, stored))


def join_meters(connection: Connection, fleet: str, groups: Mapping[str, str]) -> None:
    """Add the meters of a delivery, each with the group that the file names, if any."""
    stored = _stored(connection, fleet, "group")
    _set(connection, fleet, "group", {meter: group or stored.get(meter) for meter, group in groups.items()}, stored)


def mark_settled(connection: Connection, fleet: str, known: Mapping[str, Any]) -> None:
    """Record what a run knew of these meters."""
    _set(connection, fleet, "settled", known, dict.fromkeys(known, ...))


def _stored(connection: Connection, fleet: str, column: str) -> dict[str, Any]:
    rows = connection.execute(select(*fleet_meters.c["meter_id", column]).filter_by(fleet=fleet))
    return {row[0]: row[1] for row in rows}


def _set(connection: Connection, fleet: str, column: str, values: Mapping[str, Any], stored: Mapping[str, Any]) -> int:
    """Write what differs from `stored`, and return how many meters were added."""
    added = [
        {"fleet": fleet, "meter_id": meter, column: value} for meter, value in values.items() if meter not in stored
    ]
    changed = [{"meter": meter, column: value} for meter, value in values.items() if stored.get(meter, value) != value]
    if added:
        connection.execute(fleet_meters.insert(), added)
    if changed:
        own = fleet_meters.update().where(fleet_meters.c.fleet == fleet, fleet_meters.c.meter_id == bindparam("meter"))
        connection.execute(own, changed)
    return len(added)
