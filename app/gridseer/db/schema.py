"""The tables as they are today. A change here needs a migration, and a test checks that they agree."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    MetaData,
    String,
    Table,
    TypeDecorator,
)


class Moment(TypeDecorator[datetime]):
    """A time in UTC, which SQLite would hand back without its zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def now() -> datetime:
    return datetime.now(UTC)


metadata = MetaData()

revision = Table("revision", metadata, Column("number", BigInteger, nullable=False))

datasets = Table(
    "datasets",
    metadata,
    Column("id", String, primary_key=True),
    Column("created_at", Moment, nullable=False, default=now),
    Column("description", JSON, nullable=False),
    Column("path", String, nullable=False),
    Column("sha256", String, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("name", String, primary_key=True),
    Column("task", String, nullable=False),
    # Outlives deleted versions, so that a number never comes to mean another model.
    Column("last_version", Integer, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("model", String, ForeignKey("models.name"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("created_at", Moment, nullable=False, default=now),
    Column("job", String, nullable=False),
    Column("path", String, nullable=False),
    Column("sha256", String, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("provenance", JSON, nullable=False),
    Column("record", JSON, nullable=False),
)

aliases = Table(
    "aliases",
    metadata,
    Column("model", String, primary_key=True),
    Column("alias", String, primary_key=True),
    Column("version", Integer, nullable=False),
    ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.version"]),
)

promotions = Table(
    "promotions",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("at", Moment, nullable=False, default=now),
    Column("model", String, nullable=False, index=True),
    Column("alias", String, nullable=False),
    Column("version", Integer),
    Column("previous_version", Integer),
    Column("by", String, nullable=False),
    Column("job", String),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("status", String, nullable=False, index=True),
    Column("created_at", Moment, nullable=False, default=now, index=True),
    Column("finished_at", Moment),
    Column("submitted_by", String, nullable=False),
    Column("idempotency_key", String, unique=True),
    Column("request_sha256", String, nullable=False),
    Column("request", JSON, nullable=False),
    Column("stage", String, nullable=False),
    Column("fraction", Float, nullable=False),
    Column("result", JSON),
    Column("error", JSON),
)

keys = Table(
    "keys",
    metadata,
    Column("name", String, primary_key=True),
    Column("sha256", String, nullable=False, unique=True),
    Column("scope", String, nullable=False),
    Column("created_at", Moment, nullable=False, default=now),
    Column("revoked_at", Moment),
)

workers = Table(
    "workers",
    metadata,
    Column("id", String, primary_key=True),
    Column("beat_at", Moment, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("at", Moment, nullable=False, default=now),
    Column("type", String, nullable=False),
    Column("fleet", String, index=True),
    Column("data", JSON, nullable=False),
    # Keys with this scope see the event, and so does the key that caused it.
    Column("scope", String, nullable=False),
    Column("caused_by", String),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", String, primary_key=True),
    Column("created_at", Moment, nullable=False, default=now),
    Column("created_by", String, nullable=False),
    Column("url", String, nullable=False),
    Column("types", JSON, nullable=False),
    Column("fleet", String),
    Column("secret", String, nullable=False),
)

webhook_messages = Table(
    "webhook_messages",
    metadata,
    Column("webhook", String, ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
    Column("event", BigInteger, ForeignKey("events.id", ondelete="CASCADE"), primary_key=True),
    Column("status", String, nullable=False),
    Column("attempts", JSON, nullable=False),
    Column("due_at", Moment, index=True),
)

fleets = Table(
    "fleets",
    metadata,
    Column("name", String, primary_key=True),
    # Names its files, and tells it from an erased fleet of the same name.
    Column("folder", String, nullable=False),
    Column("created_at", Moment, nullable=False, default=now),
    Column("options", JSON, nullable=False),
    Column("scheduled_at", Moment, nullable=False, default=now),  # no run is due for a `run_at` before this
    Column("kept_from", Date),  # the retention period has erased the days before this
)


def _of_a_fleet(name: str, *columns: Column[Any]) -> Table:
    fleet = Column("fleet", String, ForeignKey("fleets.name", ondelete="CASCADE"), primary_key=True)
    return Table(name, metadata, fleet, *columns)


def _numbered_entry() -> list[Column[Any]]:
    return [
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("created_at", Moment, nullable=False, default=now),
        Column("by", String, nullable=False),
    ]


def _revocable_entry() -> list[Column[Any]]:
    """`run` is the first run that took the entry in, and `revoked_run` the first that did without it again."""
    return [
        *_numbered_entry(),
        Column("run", Integer),
        Column("revoked_at", Moment),
        Column("revoked_by", String),
        Column("revoked_reason", String),
        Column("revoked_run", Integer),
    ]


fleet_meters = _of_a_fleet(
    "fleet_meters",
    Column("meter_id", String, primary_key=True),
    Column("group", String),  # as a delivery named it
    Column("known", JSON(none_as_null=True)),  # its roster entries and facts
    Column("settled", JSON(none_as_null=True)),  # `known` as the latest run saw it
)

fleet_deliveries = _of_a_fleet(
    "fleet_deliveries",
    *_revocable_entry(),
    Column("request", JSON, nullable=False),
    Column("data_sha256", String, nullable=False, index=True),
    Column("first_day", Date, nullable=False),
    Column("last_day", Date, nullable=False),
    Column("summary", JSON, nullable=False),
)

fleet_decisions = _of_a_fleet(
    "fleet_decisions",
    *_revocable_entry(),
    Column("meter_id", String, nullable=False),
    Column("channel", String, nullable=False),
    Column("start", BigInteger, nullable=False),
    Column("end", BigInteger, nullable=False),
    Column("action", String, nullable=False),
    Column("entered", JSON, nullable=False),
    Column("reason", String, nullable=False),
    Column("last_delivery", Integer, nullable=False),  # a reading from a later one overrules the decision
)

fleet_runs = _of_a_fleet(
    "fleet_runs",
    *_numbered_entry(),
    Column("as_of", Date, nullable=False),
    Column("first_day", Date, nullable=False),
    Column("options", JSON, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("outlook", JSON(none_as_null=True)),
    Column("scorecard", JSON, nullable=False),
    Column("replaced", JSON, nullable=False),  # sums over the estimates that its late readings replaced
    Column("trained_on", Date),  # the `as_of` of the latest run that trained the rate model
    Column("path", String, nullable=False),  # of the work list
    Column("sha256", String, nullable=False),
)

fleet_rates = _of_a_fleet(
    "fleet_rates",
    Column("day", Date, primary_key=True),
    Column("group", String, primary_key=True),
    Column("run", Integer, primary_key=True, autoincrement=False),
    *(Column(count, Integer, nullable=False) for count in ("expected", "online", "silent", "partial")),
)

fleet_periods = _of_a_fleet(
    "fleet_periods",
    *_numbered_entry(),
    Column("start", Date, nullable=False),
    Column("end", Date, nullable=False),
    Column("run", Integer, nullable=False),
)

fleet_files = _of_a_fleet(
    "fleet_files",
    Column("path", String, primary_key=True),
    Column("sha256", String, nullable=False),
    Column("layer", String, nullable=False),
    Column("rows", BigInteger, nullable=False),
    *(Column(bound, Integer, nullable=False) for bound in ("first_slot", "end_slot", "first_number", "last_number")),
    *(Column(bound, BigInteger, nullable=False) for bound in ("first_instant", "last_instant")),
    Column("retired_at", Moment),  # other files hold its rows now, and it stays a while for those still reading it
)
