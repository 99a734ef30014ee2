"""The result of a fill: one array entry for each step of the meter's regular grid."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NotRequired

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from gridseer.arrays import BoolArray, FloatArray, IntArray, TimeArray
from gridseer.findings import Finding

# Raised whenever the same readings and options would give other numbers, so that a bill can be reproduced.
ENGINE_VERSION = "1"

CodeArray = NDArray[np.uint8]


class Status(IntEnum):
    MEASURED = 0
    ESTIMATED = 1
    SOURCE_ESTIMATED = 2
    SUSPECT = 3
    MISSING = 4


class Method(IntEnum):
    NONE = 0
    LINEAR = 1
    LOWESS = 2
    LIKE_DAY = 3
    PROFILE = 4
    KRIGING = 5
    REFERENCE = 6


class Flag(IntEnum):
    """The finding that concerns one step. Its name in lower case is the finding's code."""

    NONE = 0
    SPIKE = 1
    STUCK_VALUE = 2
    ZERO_RUN = 3
    NEGATIVE_VALUE = 4
    SOURCE_SUSPECT = 5
    CONFLICTING_DUPLICATES = 6
    REPEATED_HOUR_MISSING = 7
    STEP_CHANGE = 8
    GAP_TOO_LONG = 9
    TOO_FEW_READINGS = 10
    PROVISIONAL = 11
    REGISTER_ROLLOVER = 12
    METER_EXCHANGE = 13
    REGISTER_SPIKE = 14
    REGISTER_ZERO = 15
    REGISTER_BACKWARD_STEP = 16
    REGISTER_JUMP = 17
    IMPLAUSIBLE_LAST_READING = 18
    WRONG_KIND = 19


# Index these with a FilledSeries' `status`, `method` and `finding` to get the words.
STATUS_NAMES = [status.name.lower() for status in Status]
METHOD_NAMES = [method.name.lower() if method else "" for method in Method]
FINDING_NAMES = [flag.name.lower() if flag else "" for flag in Flag]


class Fill(TypedDict):
    """One filled gap: `count` steps from position `index` of `values`, counted from 0, with bounds for each step.

    A `provisional` fill has no trusted reading after it and will change when one arrives. `original` holds the
    suspect values that were replaced.
    """

    index: int
    count: int
    method: str
    lower: list[float]
    upper: list[float]
    provisional: bool
    original: NotRequired[list[float | None]]


class Shares(TypedDict):
    """The share of steps with each status. They add up to 1."""

    measured: float
    estimated: float
    source_estimated: float
    suspect: float
    missing: float


@dataclass(frozen=True)
class FilledSeries:
    meter_id: str
    channel: str
    unit: str
    step: str | None  # ISO 8601; None where there are too few stamps to tell
    timestamps: TimeArray  # datetime64[s] on the meter's own clock
    utc_offset_seconds: IntArray | None  # None on a plain clock
    values: FloatArray  # NaN where a gap stays empty
    lower: FloatArray  # NaN but for fills
    upper: FloatArray
    original: FloatArray  # as sent
    status: CodeArray  # of Status
    method: CodeArray  # of Method
    finding: CodeArray  # of Flag
    provisional: BoolArray
    consumption: FloatArray | None  # registers alone: the energy since the step before
    findings: list[Finding]

    @property
    def shares(self) -> Shares:
        counts = np.bincount(self.status if self.status.size else [Status.MISSING], minlength=len(Status))
        measured, estimated, source_estimated, suspect, missing = (counts / counts.sum()).tolist()
        return Shares(
            measured=measured, estimated=estimated, source_estimated=source_estimated, suspect=suspect, missing=missing
        )

    @property
    def fills(self) -> list[Fill]:
        """One record for each run of estimates by one method."""
        at = np.flatnonzero(self.status == Status.ESTIMATED)
        if not at.size:
            return []
        firsts = np.flatnonzero(np.r_[True, (np.diff(at) > 1) | (np.diff(self.method[at]) != 0)])
        replaced = np.logical_or.reduceat(~np.isnan(self.original[at]), firsts).tolist()
        index, method, provisional = at.tolist(), self.method[at].tolist(), self.provisional[at].tolist()
        lower, upper = self.lower[at].tolist(), self.upper[at].tolist()
        fills = []
        for first, end, has_original in zip(firsts.tolist(), [*firsts[1:].tolist(), at.size], replaced, strict=True):
            fill: Fill = {
                "index": index[first],
                "count": end - first,
                "method": METHOD_NAMES[method[first]],
                "lower": lower[first:end],
                "upper": upper[first:end],
                "provisional": provisional[first],
            }
            if has_original:
                fill["original"] = nullable(self.original[at[first:end]])
            fills.append(fill)
        return fills


def nullable(values: FloatArray) -> list[float | None]:
    return [None if value != value else value for value in values.tolist()]
