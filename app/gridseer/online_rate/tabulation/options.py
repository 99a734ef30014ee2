"""What a caller can say about a fleet when its daily table is built from raw readings."""

from datetime import date
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from gridseer.timeline.periods import CalendarDay, Zone
from gridseer.training import Options

MAX_ROSTER_ENTRIES = 200_000
MAX_MISSED_ROWS = 2_000_000
MOST_DAILY_ENERGY = 1e15

Label = Annotated[str, StringConstraints(min_length=1, max_length=200, strip_whitespace=True)]


class RosterEntry(Options):
    """A meter's time in service. One that moved to another district has an entry for each stay."""

    meter_id: Label = Field(description="The meter, as the readings name it.")
    group: Label | None = Field(default=None, description="Its district.")
    installed: date | None = Field(default=None, description="The first day it is expected. By default, all along.")
    removed: date | None = Field(default=None, description="The day it was removed, from which it is not expected.")
    daily_energy: float | None = Field(
        default=None, ge=0, le=MOST_DAILY_ENERGY, description="What it usually measures in a day, for the work list."
    )

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.installed and self.removed and self.removed < self.installed:
            raise ValueError(f"Meter {self.meter_id!r} has `removed` before `installed`. Correct one of the dates.")
        return self


class MissedDay(Options):
    """A day on which a meter lacked readings."""

    meter_id: Label = Field(description="The meter, as the roster names it.")
    date: CalendarDay = Field(description="The day.")
    completeness: float = Field(default=0.0, ge=0, le=1, description="The share of the day's readings that came.")


class Zoned(Options):
    timezone: Zone | None = Field(
        default=None, description="IANA name of the zone whose days are counted. By default, days are as stamped."
    )


class AttendanceOptions(Options):
    retire_after_days: int | None = Field(
        default=None,
        ge=0,
        le=3_660,
        description="How long a silent meter that no roster lists stays expected. By default, for good.",
    )
    min_completeness: float = Field(
        default=1.0, gt=0, le=1, description="The share of a day's readings that makes a meter online, not partial."
    )
    step_minutes: int | None = Field(
        default=None, ge=1, le=1_440, description="The minutes between readings, for meters that don't state a step."
    )


class TabulateOptions(AttendanceOptions):
    first_day: CalendarDay | None = Field(
        default=None, description="The table's first day. By default, the first whole one."
    )
    last_day: CalendarDay | None = Field(
        default=None, description="The table's last day; set it to count days on which no meter sent anything."
    )


class Tabulation(TabulateOptions, Zoned):
    pass
