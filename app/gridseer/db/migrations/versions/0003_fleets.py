"""Add stored fleets."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

MOMENT = sa.DateTime(timezone=True)


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def _create(name: str, key: dict[str, Any], *columns: sa.Column[Any]) -> None:
    fleet = sa.Column("fleet", sa.String, sa.ForeignKey("fleets.name", ondelete="CASCADE"), primary_key=True)
    own_key = [sa.Column(part, kind, primary_key=True, autoincrement=False) for part, kind in key.items()]
    op.create_table(name, fleet, *own_key, *columns)


def _create_numbered(name: str, *columns: sa.Column[Any]) -> None:
    _create(name, {"number": sa.Integer}, *_required(created_at=MOMENT, by=sa.String), *columns)


def _create_revocable(name: str, *columns: sa.Column[Any]) -> None:
    revocation = _optional(revoked_at=MOMENT, revoked_by=sa.String, revoked_reason=sa.String, revoked_run=sa.Integer)
    _create_numbered(name, *_optional(run=sa.Integer), *revocation, *columns)


def upgrade() -> None:
    op.create_table(
        "fleets",
        sa.Column("name", sa.String, primary_key=True),
        *_required(folder=sa.String, created_at=MOMENT, options=sa.JSON, scheduled_at=MOMENT),
        *_optional(kept_from=sa.Date),
    )
    _create("fleet_meters", {"meter_id": sa.String}, *_optional(group=sa.String, known=sa.JSON, settled=sa.JSON))
    _create_revocable(
        "fleet_deliveries",
        sa.Column("data_sha256", sa.String, nullable=False, index=True),
        *_required(request=sa.JSON, first_day=sa.Date, last_day=sa.Date, summary=sa.JSON),
    )
    _create_revocable(
        "fleet_decisions",
        *_required(meter_id=sa.String, channel=sa.String, start=sa.BigInteger, end=sa.BigInteger),
        *_required(action=sa.String, entered=sa.JSON, reason=sa.String, last_delivery=sa.Integer),
    )
    _create_numbered(
        "fleet_runs",
        *_required(as_of=sa.Date, first_day=sa.Date, options=sa.JSON, summary=sa.JSON),
        *_required(scorecard=sa.JSON, replaced=sa.JSON, path=sa.String, sha256=sa.String),
        *_optional(outlook=sa.JSON, trained_on=sa.Date),
    )
    _create(
        "fleet_rates",
        {"day": sa.Date, "group": sa.String, "run": sa.Integer},
        *_required(expected=sa.Integer, online=sa.Integer, silent=sa.Integer, partial=sa.Integer),
    )
    _create_numbered("fleet_periods", *_required(start=sa.Date, end=sa.Date, run=sa.Integer))
    _create(
        "fleet_files",
        {"path": sa.String},
        *_required(sha256=sa.String, layer=sa.String, rows=sa.BigInteger, first_slot=sa.Integer, end_slot=sa.Integer),
        *_required(first_number=sa.Integer, last_number=sa.Integer),
        *_required(first_instant=sa.BigInteger, last_instant=sa.BigInteger),
        *_optional(retired_at=MOMENT),
    )
