"""Billing periods that have been closed."""

from datetime import date, datetime
from typing import Self

from pydantic import Field, model_validator
from sqlalchemy import RowMapping, select
from typing_extensions import TypedDict

from gridseer.db.database import Database
from gridseer.db.paging import FIRST_PAGE, Page, Paging, read_page
from gridseer.db.schema import fleet_periods
from gridseer.errors import Conflict
from gridseer.fleets.records.entries import add_entry, entry_row, newest_first
from gridseer.fleets.records.fleets import fleet_row
from gridseer.fleets.records.runs import run_row
from gridseer.timeline.periods import CalendarDay
from gridseer.training import Options


class BillingPeriod(Options):
    start: CalendarDay = Field(description="The period's first day.")
    end: CalendarDay = Field(description="The day after its last.")

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.end <= self.start:
            raise ValueError("`end` must be after `start`. For one whole day, `end` is the next day.")
        return self


class ClosedPeriod(TypedDict):
    """A period as `run` published it. Read with that `run` for what was billed."""

    period: int
    start: date
    end: date
    run: int
    created_at: datetime
    by: str


def as_period(row: RowMapping) -> ClosedPeriod:
    return ClosedPeriod(
        period=row["number"],
        start=row["start"],
        end=row["end"],
        run=row["run"],
        created_at=row["created_at"],
        by=row["by"],
    )


def list_periods(db: Database, fleet: str, paging: Paging = FIRST_PAGE) -> Page[ClosedPeriod]:
    fleet_row(db, fleet)
    return read_page(db, newest_first("period", fleet), paging, as_period)


def close_period(db: Database, fleet: str, period: BillingPeriod, by: str) -> ClosedPeriod:
    """Close a period at the latest run. Closing the same one again changes nothing."""
    with db.changing() as connection:
        run = run_row(db, fleet, None)
        own = select(fleet_periods).filter_by(fleet=fleet)
        overlapping = own.where(fleet_periods.c.start < period.end, fleet_periods.c.end > period.start)
        if other := connection.execute(overlapping).mappings().first():
            if (other["start"], other["end"]) == (period.start, period.end):
                return as_period(other)
            message = f"Period {other['number']}, from {other['start']} to {other['end']}, is closed and overlaps this."
            raise Conflict(f"{message} Correct the dates.", "period_overlaps", ["start", "end"])
        if period.end > run["as_of"]:
            message = f"Only the days before {run['as_of']} are settled. Start a run first, or correct `end`."
            raise Conflict(message, "period_not_settled", ["end"])
        return as_period(add_entry(connection, "period", fleet, by=by, run=run["number"], **period.model_dump()))


def reopen_period(db: Database, fleet: str, number: int) -> None:
    fleet_row(db, fleet)
    entry_row(db, "period", fleet, number)
    db.write(fleet_periods.delete().filter_by(fleet=fleet, number=number))
