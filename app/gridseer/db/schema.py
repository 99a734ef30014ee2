"""The tables as they are today. A change here needs a migration, and a test checks that they agree."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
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
