"""What a caller can say about a fleet when its daily table is built from raw readings."""

from datetime import date
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from gridseer.timeline.periods import CalendarDay
from gridseer.training import Options

MAX_ROSTER_ENTRIES = 200_000


Label = Annotated[str, StringConstraints(min_length=1, max_length=200, strip_whitespace=True)]


class RosterEntry(Options):
    """A meter's time in service. One that moved to another district has an entry for each stay."""

    meter_id: Label = Field(description="The meter, as the readings name it.")
    group: Label | None = Field(default=None, description="Its district.")
    installed: date | None = Field(default=None, description="The first day it is expected. By default, all along.")
    removed: date | None = Field(default=None, description="The day it was removed, from which it is not expected.")

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.installed and self.removed and self.removed < self.installed:
            raise ValueError(f"Meter {self.meter_id!r} has `removed` before `installed`. Correct one of the dates.")
        return self


class TabulateOptions(Options):
    retire_after_days: int = Field(
        default=30, ge=0, le=3_660, description="How long a silent meter that no roster lists stays expected."
    )
    min_completeness: float = Field(
        default=1.0, gt=0, le=1, description="The share of a day's readings that makes a meter online, not partial."
    )
    step_minutes: int | None = Field(
        default=None, ge=1, le=1_440, description="The minutes between readings, for meters that don't state a step."
    )
    first_day: CalendarDay | None = Field(
        default=None, description="The table's first day. By default, the first whole one."
    )
    last_day: CalendarDay | None = Field(
        default=None, description="The table's last day; set it to count days on which no meter sent anything."
    )
