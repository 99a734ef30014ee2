"""Events in the order that they happened. Each is written in the transaction of the change that it reports."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, RowMapping, func, or_, select
from typing_extensions import TypedDict

from gridseer.access.keys import Caller, Scope
from gridseer.db.database import Database
from gridseer.db.schema import events, now, webhook_messages, webhooks
from gridseer.errors import InvalidInput

EventType = Literal[
    "job.ended",
    "run.ended",
    "district.at_risk",
    "incident.began",
    "closed_period.changed",
    "fleet.erased",
]

_NEWEST_ID = select(func.coalesce(func.max(events.c.id), 0).label("id"))


class Event(TypedDict):
    """Something that happened. `data` names districts, runs and jobs, and never a meter."""

    id: int
    type: EventType
    timestamp: datetime
    fleet: str | None
    data: dict[str, Any]


class Feed(TypedDict):
    """Events, oldest first. Send `cursor` as `after` for those that follow."""

    items: list[Event]
    cursor: int


def as_event(row: RowMapping) -> Event:
    return Event(id=row["id"], type=row["type"], timestamp=row["at"], fleet=row["fleet"], data=row["data"])


def record_event(
    connection: Connection,
    event_type: EventType,
    data: dict[str, Any],
    fleet: str | None = None,
    scope: Scope = Scope.READ,
    caused_by: str | None = None,
) -> int:
    """Add an event, and a message for each webhook that wants it.

    Call it within `Database.changing`. Its lock makes ids appear in order, so that no cursor passes over one.
    """
    event_id: int = connection.execute(_NEWEST_ID).scalar_one() + 1
    row = {"id": event_id, "type": event_type, "fleet": fleet, "data": data, "scope": scope, "caused_by": caused_by}
    connection.execute(events.insert().values(row))
    for webhook in connection.execute(select(*webhooks.c["id", "types", "fleet"])).all():
        if event_type in webhook.types and webhook.fleet in (None, fleet):
            message = {"webhook": webhook.id, "event": event_id, "status": "pending", "attempts": [], "due_at": now()}
            connection.execute(webhook_messages.insert().values(message))
    return event_id


def erase_fleet_events(connection: Connection, fleet: str) -> None:
    """Replace a fleet's events by one that says it was erased, which also keeps their ids from being used again."""
    last = record_event(connection, "fleet.erased", {}, fleet)
    connection.execute(events.delete().where(events.c.fleet == fleet, events.c.id < last))


def has_news(db: Database, caller: Caller, after: int) -> bool:
    return bool(db.first(select(events.c.id).where(events.c.id > after, _visible_to(caller)).limit(1)))


def read_feed(db: Database, caller: Caller, after: int, limit: int) -> Feed:
    newest = db.all(_NEWEST_ID)[0]["id"]
    if after > newest:
        message = f"`after` is {after}, but the newest event is {newest}. Send a cursor that this server gave, or 0."
        raise InvalidInput(message, "unknown_cursor", ["after"])
    query = select(events).where(events.c.id > after, events.c.id <= newest, _visible_to(caller))
    items = [as_event(row) for row in db.all(query.order_by(events.c.id).limit(limit))]
    return Feed(items=items, cursor=items[-1]["id"] if len(items) == limit else newest)


def _visible_to(caller: Caller) -> ColumnElement[bool]:
    return or_(events.c.caused_by == caller.name, events.c.scope.in_([scope for scope in Scope if caller.may(scope)]))
