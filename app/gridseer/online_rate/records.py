"""What an online-rate version's record holds. Rates and errors are in per cent and its points throughout."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from gridseer.cleaning import BoxPlot
from gridseer.diagnostics import Correlations, Residuals
from gridseer.flow.records import FlowRecord
from gridseer.intervals import LevelCoverage


class DroppedColumn(TypedDict):
    """A column that is no input, with the code and the message of its finding."""

    column: str
    code: str
    reason: str


class DataRecord(TypedDict):
    """The training table as it was understood. `dates` and `rates` are the whole fleet's, thinned to its low days."""

    first_day: str
    last_day: str
    days: int
    scale: str
    fleet_size: str | None
    districts: list[str]
    dropped: list[DroppedColumn]
    dates: list[str]
    rates: list[float]


class Curves(TypedDict):
    """The chosen features beside the rate, each scaled to run from 0 to 1."""

    dates: list[str]
    rate: list[float]
    features: dict[str, list[float]]


class RateScore(TypedDict):
    """A method's errors on the held-out days. `weighted_mae` is Σ|error| ÷ Σ rate, in per cent."""

    method: str  # "gridseer" for the served model
    mae: float
    weighted_mae: float
    mse: float
    max_error: float


class HeldOutDays(TypedDict):
    """The last 30 % of days, as estimated by models that had seen only the days before. Bounds are for 80 %."""

    dates: list[str]
    actual: list[float]
    predicted: list[float]
    lower: list[float]
    upper: list[float]
    baselines: dict[str, list[float]]


class RateInput(TypedDict):
    """A column that an estimate needs, with its range or its categories in training, and a recent day's value."""

    name: str
    kind: Literal["number", "category"]
    low: float | None
    high: float | None
    levels: list[str]
    example: float | str


class SameDayRecord(FlowRecord):
    """The published flow. The estimate is the trend's, moved towards the SVR's by `svr_weight`."""

    inputs: list[RateInput]
    box_plots: list[BoxPlot]
    correlations: Correlations
    residuals: Residuals
    curves: Curves
    trend: Literal["linear", "shares", "learned_size", "none"]
    trend_columns: list[str]
    svr_weight: float
    training_rows: int
    test_rows: int
    scores: list[RateScore]
    held_out: HeldOutDays
    coverage: list[LevelCoverage]


class HorizonScore(TypedDict):
    """Mean absolute errors in the backtest, this many days ahead.

    `error` is that of the forecast as it would have been served on each day, `anchor_error` the blend's alone, and
    `learned_error` the blend's with the SVR's whole correction. `learned_weight` and `method` are today's.
    """

    horizon_days: int
    forecasts: int
    error: float
    anchor_error: float
    learned_error: float
    naive_errors: dict[str, float]
    coverage: float  # of the 80 % bounds
    learned_weight: float
    method: str  # "anchor", "anchor+learned", or the naive method that clearly beat both


class PastForecast(TypedDict):
    """One forecast of the backtest. The lists run from the day after `origin`."""

    origin: str
    value: list[float]
    lower: list[float]
    upper: list[float]
    actual: list[float | None]


class DistrictScore(TypedDict):
    """A district's backtest over all horizons, beside its best naive method."""

    district: str
    forecasts: int
    error: float
    naive_error: float
    coverage: float


class OutageScore(TypedDict):
    """The backtest's forecasts that were made during a drop, over all horizons, beside the best naive method."""

    forecasts: int
    error: float
    naive_error: float
    coverage: float


class Backtest(TypedDict):
    """Forecasts from each day of up to two years, by models that were refitted on the days in `refits`."""

    first_origin: str
    last_origin: str
    refits: list[str]
    horizons: list[HorizonScore]
    error: float
    error_margin: float
    naive_errors: dict[str, float]
    coverage: list[LevelCoverage]
    note: str  # says in words where the learned part has weight, and where it has none
    learned_features: list[str]  # what it uses, where it has any weight
    outages: NotRequired[OutageScore | None]  # null where there was no drop
    learned: FlowRecord | None  # null where the anchor left nothing to learn
    anchor_weights: dict[str, list[float]]  # each ingredient's share of the blend, by horizon
    forecasts: list[PastForecast]  # the fleet's backtest alone
    districts: list[DistrictScore]  # the districts' backtest alone


class RateRecord(TypedDict):
    """`same_day` is null for a table without causes, and `district_backtest` for one without districts."""

    data: DataRecord
    same_day: SameDayRecord | None
    backtest: Backtest
    district_backtest: Backtest | None
