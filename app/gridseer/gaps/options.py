"""What a caller can choose about a fill, whether the readings come as JSON or as a file."""

from datetime import date, timedelta
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gridseer.gaps.tariff import Tariff
from gridseer.readings import Kind
from gridseer.timeline.calendars import Country
from gridseer.timeline.periods import Period, Zone
from gridseer.training import Options

MethodName = Literal["auto", "lowess", "linear", "like_day", "vee"]
MeterId = Annotated[str, StringConstraints(min_length=1, max_length=200)]

MAX_METERS = 100_000
MAX_REFERENCES = 8
ALL_OTHERS = "*"  # among `reference_meters`


class MeterOptions(Options):
    """How to understand the readings."""

    kind: Kind = Field(description="`interval` (energy in each step), `power`, or `register` (a cumulative dial).")
    timezone: Zone | None = Field(
        default=None,
        description="IANA name of the meters' clock. Without it, times with no offset are a plain regular clock.",
    )
    country: Country | None = Field(
        default=None, description="Whose public holidays apply, such as `CN`, `GB` or `US-CA`."
    )
    holidays: list[date] = Field(
        default=[], max_length=5000, description="The caller's own holidays and shutdown days."
    )
    level: float = Field(
        default=0.8, ge=0.01, le=0.999, description="The share of outcomes that the bounds should hold."
    )


class FillOptions(MeterOptions):
    method: MethodName = Field(
        default="auto",
        description="`auto` blends whatever does best on the meter's own hidden readings. `lowess` is the published "
        "self-tuning search, and `vee` the industry's standard rules.",
    )
    max_gap: timedelta | None = Field(
        default=None,
        ge=timedelta(0),
        le=timedelta(days=36_500),
        description="The longest gap to fill, as an ISO 8601 duration. The default is 35 days given two weeks of "
        "readings, else 7 (21 for daily readings), at least 3 steps, and no limit where the gap's total is known.",
    )
    decimals: int | None = Field(
        default=None, ge=0, le=9, description="Round fills to this many places, keeping totals."
    )
    period: Period | None = Field(
        default=None, description="Answer for this period alone; other readings serve as history."
    )
    replace_suspect: bool | None = Field(
        default=None,
        description="Left out, values that can't be true are replaced by estimates. `true` also replaces doubtful "
        "ones, and `false` none. Originals are kept.",
    )
    multiplier_applied: bool | None = Field(
        default=None,
        description="Where a file states a multiplier: whether its values already include it. If not, it is applied.",
    )
    tariff: Tariff | None = Field(default=None, description="Bands of the week to total separately.")
    meters: list[MeterId] = Field(
        default=[],
        max_length=MAX_METERS,
        description="The meters expected. One that sent nothing is answered with a finding.",
    )
    reference_meters: list[MeterId] = Field(
        default=[],
        max_length=MAX_REFERENCES,
        description="Meters of the same batch that `auto` may lean on. `*` pools all the others.",
    )
