"""What people decide about held steps. A decision takes effect in the next run, and can be undone."""

from datetime import date, datetime
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, StringConstraints, model_validator
from sqlalchemy import RowMapping, func, select
from typing_extensions import TypedDict

from gridseer.arrays import IntArray
from gridseer.db.database import Database
from gridseer.db.paging import Page, Paging, read_page
from gridseer.db.schema import fleet_deliveries
from gridseer.error_codes import ABSURD
from gridseer.errors import InvalidInput
from gridseer.fleets.days import FleetDays
from gridseer.fleets.records.entries import Revocation, add_entry, newest_first, revocation_of, revoke
from gridseer.fleets.records.fleets import fleet_row, options_of
from gridseer.fleets.views.publication import MeterName, Publication
from gridseer.storage.store import Store
from gridseer.timeline.clock import Clock
from gridseer.timeline.periods import Moment
from gridseer.training import Options

Action = Literal["accept", "replace", "enter"]
MAX_ENTERED_VALUES = 10_000


class Reasoned(Options):
    reason: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000, pattern=r"^[^\x00]*$")
    ] = Field(description="Why, for whoever audits this later.")


class NewDecision(Reasoned):
    """A decision on the steps from `start` to before `end`. A reading that arrives after it overrules it."""

    meter_id: MeterName = Field(description="The meter.")
    channel: str | None = Field(default=None, max_length=200, description="Its channel, if it has several.")
    start: Moment = Field(description="The first step. Without a UTC offset, it is on the fleet's clock.")
    end: Moment = Field(description="The end of the last step.")
    action: Action = Field(
        description="`accept` takes the readings as they were sent, `replace` estimates in their place, and `enter` "
        "takes `values`."
    )
    values: list[Annotated[float, Field(gt=-ABSURD, lt=ABSURD)]] = Field(
        default=[],
        max_length=MAX_ENTERED_VALUES,
        description="For `enter`: a value for each step, as the meter should have sent it, before any multiplier.",
    )

    @model_validator(mode="after")
    def _has_values_to_enter(self) -> Self:
        if bool(self.values) != (self.action == "enter"):
            raise ValueError("Give `values` with the action `enter`, and with no other.")
        return self


class Decision(TypedDict):
    """`by` is the name of the key that decided. `run` is the first run to apply it, and null until there is one."""

    decision: int
    meter_id: str
    channel: str
    start: str
    end: str
    action: Action
    values: list[float]
    reason: str
    created_at: datetime
    by: str
    run: int | None
    undone: Revocation | None


class DecisionsQuery(Paging):
    meter_id: MeterName | None = Field(default=None, description="One meter. By default, all.")


def as_decision(row: RowMapping, clock: Clock) -> Decision:
    return Decision(
        decision=row["number"],
        meter_id=row["meter_id"],
        channel=row["channel"],
        start=clock.iso(row["start"]),
        end=clock.iso(row["end"]),
        action=row["action"],
        values=[value for _, value in row["entered"]],
        reason=row["reason"],
        created_at=row["created_at"],
        by=row["by"],
        run=row["run"],
        undone=revocation_of(row),
    )


def _clock(db: Database, fleet: str) -> Clock:
    return Clock(options_of(fleet_row(db, fleet)).timezone)


def list_decisions(db: Database, fleet: str, query: DecisionsQuery) -> Page[Decision]:
    clock, rows = _clock(db, fleet), newest_first("decision", fleet)
    chosen = rows.filter_by(meter_id=query.meter_id) if query.meter_id else rows
    return read_page(db, chosen, query, lambda row: as_decision(row, clock))


def undo_decision(db: Database, fleet: str, number: int, by: str, reason: str) -> Decision:
    clock = _clock(db, fleet)
    return as_decision(revoke(db, "decision", fleet, number, by, reason), clock)


def decide(store: Store, fleet: str, new: NewDecision, by: str) -> Decision:
    publication = Publication(store, fleet, None)
    series, days = publication.one_series(new.meter_id, new.channel).iloc[0], publication.days
    first_step = max(series["first_step"], days.start(max(publication.run["first_day"], publication.kept_from)))
    instants = _steps_of(new, days, first_step, publication.run["as_of"])
    if new.values and len(new.values) != len(instants):
        message = f"`values` has {len(new.values):,} entries for {len(instants):,} steps. Give one for each step."
        raise InvalidInput(message, "wrong_length", ["values", "start", "end"])
    # A delivery that no run has taken in yet is news to whoever decides, too.
    seen = select(func.max(fleet_deliveries.c.number)).filter_by(fleet=fleet).where(fleet_deliveries.c.run.is_not(None))
    with store.db.changing() as connection:
        row = add_entry(
            connection,
            "decision",
            fleet,
            by=by,
            meter_id=new.meter_id,
            channel=series["channel"],
            start=int(instants[0]),
            end=days.step_after(int(instants[-1])),
            action=new.action,
            entered=list(zip(instants.tolist(), new.values, strict=False)),
            reason=new.reason,
            last_delivery=connection.scalar(seen),
        )
    return as_decision(row, days.clock)


def _steps_of(new: NewDecision, days: FleetDays, first_step: int, as_of: date) -> IntArray:
    start, end = days.clock.instant(new.start), days.clock.instant(new.end)
    published_end = days.step_after(days.start(as_of)) if days.closed else days.start(as_of)
    if not first_step <= start < end <= published_end:
        first, last = (days.clock.iso(min(instant, published_end)) for instant in (first_step, published_end))
        raise InvalidInput(
            f"A decision concerns published steps, and this meter's run from {first} to {last}. Give a `start` and a "
            "later `end` between those.",
            "not_published",
            ["start", "end"],
        )
    first_day, last_day = days.days_of(np.array([start, end]))
    edges = days.axis(first_day, last_day + 1).edges
    if not np.isin([start, end], edges).all():
        message = f"`start` and `end` must fall where steps of {days.step.iso} begin. Correct them."
        raise InvalidInput(message, "stamps_off_grid", ["start", "end"])
    return edges[(start <= edges) & (edges < end)]
