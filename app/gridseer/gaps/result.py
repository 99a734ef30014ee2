"""The result of a fill: one array entry for each step of the meter's regular grid."""

from dataclasses import dataclass, field
from datetime import time, timedelta, timezone
from enum import IntEnum
from typing import NotRequired, Self

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from gridseer.arrays import BoolArray, FloatArray, IntArray, TimeArray
from gridseer.findings import Finding
from gridseer.gaps.ledger import NO_STEPS, Ledger, Total
from gridseer.timeline.runs import Runs

# Raised whenever the same readings and options would give other numbers, so that a bill can be reproduced.
ENGINE_VERSION = "4"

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
    SIMILAR_DAYS = 6
    REFERENCE = 7
    ENTERED = 8  # given by a person, in a stored fleet


class Flag(IntEnum):
    """The finding that concerns one step. Its name in lower case is the finding's code.

    The numbers are stored, and are bits of a step's holds: keep them, and keep them under 64.
    """

    NONE = 0
    SPIKE = 1
    STUCK_VALUE = 2
    ZERO_RUN = 3
    NEGATIVE_VALUE = 4
    SOURCE_SUSPECT = 5
    CONFLICTING_DUPLICATES = 6
    REPEATED_HOUR_MISSING = 7
    TOTALS_DISAGREE = 8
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
    REGISTER_SURGE = 20
    GAP_AT_EXCHANGE = 21
    BEFORE_FIRST_READING = 22
    POSSIBLE_CLOCK_CHANGE = 23
    ERROR_CODE = 24
    SCALE_CHANGE = 25
    SIGN_CHANGE = 26
    OVER_MAXIMUM = 27
    STANDBY_RUN = 28
    LEVEL_SHIFT = 29
    REGISTER_STANDSTILL = 30
    POSSIBLE_CATCH_UP = 31
    DOUBTFUL_LEVEL = 32
    POWER_CUT = 33
    VACANCY = 34
    REGISTER_MISMATCH = 35
    MULTIPLIER_UNCONFIRMED = 36
    ENDS_EARLY = 37
    NO_READINGS = 38
    STEP_SPANS_BANDS = 39
    STAMPS_OFF_GRID = 40
    STEPS_COMPLETED = 41


# Index these with a FilledSeries' `status`, `method` and `finding` to get the words.
STATUS_NAMES = [status.name.lower() for status in Status]
METHOD_NAMES = [method.name.lower() if method else "" for method in Method]
FINDING_NAMES = [flag.name.lower() if flag else "" for flag in Flag]


def flag_set(*flags: Flag) -> BoolArray:
    """Return a table to index with an array of flags, which says of each whether it is one of these."""
    return np.isin(np.arange(len(Flag)), flags)


def hold_bit(flag: Flag) -> np.uint64:
    return np.uint64(1 << flag)


def hold_codes(holds: np.uint64) -> list[str]:
    bits = int(holds)
    return [FINDING_NAMES[bit] for bit in range(bits.bit_length()) if bits >> bit & 1]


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


class Mark(TypedDict):
    """`count` steps from position `index` that are neither plainly measured nor filled, with the finding's code."""

    index: int
    count: int
    status: str
    finding: str | None


class Shares(TypedDict):
    """The share of steps with each status. They add up to 1."""

    measured: float
    estimated: float
    source_estimated: float
    suspect: float
    missing: float


class Blend(TypedDict):
    """The weights that `auto` gave each method for gaps of these lengths, in steps."""

    shortest_gap: int
    longest_gap: int
    weights: dict[str, float]


class SearchStep(TypedDict):
    """One candidate of the `lowess` search: its error on left-out neighbours, and its weight in the fill."""

    window: int
    order: int
    robust: bool
    error: float
    prediction: float
    weight: float


class PointSearch(TypedDict):
    """The `lowess` search for position `index` of `values`. On a register it concerns that step's consumption."""

    index: int
    steps: list[SearchStep]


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
    ledger: Ledger
    total: Total
    blends: list[Blend] = field(default_factory=list)
    searches: list[PointSearch] = field(default_factory=list)

    @classmethod
    def empty(cls, meter_id: str, channel: str, unit: str, findings: list[Finding]) -> Self:
        """A series with no steps. The last of its findings says why."""
        no_values, no_codes = np.empty(0), np.empty(0, np.uint8)
        reason = [findings[-1]["code"]]
        return cls(
            meter_id=meter_id,
            channel=channel,
            unit=unit,
            step=None,
            timestamps=np.empty(0, "datetime64[s]"),
            utc_offset_seconds=None,
            values=no_values,
            lower=no_values,
            upper=no_values,
            original=no_values,
            status=no_codes,
            method=no_codes,
            finding=no_codes,
            provisional=np.empty(0, bool),
            consumption=None,
            findings=findings,
            ledger=NO_STEPS,
            total=Total(
                value=0.0, lower=0.0, upper=0.0, estimated_share=0.0, billable=False, holds=reason, demand=None
            ),
        )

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
        runs = Runs.of_equal(self.status.astype(np.int64) * len(Method) + self.method)
        runs = runs.where(self.status[runs.starts] == Status.ESTIMATED)
        lower, upper = self.lower[runs.members].tolist(), self.upper[runs.members].tolist()
        columns = runs.starts, runs.lengths, runs.firsts, self.method[runs.starts], self.provisional[runs.starts]
        fills: list[Fill] = [
            {
                "index": index,
                "count": count,
                "method": METHOD_NAMES[method],
                "lower": lower[first : first + count],
                "upper": upper[first : first + count],
                "provisional": provisional,
            }
            for index, count, first, method, provisional in zip(*(column.tolist() for column in columns), strict=True)
        ]
        has_original = np.logical_or.reduceat(~np.isnan(self.original[runs.members]), runs.firsts)
        for at in has_original.nonzero()[0]:
            fills[at]["original"] = nullable(self.original[runs.starts[at] :][: runs.lengths[at]])
        return fills

    @property
    def marks(self) -> list[Mark]:
        runs = Runs.of_equal(self.status.astype(np.int64) * len(Flag) + self.finding)
        marked = runs.where(self.status[runs.starts] > Status.ESTIMATED)
        return [
            Mark(
                index=at,
                count=count,
                status=STATUS_NAMES[self.status[at]],
                finding=FINDING_NAMES[self.finding[at]] or None,
            )
            for at, count in zip(marked.starts.tolist(), marked.lengths.tolist(), strict=True)
        ]

    def iso_timestamps(self, steps: slice = slice(None)) -> list[str]:
        """Return ISO 8601 stamps, with their UTC offsets where those are known."""
        stamps = np.datetime_as_string(self.timestamps[steps], "s")
        if self.utc_offset_seconds is not None and stamps.size:
            offsets, which = np.unique(self.utc_offset_seconds[steps], return_inverse=True)
            suffixes = [time(tzinfo=timezone(timedelta(seconds=int(offset)))).isoformat()[8:] for offset in offsets]
            stamps = np.char.add(stamps, np.array(suffixes)[which])
        texts: list[str] = stamps.tolist()
        return texts


def nullable(values: FloatArray) -> list[float | None]:
    return [None if value != value else value for value in values.tolist()]
