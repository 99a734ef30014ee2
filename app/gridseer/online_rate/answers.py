"""What the online-rate routes answer. Rates are on the training table's scale, fraction or per cent."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from gridseer.findings import Finding
from gridseer.training import Estimate


class RatePredictions(TypedDict):
    """An estimate of each row's rate from that day's own figures, in the order of the rows."""

    predictions: list[Estimate]
    findings: list[Finding]


class DayForecast(Estimate):
    """One day's rate.

    `breach_probability` is the chance of a rate below the threshold, where there is one. `meters_offline` is the
    number of meters that `value` leaves offline, where the fleet's size is known.
    """

    date: str
    breach_probability: NotRequired[float]
    meters_offline: NotRequired[int]


class RecentCause(TypedDict):
    """A cause's mean over the last three days beside its usual level, both in the column's own unit.

    `points_lost` is how many points of the rate go with the recent level, going by the training table. `scope` is
    `fleet` where the table has the cause for the whole fleet alone.
    """

    name: str
    scope: Literal["district", "fleet"]
    recent: float
    usual: float
    points_lost: float


class PastDay(TypedDict):
    """A day's rate as it was."""

    date: str
    value: float


class Outlook(TypedDict):
    """The days ahead, and the recent causes with the costliest first.

    With a `threshold`, `breach_probability` is the chance that at least one of the days falls below it.
    `expected_meter_days_lost` is the mean number of meters offline, summed over the days. `past` has the last 28 days.
    """

    forecasts: list[DayForecast]
    past: list[PastDay]
    reason: str
    expected_meter_days_lost: NotRequired[float]
    threshold: NotRequired[float]
    breach_probability: NotRequired[float]
    meters_expected: NotRequired[int]
    causes: list[RecentCause]


class DistrictForecast(Outlook):
    """One district's outlook. `rank` 1 is the first by `rank_by`; without a threshold, by default, the lowest."""

    district: str
    rank: int
    latest_rate: float
    history_days: int


class Forecast(Outlook):
    """The whole fleet's outlook from `origin`, the last day of the history, and each district's by rank."""

    origin: str
    districts: list[DistrictForecast]
    findings: list[Finding]
