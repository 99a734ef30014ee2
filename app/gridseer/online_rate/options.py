"""What a caller can set when training, estimating and forecasting."""

import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from gridseer.columns.options import CellOptions, ColumnName
from gridseer.timeline.calendars import Country
from gridseer.training import Options, TrainingOptions

MAX_HORIZON_DAYS = 31
MAX_DISTRICTS = 500
MAX_KNOWN_AHEAD = 20
EVERY_OTHER = "*"

Threshold = Annotated[float, Field(ge=0, le=100)]
Thresholds = Threshold | Annotated[dict[ColumnName, Threshold], Field(max_length=MAX_DISTRICTS + 1)]


class RateOptions(TrainingOptions):
    target: ColumnName = Field("online_rate", description="The column of rates, as fractions or per cent.")
    date: ColumnName = Field("date", description="The column of days.")
    horizon_days: int = Field(7, ge=1, le=MAX_HORIZON_DAYS, description="How many days ahead the model forecasts.")
    group: ColumnName | None = Field(
        None, description="The column that names each row's district. One called `group` or `district` is found."
    )
    fleet_size: ColumnName | None = Field(
        None, description="The column that counts the meters expected online. Found from the table when left out."
    )
    country: Country | None = Field(
        None, description="Whose public holidays to learn from: an ISO 3166 code such as `CN`, `GB` or `US-CA`."
    )
    threshold: Thresholds | None = Field(
        None, description="The collection target, as for a forecast. The model remembers it for those that give none."
    )
    known_ahead: list[ColumnName] = Field(
        [],
        max_length=MAX_KNOWN_AHEAD,
        description="Columns of causes that are known for the days to come, such as planned outages or forecast wind.",
    )
    rfe_repeats: int = Field(100, ge=1, le=1000, description="How often RFE is repeated on resampled rows.")


class RatePredictOptions(Options):
    level: float = Field(0.8, ge=0.01, le=0.999, description="The share of outcomes that the bounds should hold.")


class ForecastOptions(RatePredictOptions, CellOptions):
    threshold: Thresholds | None = Field(
        None,
        description="The collection target: a fraction up to 1, and per cent above it. An object gives one for each "
        "district, with `*` for the whole fleet and the districts it leaves out. By default, the model's.",
    )
    rank_by: Literal["breach_probability", "meter_days_lost"] = Field(
        "breach_probability",
        description="Rank districts by their chance of missing the target, or by their expected loss.",
    )
    ahead: list[dict[ColumnName, Any]] | None = Field(
        None,
        max_length=2 * MAX_HORIZON_DAYS * MAX_DISTRICTS,
        description="Rows for the days to come: the date, the `known_ahead` columns and, unless for all, the district.",
    )
    days: int | None = Field(
        None, ge=1, le=MAX_HORIZON_DAYS, description="How many days to forecast. The model's `horizon_days` by default."
    )
    as_of: datetime.date | None = Field(
        None, description="The day of the call. Its half-collected row is left out, and a stale history is refused."
    )
    max_age_days: int = Field(
        3, ge=1, le=MAX_HORIZON_DAYS, description="How many days before `as_of` the history may end."
    )
