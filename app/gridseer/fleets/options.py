"""What a caller says about a fleet."""

from datetime import datetime, time
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, field_validator

from gridseer.errors import InvalidInput
from gridseer.gaps.options import FillOptions, MeterOptions, MethodName
from gridseer.gaps.tariff import Tariff
from gridseer.online_rate.options import MAX_DISTRICTS, Threshold
from gridseer.online_rate.tabulation.options import Label
from gridseer.readings import Kind
from gridseer.tables.meters.options import MeterFileOptions
from gridseer.timeline.periods import CalendarDay, WallTime
from gridseer.timeline.steps import Step
from gridseer.timeline.units import DAY_SECONDS
from gridseer.training import Options

# What a run learns from: the weeks before the first step that it settles.
HISTORY_DAYS = 42


def _divides_a_day(text: str) -> str:
    try:
        step = Step.parse(text)
    except InvalidInput as error:
        raise ValueError(error.detail) from error
    if DAY_SECONDS % step.seconds:
        raise ValueError("A fleet is settled day by day, so its step must divide a day, as PT15M, PT1H and P1D do.")
    return step.iso


class FleetOptions(MeterOptions):
    """`kind`, `step` and `timezone` are fixed by the first delivery. The others apply from the next run."""

    step: Annotated[str, Field(max_length=40), AfterValidator(_divides_a_day)] = Field(
        description="The length of a step, as an ISO 8601 duration that divides a day."
    )
    stamps: Literal["start", "end"] | None = Field(
        default=None, description="Whether deliveries' times start or end their interval, unless one says otherwise."
    )
    day_first: bool | None = Field(default=None, description="True if `03/04/2025` in a delivery is 3 April.")
    method: MethodName = Field(default="auto", description="How gaps are estimated, as in `POST /v1/impute`.")
    decimals: int | None = Field(default=None, ge=0, le=9, description="Round estimates to this many places.")
    replace_suspect: bool | None = Field(default=None, description="As in `POST /v1/impute`.")
    multiplier_applied: bool | None = Field(default=None, description="As in `POST /v1/impute`.")
    tariff: Tariff | None = Field(default=None, description="Bands of the week to total separately.")
    target: Threshold | Annotated[dict[Label, Threshold], Field(max_length=MAX_DISTRICTS + 1)] | None = Field(
        default=None, description="The collection target, as `threshold` in `POST /v1/online-rate/forecast`."
    )
    run_at: WallTime | None = Field(
        default=None, description="The time of the daily run, on the fleet's clock, or in UTC without a `timezone`."
    )
    retention_days: int | None = Field(
        default=None,
        ge=2 * HISTORY_DAYS,
        le=36_500,
        description="Erase readings once they are this many days old. By default nothing is erased.",
    )

    @field_validator("run_at")
    @classmethod
    def _on_own_clock(cls, run_at: time | None) -> time | None:
        if run_at and run_at.tzinfo:
            raise ValueError("Write it like 02:30, with no UTC offset, and give the fleet a `timezone`.")
        return run_at

    @property
    def steps_a_day(self) -> int:
        return DAY_SECONDS // Step.parse(self.step).seconds

    def for_filling(self) -> FillOptions:
        return FillOptions(**{name: value for name, value in self if name in FillOptions.model_fields})

    def local_time(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.timezone or "UTC"))


class DeliveryOptions(MeterFileOptions):
    kind: Kind | None = Field(
        default=None, description="By default, the fleet's. `register` reads anchor the gaps of a fleet of intervals."
    )
    channel: str | None = Field(
        default=None, max_length=200, description="The channel of a file that has one for each meter, such as `export`."
    )
    again: bool = Field(default=False, description="Take this file in although it was delivered and withdrawn.")


class NewRun(Options):
    as_of: CalendarDay | None = Field(default=None, description="Settle every day before this. By default, today.")
