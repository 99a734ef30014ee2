"""Add events and webhooks."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("type", sa.String, nullable=False),
        sa.Column("fleet", sa.String, index=True),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Column("scope", sa.String, nullable=False),
        sa.Column("caused_by", sa.String),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("created_by", sa.String, nullable=False),
        sa.Column("url", sa.String, nullable=False),
        sa.Column("types", sa.JSON, nullable=False),
        sa.Column("fleet", sa.String),
        sa.Column("secret", sa.String, nullable=False),
    )
    op.create_table(
        "webhook_messages",
        sa.Column("webhook", sa.String, sa.ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("event", sa.BigInteger, sa.ForeignKey("events.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("attempts", sa.JSON, nullable=False),
        sa.Column("due_at", MOMENT, index=True),
    )
