"""What a total needs to know about each step. Stored, it gives any period's total later with no refit."""

from dataclasses import dataclass, replace
from typing import Any, NotRequired, Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from gridseer.arrays import BoolArray, FloatArray, IntArray, TimeArray

HoldArray = NDArray[np.uint64]  # bit n stands for the Flag n

# How wrong the estimates of a gap may be, step by step. All zero outside gaps; the fields are Ledger's.
UNCERTAINTY = np.dtype(
    [
        ("gap", np.int64),
        ("gap_share", np.float64),
        ("below", np.float64),
        ("above", np.float64),
        ("peak", np.float64),
        ("peak_scale", np.float64),
        ("has_total", np.bool_),
    ],
    align=True,
)
UncertaintyArray = NDArray[Any]
AMOUNTS = ("below", "above", "peak", "peak_scale")  # the fields that are in the unit of the load


@dataclass(frozen=True)
class Ledger:
    """One entry for each row of a result. A register's row stands for the step that ends at its reading."""

    starts: TimeArray  # datetime64[s] on the meter's own clock
    hours: FloatArray
    energy: FloatArray  # NaN where the step is empty
    estimated: BoolArray  # here or by the source
    holds: HoldArray
    gap: IntArray  # the same number for steps whose errors move together
    gap_share: FloatArray  # of the gap's error; 0 for a step that is in none
    below: FloatArray  # over a whole gap, these add up to the distance from its energy to each bound
    above: FloatArray
    peak: FloatArray  # the step's energy exceeds x with a chance of exp((peak − x) ÷ peak_scale), for high x
    peak_scale: FloatArray
    has_total: BoolArray  # the gap's energy is known, so only a part of it can be wrong

    @classmethod
    def of(
        cls,
        starts: TimeArray,
        hours: FloatArray,
        energy: FloatArray,
        estimated: BoolArray,
        holds: HoldArray,
        uncertainty: UncertaintyArray,
    ) -> Self:
        return cls(starts, hours, energy, estimated, holds, *(uncertainty[name] for name in UNCERTAINTY.names or ()))

    @classmethod
    def measured(cls, starts: TimeArray, hours: FloatArray, energy: FloatArray) -> Self:
        size = len(starts)
        return cls.of(
            starts, hours, energy, np.zeros(size, bool), np.zeros(size, np.uint64), np.zeros(size, UNCERTAINTY)
        )

    def take(self, rows: IntArray | BoolArray | slice) -> Self:
        return replace(self, **{name: column[rows] for name, column in vars(self).items()})


NO_STEPS = Ledger.measured(np.empty(0, "datetime64[s]"), np.empty(0), np.empty(0))


class Demand(TypedDict):
    """The highest mean power of any step: kW for kWh.

    It is `measured` if a reading gave it, at `at`. Gaps may hide a higher one, which the bounds allow for.
    """

    value: float
    lower: float
    upper: float
    measured: bool
    at: str | None


class BandTotal(TypedDict):
    """The energy and maximum demand in one band of the tariff."""

    name: str
    value: float
    lower: float
    upper: float
    estimated_share: float
    demand: Demand | None


class Total(TypedDict):
    """The energy of `period`, or else of the whole series, with bounds for the sum. Empty steps add nothing.

    `estimated_share` is a share of energy. It is not `billable` while a step is empty or a person must decide
    something, and `holds` lists those findings' codes.
    """

    value: float
    lower: float
    upper: float
    estimated_share: float
    billable: bool
    holds: list[str]
    demand: Demand | None
    bands: NotRequired[list[BandTotal]]


class MeterTotal(Total):
    """One series' total. `unit` is that of its readings."""

    meter_id: str
    channel: str
    unit: str
