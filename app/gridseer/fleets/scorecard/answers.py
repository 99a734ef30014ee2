"""The scorecard's parts. Each is `off` if it did clearly worse than it should, over more days than chance explains."""

from typing import Literal

from typing_extensions import TypedDict

from gridseer.findings import Finding

SCORED_DAYS = 56
PARTS: tuple[Literal["forecasts", "estimates", "worklists"], ...] = ("forecasts", "estimates", "worklists")


class ForecastScore(TypedDict):
    """Outlooks against the rates first counted for those `days`: the districts', or else the fleet's.

    Errors are mean absolute, in points. `coverage` is the share of rates inside the bounds, which should be `level`.
    `brier` is the mean squared error of the breach probabilities, beside that of the recent share of bad days.
    """

    days: int
    forecasts: int
    error: float
    naive_errors: dict[str, float]
    level: float
    coverage: float
    brier: float | None
    naive_brier: float | None
    off: bool


class EstimateScore(TypedDict):
    """Estimates against the late readings that replaced them. `error` and `bias` are shares of the energy read."""

    days: int
    steps: int
    error: float | None
    bias: float | None
    level: float
    coverage: float
    off: bool


class WorklistScore(TypedDict):
    """Work lists against the days that their meters went on to lose. A meter that a crew mended loses fewer.

    `days_saved` is what the top fifth of each list lost, and so what visits there could have saved.
    """

    days: int
    meters: int
    expected_days_lost: float
    actual_days_lost: int
    days_saved: int
    days_saved_longest_first: int
    off: bool


class Scorecard(TypedDict):
    """The eight weeks up to a run. A part is null until something that it said can be checked."""

    run: int
    since: str
    forecasts: ForecastScore | None
    estimates: EstimateScore | None
    worklists: WorklistScore | None
    findings: list[Finding]
